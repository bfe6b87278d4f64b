// SPDX-License-Identifier: GPL-2.0
/*
 * A static program watches its own file while the kernel indexes it. Meanwhile a
 * walk can run out of budget, and hand its frames to the frame pointer. Then it
 * may be short or skip callers, but may hold no address that the whole one lacks.
 * Run a copy: this sets the file's atime.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/controls.h"
#include "lib/shadow.h"
#include "binaries/lifecycle/relay.h"

#define SELF "/proc/self/exe"
#define MAX_SHORT_WALKS 100
#define WHOLE_WALKS 20

/* So old that even relatime would update it. */
#define LONG_AGO 1000000

static bool has_events(int watcher)
{
	char buffer[4096];

	return read(watcher, buffer, sizeof(buffer)) > 0;
}

static bool atime_moved(void)
{
	struct stat status;

	if (stat(SELF, &status))
		err(1, "stat");
	return status.st_atime != LONG_AGO;
}

static long long ways_out(void)
{
	return counter_read("end_budget") + counter_read("steps_frame_pointer");
}

static void walk_until_indexed(struct events *events)
{
	static struct chain early[MAX_SHORT_WALKS];
	long long before = ways_out();
	int short_walks = 0;
	enum verdict verdict;

	while ((verdict = sample_through(events, relay)) != STACK_WHOLE) {
		if (short_walks >= ways_out() - before || short_walks == MAX_SHORT_WALKS)
			errx(1, "walk %d is short for no passing reason", short_walks + 1);
		early[short_walks++] = relay_chain;
	}
	for (int i = 0; i < short_walks; i++)
		if (!chain_includes(&relay_chain, &early[i]))
			errx(1, "walk %d holds a false address", i + 1);
	printf("# indexed after %d short walks\n", short_walks);

	for (int i = 0; i < WHOLE_WALKS && verdict == STACK_WHOLE; i++)
		verdict = sample_through(events, relay);
	if (verdict != STACK_WHOLE)
		errx(1, "a stack is not whole");
}

int main(void)
{
	const struct timespec times[] = { { .tv_sec = LONG_AGO }, { .tv_nsec = UTIME_OMIT } };
	int watcher = inotify_init1(IN_NONBLOCK);
	struct events events;
	char byte;

	if (utimensat(AT_FDCWD, SELF, times, 0) ||
	    inotify_add_watch(watcher, SELF, IN_ALL_EVENTS) < 0 ||
	    events_open_syscall(&events, 0, SHADOW_SYSCALL))
		err(1, "setting up");

	walk_until_indexed(&events);
	if (has_events(watcher))
		errx(1, "indexing raised an inotify event");
	if (atime_moved())
		errx(1, "indexing changed the atime");

	if (read(open(SELF, O_RDONLY), &byte, 1) != 1 || !has_events(watcher) || !atime_moved())
		errx(1, "this filesystem does not show a real read either");
	return 0;
}
