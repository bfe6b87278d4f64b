/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU's view of the process that it last unwound: which mapping is at an address, and
 * which cached file that is. It also keeps the last rows of code that is in no such file.
 *
 * All this only saves time, and none of it belongs to the process. One walk at a time has
 * a view, so it takes no lock. After a change to the address space it trusts no mapping.
 */
#ifndef _EH_FRAME_VIEW_H
#define _EH_FRAME_VIEW_H

#include "../sources/analysis.h"
#include "cache.h"

/**
 * struct eh_slot - one mapping
 * @start: its first address
 * @size: its size, or 0 if the slot is free
 * @walk: the last walk that has found it valid
 * @version: &eh_view.version at that time
 * @section: &eh_view.section when @entries was set. They are good for that section alone
 * @entries: those of its file's table of rows, or of an empty one
 * @capacity: how many there are
 * @cached: the id of its file in the cache, or 0
 * @bias: if @is_linked or @is_edited, what loading has added to the file's addresses
 * @is_linked: it is a segment of that file, and has the file's rows
 * @is_edited: it is such a segment, but the process may have changed it, and so it is not linked
 * @lasts: later walks may use it, as long as its file stays in the cache
 * @is_open: the headers of @object have been looked for
 * @wanted_exact: @wanted is an interrupted address
 * @wanted_failed: no row could be made for it
 * @id: owns the recent rows that last as long as this slot does
 * @wanted: an address that the worker should make the row for, or 0
 * @object: what the task's memory has there
 */
struct eh_slot {
	u64 start;
	u64 size;
	u64 walk;
	u64 version;
	u64 section;
	const struct eh_entry *entries;
	u32 capacity;
	u64 cached;
	u64 bias;
	bool is_linked;
	bool is_edited;
	bool lasts;
	bool is_open;
	bool wanted_exact;
	bool wanted_failed;
	u64 id;
	u64 wanted;
	struct eh_object object;
};

/**
 * struct eh_recent_row - a row that serves one process alone
 * @ip: a return address, or the first of a range of interrupted addresses
 * @owner: the id of the walk, slot or process that it lasts as long as
 * @stamp: a hash of what it was made from
 * @witness: &eh_row.witness, from @ip; or EH_NO_WITNESS
 * @size: the size of the range, or 0 for a return address
 * @head: the row
 */
struct eh_recent_row {
	u64 ip;
	u64 owner;
	u32 stamp;
	s16 witness;
	u16 size;
	struct eh_row_head head;
};

#define EH_NO_WITNESS	S16_MIN

/**
 * struct eh_backlog - generated code that was too long for one walk to read
 * @process: as in &struct eh_view, or 0 if there is no such code
 * @ip: the address that is to get a row
 * @code: the bytes there. If they have changed, the function may be gone
 * @walk: the last walk that has worked on it
 * @exact: @ip was interrupted, and is no return address
 * @reading: how far that got
 */
struct eh_backlog {
	u64 process;
	u64 ip;
	u64 code;
	u64 walk;
	bool exact;
	struct eh_reading reading;
};

/**
 * struct eh_score - what has worked for one process, in one object's code that has no tables
 * @process: as in &struct eh_view
 * @region: the file, or for generated code the address over EH_SCORE_REGION
 * @records: rises when a frame record turns out to be its frame's own
 * @proven: a bit for the hash of each return address that has done so, since one did not
 * @reading: rises when the code has shown a caller, and falls when it was read in vain
 * @failed: a bit for the hash of each return address that has lowered it, since it last rose
 * @host: the return address that eh_walk_find_host() last proved
 * @host_at: where on the stack that was
 */
struct eh_score {
	u64 process;
	u64 region;
	int records;
	int reading;
	u64 proven;
	u64 failed;
	u64 host;
	u64 host_at;
};

/**
 * struct eh_recent - what a CPU remembers of the processes that it has unwound
 * @next: for each set of @rows, picks the entry that is replaced next
 * @next_score: the same for @scores
 * @backlog: what its next walks read with the budget that they have left
 * @scores: in no order
 * @rows: sets of EH_RECENT_WAYS entries
 */
