/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of one file, by the address that its code was linked at.
 *
 * This is a hash table that is only ever added to. So a reader needs no lock
 * and no copy, and a writer needs no lock either: both are safe in an NMI. A
 * table that is full is replaced as a whole, and freed after a grace period.
 */
#ifndef _EH_FRAME_ROWS_H
#define _EH_FRAME_ROWS_H

#include <linux/hash.h>
#include <linux/math.h>
#include <asm/barrier.h>

#include "../memory/reader.h"
#include "../row.h"

/* No such address is as large as this. The keys above it are for ranges and for free entries. */
#define EH_KEY_LIMIT	BIT_ULL(48)
#define EH_KEY_FREE	U64_MAX

/* A row that was read from code is also kept this much higher, where no EH_UNREAD hides it. */
#define EH_KEY_READ	EH_MAX_LINKED

/* The keys of checkpoints start here, above any address and under the keys of ranges. */
#define EH_KEY_CHECKPOINT	BIT_ULL(59)

/**
 * struct eh_entry - one row
 * @key: a return address; or a range of interrupted addresses
 * @head: the row. If it has rules too, &eh_row_head.slots says where they are
 */
struct eh_entry {
	u64 key;
	struct eh_row_head head;
};

/**
 * struct eh_rows - the table
 * @rcu: for freeing it
 * @size: its size in bytes
 * @capacity: how many @entries there are. At most half of them get used
 * @count: how many have been asked for
 * @rules_room: how many words follow @entries, for rules that do not fit a head
 * @rules_used: how many of those have been asked for
 * @entries: a row is at most EH_CACHE_PROBES entries on from eh_rows_bucket()
 */
struct eh_rows {
	struct rcu_head rcu;
	u32 size;
	u32 capacity;
	atomic_t count;
	u32 rules_room;
	atomic_t rules_used;
	struct eh_entry entries[] __aligned(sizeof(struct eh_entry));
};

/* If all that @row says fits in its head, put it there. The step takes either form. */
bool eh_row_pack(const struct eh_abi *abi, struct eh_row *row);

/* An empty table of @size bytes, or NULL. This sleeps. */
struct eh_rows *eh_rows_new(size_t size);

/* These two add what their search has cost to @reader's account. */
bool eh_rows_find(const struct eh_rows *rows, struct eh_reader *reader, u64 ip, bool exact,
		  struct eh_row *row);

/* Returns 0; -ENOSPC if the table is full; or -EBUSY if only this row's bucket is. */
int eh_rows_add(struct eh_rows *rows, struct eh_reader *reader, u64 ip, bool exact, bool is_read,
		const struct eh_row *row);

/* Add the rows of @from to @to, which is still private. This sleeps. */
void eh_rows_copy(struct eh_rows *to, struct eh_reader *reader, const struct eh_rows *from);

/* True if it is time for a larger table, so that no row is lost while the worker makes that. */
static inline bool eh_rows_are_crowded(const struct eh_rows *rows)
{
	return rows->size < EH_CACHE_MAX_ROWS && atomic_read(&rows->count) > rows->capacity / 8 * 3;
}

static __always_inline unsigned int eh_rows_bucket(u32 capacity, u64 offset)
{
	return reciprocal_scale(hash_32(offset, 32), capacity);
}

static __always_inline u64 eh_entry_key(const struct eh_entry *entry)
{
	/* This pairs with the release in add(). */
	return smp_load_acquire(&entry->key);
}

/* Find the row for the return address @offset, among the @capacity @entries of a table. */
static __always_inline bool eh_rows_find_call(const struct eh_entry *entries, u32 capacity,
					      struct eh_reader *reader, u64 offset,
					      const struct eh_row_head **row)
{
	const struct eh_entry *entry = &entries[eh_rows_bucket(capacity, offset)];
	u64 key = eh_entry_key(entry);

	if (unlikely(key != offset)) {
		int probes = 0;

		while (key != offset && key != EH_KEY_FREE && ++probes < EH_CACHE_PROBES) {
			if (++entry == entries + capacity)
				entry = entries;
			key = eh_entry_key(entry);
		}
		eh_debit(reader, probes * EH_COST_PROBE);
		if (key != offset)
			return false;
	}
	*row = &entry->head;
	return true;
}

#endif /* _EH_FRAME_ROWS_H */
