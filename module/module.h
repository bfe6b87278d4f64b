/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module's own files share. All else in it is the built-in unwinder's source.
 */
#ifndef _EH_MODULE_H
#define _EH_MODULE_H

#include <linux/ftrace.h>
#include <linux/unwind_immediate.h>

struct vm_area_struct;

/**
 * struct eh_hook - a callback at the start of one of the kernel's functions
 * @name: the function's
 * @ops: has the callback
 */
struct eh_hook {
	char name[32];
	struct ftrace_ops ops;
};

int eh_hooks_start(void);

/* When this returns no walk is under way, and nor is any irq_work that one has queued. */
void eh_hooks_stop(void);

/*
 * perf_callchain_user() is not told all that a walk has to know about the event. So an
 * architecture can hook one of its callers too, to take a note for eh_arch_read_note(). One
 * that needs no note leaves this empty.
 */
extern struct eh_hook eh_arch_note_hook;

/* Complete @stack, which @is_sample if it is not for BPF. Returns false to decline the walk. */
bool eh_arch_read_note(struct unwind_immediate *stack, bool is_sample);

/**
 * struct eh_lock - one walk's hold on mmap_lock, which it tries for when it first needs it
 * @outer: that of the walk that this one has interrupted, or NULL
 * @tried: it has been tried for
 * @held: with success
 */
struct eh_lock {
	struct eh_lock *outer;
	bool tried;
	bool held;
};

int eh_lock_start(void);
void eh_lock_stop(void);

/* These two go round a walk. Preemption is disabled from the one to the other. */
void eh_lock_open(struct eh_lock *lock);
void eh_lock_close(struct eh_lock *lock);

/* True if the current task's mappings will stay as they are until the end of this walk. */
bool eh_lock_mappings(void);

/* The current task's VMA at @addr, if that is one of the kernel's own and has this @name. */
struct vm_area_struct *eh_special_mapping(u64 addr, const char *name);

#endif /* _EH_MODULE_H */