struct eh_recent {
	u8 next[EH_RECENT_ROWS / EH_RECENT_WAYS];
	u8 next_score;
	struct eh_backlog backlog;
	struct eh_score scores[EH_SCORES];
	struct eh_recent_row rows[EH_RECENT_ROWS];
};

/**
 * struct eh_view - the view. It starts out zeroed
 * @process: names the address space, the ABI and the methods; or else only this walk
 * @seq: the sequence number of the address space
 * @count: how many @slots have been used
 * @free: a bit for each of those that is free again
 * @version: rises whenever @seq changes, and never wraps
 * @section: rises whenever the fast loop takes the RCU read lock
 * @last_id: the last id that was given to a walk or a slot
 * @walk: this walk's id
 * @use_cache: this walk uses the cache
 * @wants: some slot has a &eh_slot.wanted from this walk
 * @recent: may be NULL
 * @hints: for each hash of an address, the slot that last held such an address
 * @slots: the mappings
 */
struct eh_view {
	u64 process;
	u32 seq;
	unsigned int count;
	u64 free;
	u64 version;
	u64 section;
	u64 last_id;
	u64 walk;
	bool use_cache;
	bool wants;
	struct eh_recent *recent;
	u8 hints[256];
	struct eh_slot slots[EH_RECENT_MAPPINGS];
};

void eh_view_open(struct eh_view *view, const struct eh_source *src, bool use_cache);

static __always_inline u8 *eh_view_hint(struct eh_view *view, u64 addr)
{
	return &view->hints[(u8)(addr >> 14)];
}

/* Search all slots for @addr, check the one that holds it, and set its entries. */
struct eh_slot *eh_view_search(struct eh_view *view, struct eh_reader *reader, u64 addr);

/* The slot that holds @addr, or NULL. */
static __always_inline struct eh_slot *eh_view_find(struct eh_view *view, struct eh_reader *reader,
						    u64 addr)
{
	struct eh_slot *slot = &view->slots[*eh_view_hint(view, addr)];

	if (addr - slot->start < slot->size && slot->walk == view->walk)
		return slot;
	return eh_view_search(view, reader, addr);
}

/* The same for the fast loop, which needs the slot's entries. */
static __always_inline const struct eh_slot *eh_view_enter(struct eh_view *view,
							   struct eh_reader *reader, u64 addr)
{
	struct eh_slot *slot = &view->slots[*eh_view_hint(view, addr)];

	eh_debit(reader, EH_COST_PROBE);
	if (addr - slot->start < slot->size && slot->section == view->section)
		return slot;
	eh_debit(reader, EH_COST_LOOKUP);
	return unlikely(reader->budget < 0) ? NULL : eh_view_search(view, reader, addr);
}

/* Look up the mapping at @addr, for a new slot. If there is none, that is empty. */
enum eh_reason eh_view_add(struct eh_view *view, const struct eh_source *src, u64 addr,
			   struct eh_slot **slot);

/* The recent row for @ip, which is in @slot; or NULL. */
struct eh_row_head *eh_recent_find(struct eh_view *view, struct eh_reader *reader,
				   const struct eh_slot *slot, u64 ip, bool exact);

/* Keep @row, if it has been packed, for as long as the walk, slot or process @owner lasts. */
void eh_recent_add(struct eh_view *view, struct eh_reader *reader, const struct eh_slot *slot,
		   u64 ip, bool exact, u64 owner, const struct eh_row *row);

/* The score of the code at @ip in @slot. If there is none this may @add one, or returns NULL. */
struct eh_score *eh_score_of(struct eh_view *view, const struct eh_slot *slot, u64 ip, bool add);

static inline bool eh_has_backlog(const struct eh_view *view)
{
	return view->recent && view->recent->backlog.process == view->process;
}

/* Do frame records stand in for reading the code? @score may be NULL. */
static inline bool eh_trusts_records(const struct eh_score *score)
{
	return score && score->records > EH_RECORDS_TRUSTED;
}

#endif /* _EH_FRAME_VIEW_H */
