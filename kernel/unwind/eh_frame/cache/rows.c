// SPDX-License-Identifier: GPL-2.0
/*
 * Adding rows to a table, and the searches that the fast loop does not make.
 */
#include <linux/build_bug.h>
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/slab.h>

#include "rows.h"

/*
 * A return address is its own key. An interrupted address can be anywhere in a
 * row, so its key is a range: a level, the length less one, and the start. The
 * range is cut to one granule, which picks its bucket. Longer rows have higher
 * levels and larger granules, so that a long function misses only a few times
 * and no bucket has more than about ten rows.
 */
#define LEVELS		3
#define LEVEL_SHIFT	60
#define KEY_CLAIMED	(EH_KEY_FREE - 1)

/**
 * struct rules - the part of a row that is not in its head
 * @mask: as in &struct eh_row
 * @lost: likewise
 * @origin: likewise
 * @rules: one for each bit in @mask
 */
struct rules {
	u64 mask;
	u64 lost;
	u64 origin;
	struct eh_rule rules[];
};

static_assert(EH_KEY_READ + EH_MAX_LINKED <= EH_KEY_LIMIT);
static_assert(sizeof(struct eh_rule) == sizeof(u64));

/* Granules have 8, 128 and 2,048 bytes. Level 0 is for return addresses. */
static __always_inline unsigned int granule_shift(unsigned int level)
{
	return level ? 4 * level - 1 : 0;
}

static __always_inline unsigned int bucket_of(const struct eh_rows *rows, unsigned int level,
					      u64 offset)
{
	return eh_rows_bucket(rows->capacity, (offset >> granule_shift(level)) + (level << 30));
}

static struct rules *rules_at(const struct eh_rows *rows, u64 word)
{
	return (struct rules *)((u64 *)(rows->entries + rows->capacity) + word);
}

static unsigned int words_of(u64 mask)
{
	return sizeof(struct rules) / sizeof(u64) + hweight64(mask);
}

struct eh_rows *eh_rows_new(size_t size)
{
	/* No stack is worth an OOM kill. */
	struct eh_rows *rows = kvmalloc(size, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);

	if (!rows)
		return NULL;
	rows->size = size;
	rows->rules_room = size / 8 / sizeof(u64);
	rows->capacity = (size - size / 8 - sizeof(*rows)) / sizeof(struct eh_entry);
	atomic_set(&rows->count, 0);
	atomic_set(&rows->rules_used, 0);
	for (unsigned int i = 0, count = rows->capacity; i < count; i++)
		rows->entries[i].key = EH_KEY_FREE;
	return rows;
}

static __always_inline const struct eh_row_head *
find_range(const struct eh_rows *rows, struct eh_reader *reader, unsigned int level, u64 offset)
{
	const struct eh_entry *entry = &rows->entries[bucket_of(rows, level, offset)];

	for (int left = EH_CACHE_PROBES; left; left--) {
		u64 key = eh_entry_key(entry);

		if (key == EH_KEY_FREE)
			break;
		if (key >> LEVEL_SHIFT == level &&
		    offset - key % EH_KEY_LIMIT <= key % BIT_ULL(LEVEL_SHIFT) / EH_KEY_LIMIT)
			return &entry->head;
		if (++entry == rows->entries + rows->capacity)
			entry = rows->entries;
		eh_debit(reader, EH_COST_PROBE);
	}
	return NULL;
}

static noinline void read_rules(const struct rules *rules, struct eh_reader *reader,
				struct eh_row *row)
{
	const struct eh_rule *rule = rules->rules;
	unsigned int reg;

	row->head.slots = 0;
	row->mask = rules->mask;
	row->lost = rules->lost;
	row->origin = rules->origin;
	eh_for_each_reg(reg, rules->mask)
		row->rules[reg] = *rule++;
	eh_debit(reader, (rule - rules->rules) * EH_COST_OP);
}

bool eh_rows_find(const struct eh_rows *rows, struct eh_reader *reader, u64 ip, bool exact,
		  struct eh_row *row)
{
	const struct eh_row_head *head = NULL;

	if (exact)
		head = find_range(rows, reader, 3, ip) ?:
		       find_range(rows, reader, 2, ip) ?:
		       find_range(rows, reader, 1, ip);
	else
		eh_rows_find_call(rows->entries, rows->capacity, reader, ip, &head);
	if (!head)
		return false;

