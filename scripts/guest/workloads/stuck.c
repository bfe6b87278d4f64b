// SPDX-License-Identifier: GPL-2.0
/*
 * usage: stuck WORKERS [busy]
 *
 * A service that hangs: two threads hold each other's lock, and its workers wait for
 * events that never come. It says so if one of them is disturbed.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

#pragma GCC optimize("no-inline,no-optimize-sibling-calls,no-ipa-icf")

static pthread_mutex_t locks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t both_hold_one;
static int events;

static void take_both(int first)
{
	pthread_mutex_lock(&locks[first]);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&locks[!first]);
}

static void *upwards(void *arg)
{
	take_both(0);
	return arg;
}

static void *downwards(void *arg)
{
	take_both(1);
	return arg;
}

static void *worker(void *arg)
{
	struct epoll_event event;

	while (epoll_wait(events, &event, 1, -1))
		perror("epoll_wait");
	return arg;
}

static void *spinner(void *arg)
{
	for (;;)
		;
	return arg;
}

static pthread_t start(void *(*function)(void *arg))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 << 10);
	if (pthread_create(&thread, &attr, function, NULL))
		abort();
	return thread;
}

int main(int argc, char **argv)
{
	events = epoll_create1(0);
	pthread_barrier_init(&both_hold_one, NULL, 2);
	for (int i = atoi(argv[1]); i > 0; i--)
		start(worker);
	if (argc > 2)
		start(spinner);
	start(upwards);
	return pthread_join(start(downwards), NULL);
}
