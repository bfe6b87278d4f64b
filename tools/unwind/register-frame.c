// SPDX-License-Identifier: GPL-2.0
/*
 * A library for LD_PRELOAD. It passes the tables that a JIT gives to libgcc's
 * __register_frame() family on to the kernel. libgcc still gets every call, and a
 * refusal by the kernel costs nothing but the stacks.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "libgcc.h"
#include "records.h"

#ifndef PR_SET_UNWIND_TABLE
#define PR_SET_UNWIND_TABLE	0x554e5744
#define PR_UNWIND_TABLE_ADD	0
#define PR_UNWIND_TABLE_REMOVE	1
#endif

/* What the kernel has accepted. It is kept, as the tables may change before they go. */
struct range {
	struct range *next;
	struct unwind_table table;
};

struct registration {
	const void *begin;
	struct range *ranges;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *registrations;

static void lock(void)
{
	pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

/* A child inherits both our tree and the kernel's, so they must agree when it is made. */
static void __attribute__((constructor)) guard_fork(void)
{
	pthread_atfork(lock, unlock, unlock);
}

static int compare(const void *a, const void *b)
{
	const struct registration *first = a, *second = b;

	return (first->begin > second->begin) - (first->begin < second->begin);
}

static int tell_kernel(unsigned long op, const struct unwind_table *table)
{
	return prctl(PR_SET_UNWIND_TABLE, op, table, 0UL, 0UL);
}

/* Each function is a range of its own, which spares the kernel a search. */
static void add_records(struct registration *entry, const void *record)
{
	struct unwind_table table;

	while (next_function(&record, &table)) {
		struct range *range = malloc(sizeof(*range));

		if (!range || tell_kernel(PR_UNWIND_TABLE_ADD, &table)) {
			free(range);
			continue;
		}
		*range = (struct range){ entry->ranges, table };
		entry->ranges = range;
	}
}

/*
 * @sections ends with NULL. libgcc's functions call one another, so this can be
 * asked several times for the same @begin.
 */
static void add(const void *begin, const void *const *sections)
{
	const int saved_errno = errno;
	struct registration *entry = begin ? calloc(1, sizeof(*entry)) : NULL;
	struct registration **found;

	if (entry) {
		entry->begin = begin;
		lock();
		found = tsearch(entry, &registrations, compare);
		if (found && *found == entry) {
			while (*sections)
				add_records(entry, *sections++);
		} else {
			free(entry);
		}
		unlock();
	}
	errno = saved_errno;
}

static void add_section(const void *begin)
{
	add(begin, (const void *[]){ begin, NULL });
}

static void take_back(const void *begin)
{
	const struct registration key = { .begin = begin };
	const int saved_errno = errno;
	struct registration **found;

	lock();
	found = tfind(&key, &registrations, compare);
	if (found) {
		struct registration *entry = *found;

		tdelete(&key, &registrations, compare);
		for (struct range *next, *range = entry->ranges; range; range = next) {
			tell_kernel(PR_UNWIND_TABLE_REMOVE, &range->table);
			next = range->next;
			free(range);
		}
		free(entry);
	}
	unlock();
	errno = saved_errno;
}

/* libgcc's own function, which is next in the order of search because we link with it. */
#define NEXT(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))

void __register_frame(void *begin)
{
	add_section(begin);
	NEXT(__register_frame)(begin);
}

void __register_frame_info(const void *begin, void *object)
{
	add_section(begin);
	NEXT(__register_frame_info)(begin, object);
}

void __register_frame_info_bases(const void *begin, void *object, void *text, void *data)
{
	add_section(begin);
	NEXT(__register_frame_info_bases)(begin, object, text, data);
}

void __register_frame_table(void *begin)
{
	add(begin, begin);
	NEXT(__register_frame_table)(begin);
}

void __register_frame_info_table(void *begin, void *object)
{
	add(begin, begin);
	NEXT(__register_frame_info_table)(begin, object);
}

void __register_frame_info_table_bases(void *begin, void *object, void *text, void *data)
{
	add(begin, begin);
	NEXT(__register_frame_info_table_bases)(begin, object, text, data);
}

void __deregister_frame(void *begin)
{
	take_back(begin);
	NEXT(__deregister_frame)(begin);
}

void *__deregister_frame_info(const void *begin)
{
	take_back(begin);
	return NEXT(__deregister_frame_info)(begin);
}

void *__deregister_frame_info_bases(const void *begin)
{
	take_back(begin);
	return NEXT(__deregister_frame_info_bases)(begin);
}