	row->head = *head;
	row->mask = 0;
	row->lost = 0;
	if (unlikely(head->has_rules))
		read_rules(rules_at(rows, head->slots), reader, row);
	return true;
}

/* Take @amount from a counter that must not pass @room. Returns where that starts, or -1. */
static int take(atomic_t *used, unsigned int amount, unsigned int room)
{
	unsigned int end;

	/* The first test keeps the counter of a full table from wrapping. */
	if (atomic_read(used) + amount > room)
		return -1;
	end = atomic_add_return(amount, used);
	return end > room ? -1 : end - amount;
}

static int add(struct eh_rows *rows, struct eh_reader *reader, u64 key,
	       const struct eh_row_head *head)
{
	struct eh_entry *entry = rows->entries + bucket_of(rows, key >> LEVEL_SHIFT,
							   key % EH_KEY_LIMIT);
	int count = take(&rows->count, 1, rows->capacity / 2);

	if (count < 0)
		return -ENOSPC;

	for (int left = EH_CACHE_PROBES; left; left--) {
		u64 seen = READ_ONCE(entry->key);

		if (seen == key)
			return 0;
		if (seen == EH_KEY_FREE && try_cmpxchg(&entry->key, &seen, KEY_CLAIMED)) {
			entry->head = *head;
			/* A reader that sees the key must see the row. */
			smp_store_release(&entry->key, key);
			return 0;
		}
		if (++entry == rows->entries + rows->capacity)
			entry = rows->entries;
		eh_debit(reader, EH_COST_PROBE);
	}
	/* A few keys that collide must not be enough to make a table grow. */
	return count < rows->capacity / 4 ? -EBUSY : -ENOSPC;
}

/* The key for the row that has @before bytes before @offset, and @after from there on. */
static u64 range_key(u64 offset, u64 before, u64 after)
{
	unsigned int level = LEVELS;
	u64 granule;

	while (level > 1 && before + after < BIT(granule_shift(level)) / 8)
		level--;
	granule = BIT(granule_shift(level));
	before = min(before, offset & (granule - 1));
	after = min(after, granule - (offset & (granule - 1)));
	return (u64)level << LEVEL_SHIFT | (before + after - 1) * EH_KEY_LIMIT | (offset - before);
}

/* Make room for the rules in @mask, and point @head at it. */
static struct rules *new_rules(struct eh_rows *rows, u64 mask, struct eh_row_head *head)
{
	int word = take(&rows->rules_used, words_of(mask), rows->rules_room);

	head->has_rules = true;
	head->slots = word;
	return word < 0 ? NULL : rules_at(rows, word);
}

int eh_rows_add(struct eh_rows *rows, struct eh_reader *reader, u64 ip, bool exact, bool is_read,
		const struct eh_row *row)
{
	const u64 offset = is_read ? EH_KEY_READ + ip : ip;
	u64 key = exact ? range_key(offset, ip - row->start, row->end - ip) : offset;
	struct eh_row_head head = row->head;

	if (unlikely(row->mask || row->lost)) {
		struct rules *rules = new_rules(rows, row->mask, &head);
		unsigned int reg, count = 0;

		if (!rules)
			return -ENOSPC;
		rules->mask = row->mask;
		rules->lost = row->lost;
		rules->origin = row->origin;
		eh_for_each_reg(reg, row->mask)
			rules->rules[count++] = row->rules[reg];
		eh_debit(reader, count * EH_COST_OP);
	}
	return add(rows, reader, key, &head);
}

void eh_rows_copy(struct eh_rows *to, struct eh_reader *reader, const struct eh_rows *from)
{
	eh_debit(reader, (to->capacity / 4 + from->capacity) * EH_COST_OP);
	for (unsigned int i = 0; i < from->capacity; i++) {
		const struct eh_entry *entry = &from->entries[i];
		u64 key = eh_entry_key(entry);
		struct eh_row_head head;

		if (!(i % 1024))
			cond_resched();
		if (key >= KEY_CLAIMED)
			continue;
		head = entry->head;
		if (unlikely(head.has_rules)) {
			const struct rules *old = rules_at(from, head.slots);
			struct rules *new = new_rules(to, old->mask, &head);

			if (!new)
				continue;
			memcpy(new, old, words_of(old->mask) * sizeof(u64));
			eh_debit(reader, EH_COST_ENTRY);
		}
		add(to, reader, key, &head);
	}
}
