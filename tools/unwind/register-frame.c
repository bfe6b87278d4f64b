// SPDX-License-Identifier: GPL-2.0
/*
 * A library for LD_PRELOAD. It passes the tables that a JIT gives to libgcc, or to
 * LLVM's libunwind, on to the kernel. The unwinder that the JIT has linked with still
 * gets every call, and a refusal by the kernel costs nothing but the stacks.
 *
 * It does not define __unw_add_dynamic_fde(), as programs test for that to learn which
 * unwinder they have.
 */
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "provider.h"
#include "records.h"
#include "unwinders.h"

#ifndef PR_SET_UNWIND_TABLE
#define PR_SET_UNWIND_TABLE	0x554e5744
#define PR_UNWIND_TABLE_ADD	0
#define PR_UNWIND_TABLE_REMOVE	1
#endif

/* A series that has been registered from each of its records must not be read each time. */
#define MAX_REFUSALS_IN_A_ROW	8

/* What a function's argument points to. */
enum form {
	SECTION,	/* a series of records that ends in a zero */
	SECTION_OR_FDE,	/* that for libgcc, and one FDE for LLVM */
	GCC_SECTION,	/* that for libgcc. LLVM has the function too, but it does nothing */
	GCC_LIST,	/* likewise, but pointers to such series, and then NULL */
};

/* What the kernel has accepted. It is kept, as the tables may change before they go. */
struct range {
	struct range *next;
	struct unwind_table table;
};

struct registration {
	const void *begin;
	const void *provider;
	struct range *ranges;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *registrations;

/* The function that this thread has passed a call on to. libgcc's call one another. */
static __thread const void *forwarding;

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
static void add_records(struct registration *entry, const void *first, bool only_one)
{
	struct records records = { .next = first, .only_one = only_one };
	struct unwind_table table;
	int refusals = 0;

	while (refusals < MAX_REFUSALS_IN_A_ROW && next_function(&records, &table)) {
		struct range *range = malloc(sizeof(*range));

		if (!range || tell_kernel(PR_UNWIND_TABLE_ADD, &table)) {
			free(range);
			refusals++;
			continue;
		}
		*range = (struct range){ entry->ranges, table };
		entry->ranges = range;
		refusals = 0;
	}
}

/* Register what a call of @name hands over, and return the function that is to get the call. */
static void *add(const char *name, const void *caller, const void *begin, enum form form)
{
	const int saved_errno = errno;
	void *provider = find_provider(name, forwarding ?: caller);
	const bool llvm = provider && !forwarding && is_llvm(provider);
	struct registration *entry = NULL, **found;

	if (provider && begin && !forwarding && !(llvm && form >= GCC_SECTION))
		entry = calloc(1, sizeof(*entry));
	if (entry) {
		entry->begin = begin;
		entry->provider = provider;
		lock();
		found = tsearch(entry, &registrations, compare);
		if (!found || *found != entry)
			free(entry);
		else if (form != GCC_LIST)
			add_records(entry, begin, llvm && form == SECTION_OR_FDE);
		else
			for (const void *const *section = begin; *section; section++)
				add_records(entry, *section, false);
		unlock();
	}
	errno = saved_errno;
	return provider;
}

/* The reverse. The call goes to the unwinder that was given @begin. */
static void *take_back(const char *name, const void *caller, const void *begin)
{
	const struct registration key = { .begin = begin };
	const int saved_errno = errno;
	struct registration **found;
	void *provider;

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
		caller = entry->provider;
		free(entry);
	}
	unlock();
	provider = find_provider(name, forwarding ?: caller);
	errno = saved_errno;
	return provider;
}

#define ADD(name, begin, form) \
	((typeof(name) *)add(#name, __builtin_return_address(0), (const void *)(begin), form))
#define TAKE_BACK(name, begin) \
	((typeof(name) *)take_back(#name, __builtin_return_address(0), (const void *)(begin)))

/* Run @call, of @next. A program that tests for a function may have no unwinder at all. */
#define FORWARD(provider, call) ({			\
	const __auto_type next = provider;		\
	const void *outer = forwarding;			\
							\
	forwarding = next;				\
	if (next)					\
		call;					\
	forwarding = outer;				\
	next;						\
})

void __register_frame(void *begin)
{
	FORWARD(ADD(__register_frame, begin, SECTION_OR_FDE), next(begin));
}

void __register_frame_info(const void *begin, void *object)
{
	FORWARD(ADD(__register_frame_info, begin, GCC_SECTION), next(begin, object));
}

void __register_frame_info_bases(const void *begin, void *object, void *text, void *data)
{
	FORWARD(ADD(__register_frame_info_bases, begin, GCC_SECTION),
		next(begin, object, text, data));
}

void __register_frame_table(void *begin)
{
	FORWARD(ADD(__register_frame_table, begin, GCC_LIST), next(begin));
}

void __register_frame_info_table(void *begin, void *object)
{
	FORWARD(ADD(__register_frame_info_table, begin, GCC_LIST), next(begin, object));
}

void __register_frame_info_table_bases(void *begin, void *object, void *text, void *data)
{
	FORWARD(ADD(__register_frame_info_table_bases, begin, GCC_LIST),
		next(begin, object, text, data));
}

void __deregister_frame(void *begin)
{
	FORWARD(TAKE_BACK(__deregister_frame, begin), next(begin));
}

void *__deregister_frame_info(const void *begin)
{
	void *object = NULL;

	FORWARD(TAKE_BACK(__deregister_frame_info, begin), object = next(begin));
	return object;
}

void *__deregister_frame_info_bases(const void *begin)
{
	void *object = NULL;

	FORWARD(TAKE_BACK(__deregister_frame_info_bases, begin), object = next(begin));
	return object;
}

/* ORC calls these two where they exist. Where only ours do, do what it would have done. */
void __unw_add_dynamic_eh_frame_section(uintptr_t section)
{
	if (!FORWARD(ADD(__unw_add_dynamic_eh_frame_section, section, SECTION), next(section)))
		FORWARD(ADD(__register_frame, section, SECTION_OR_FDE), next((void *)section));
}

void __unw_remove_dynamic_eh_frame_section(uintptr_t section)
{
	if (!FORWARD(TAKE_BACK(__unw_remove_dynamic_eh_frame_section, section), next(section)))
		FORWARD(TAKE_BACK(__deregister_frame, section), next((void *)section));
}
