/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One walk up one stack. Each method makes a row, applies it, and checks the
 * caller that it leads to. A method that fails leaves the frame as it was.
 */
#ifndef _EH_FRAME_WALK_H
#define _EH_FRAME_WALK_H

#include "../step/step.h"
#include "history.h"
#include "lookup.h"

#define EH_ALL_METHODS	(BIT(EH_NR_METHODS) - 1)

/**
 * struct eh_walk - one walk. It starts out zeroed, and then serves one walk after another
 * @abi: the task's ABI
 * @methods: a bit for each &enum eh_method that it may use
 * @use_cache: it may use the cache, and what earlier walks have left in this structure
 * @use_fast_loop: it may take steps that @report sees with no stack pointer
 * @at_function_start: the first frame is known not to have run any instruction
 * @report: if set, is told of each method that is tried on a frame, and of the result
 * @reader: its way into memory, which must be open
 * @frame: the frame that it is at. The registers of the first must be set
 * @row: that frame's row, from the first source that has one, until a method has failed on it
 * @end: why it has ended, or why the methods so far have failed on @frame
 * @may_be_root: if the frame pointer leads nowhere, @frame is the outermost
 * @returns_to_zero: the tables say that @frame's return address is zero
 * @stopped: the last step could look up no mapping, or could not afford to
 * @unreported: it has moved to @frame all the same, as a table led there
 * @unconfirmed: how many of the last addresses may be reported only if the walk
 *               gets further
 * @leaf_caller: the link register, if the first frame is in a file and has not saved that
 * @leaf_has_table: it is .eh_frame that says so
 * @steps: how many steps each method has taken
 * @fast_steps: how many of those the fast loop took
 * @history: the frames that it has passed
 * @lookup: how it finds rows
 *
 * The caller of eh_walk() sets the members up to @frame.
 */
struct eh_walk {
	const struct eh_abi *abi;
	u8 methods;
	bool use_cache;
	bool use_fast_loop;
	bool at_function_start;
	void (*report)(const struct eh_walk *walk, enum eh_method method, u64 ip, u64 sp,
		       enum eh_reason result);
	struct eh_reader reader;
	struct eh_frame frame;
	struct eh_row row;
	enum eh_reason end;
	bool may_be_root;
	bool returns_to_zero;
	bool stopped;
	bool unreported;
	unsigned int unconfirmed;
	u64 leaf_caller;
	bool leaf_has_table;
	u32 steps[EH_NR_METHODS];
	u32 fast_steps;
	struct eh_history history;
	struct eh_lookup lookup;
};

/**
 * eh_walk() - unwind a stack
 * @walk: the walk. Its reader is closed when this returns
 * @ip: where the task is
 * @ips: gets the addresses, innermost first
 * @room: how many fit; at least one
 *
 * Return: how many there are.
 */
unsigned int eh_walk(struct eh_walk *walk, u64 ip, unsigned long *ips, unsigned int room);

/* The rest is for this folder. These two take up to @room steps, and return how many. */
unsigned int eh_walk_fast(struct eh_walk *walk, unsigned long *ips, unsigned int room);
unsigned int eh_walk_unchecked(struct eh_walk *walk, unsigned long *ips, unsigned int room);

/* Ways to move @walk->frame on from its copy, @callee. The first applies @walk->row. */
enum eh_reason eh_walk_step(struct eh_walk *walk, struct eh_frame *callee);
enum eh_reason eh_walk_step_without_sp(struct eh_walk *walk, const struct eh_frame *callee);
enum eh_reason eh_walk_step_by_record(struct eh_walk *walk, struct eh_frame *callee);

/**
 * eh_believe() - check the frame that a step has led to, and find its row
 * @walk: the walk, with the row that the step was taken by
 * @callee: the frame that the step was from
 * @method: the method of the step
 * @guess: no table vouches for the step
 *
 * Return: EH_OK if @walk->frame is the true caller, or else why not.
 */
enum eh_reason eh_believe(struct eh_walk *walk, struct eh_frame *callee, enum eh_method method,
			  bool guess);

/* Find the row for @walk->frame, which was interrupted. That is a fact, so this cannot fail. */
void eh_walk_find_interrupted_row(struct eh_walk *walk);

/* The frame pointer of @walk->frame, or 0 if that is not known. */
u64 eh_walk_fp(struct eh_walk *walk);

/* True if the frame is less than @reach past an ELF entry point, on a stack that is still new. */
bool eh_walk_is_at_entry(struct eh_walk *walk, unsigned int reach);

/* True if the frame pointer leads up the stack to a record, and that to another. */
bool eh_walk_has_chain(struct eh_walk *walk);

/* How far above the stack pointer the record at the frame pointer would end; or 0. */
u64 eh_record_size(struct eh_walk *walk);

/* Make @walk->row for code that no table covers: from the frame's own record, or from the code. */
void eh_walk_find_untabled_row(struct eh_walk *walk);

/* If the frame's code was only too long for this walk, leave it to later ones. */
void eh_walk_leave_backlog(struct eh_walk *walk);

/* Spend what is left of the budget on the CPU's backlog, which must be this process's. */
void eh_walk_read_backlog(struct eh_walk *walk);

/* The same at once, if that backlog is the frame's own code. Returns whether @walk->row is set. */
bool eh_walk_resume_frame(struct eh_walk *walk);

/**
 * struct eh_scan - a look at some words of the stack. It starts out zeroed
 * @only_known: only the mappings in the walk's view count as code, which saves lookups
 * @word: the last word that was read
 * @map: the mapping that it points into, if that is code
 * @found: the last mapping that had to be looked up
 */
struct eh_scan {
	bool only_known;
	u64 word;
	const struct eh_mapping *map;
	struct eh_mapping found;
};

/* Does the word at @addr point to code? Returns EH_OK, EH_NOT_CODE, or why there is no telling. */
enum eh_reason eh_scan_word(struct eh_walk *walk, struct eh_scan *scan, u64 addr);

/* Make @walk->row for generated code that runs in an interpreter's frame, or return false. */
bool eh_walk_find_host(struct eh_walk *walk);

/* Make @walk->row for a frame whose caller is only in the link register, or return false. */
bool eh_walk_find_link(struct eh_walk *walk);

/* True unless the code before @ip shows that it is no return address. This needs no mapping. */
bool eh_walk_may_follow_call(struct eh_walk *walk, u64 ip);

#endif /* _EH_FRAME_WALK_H */
