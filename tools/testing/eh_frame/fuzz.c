// SPDX-License-Identifier: GPL-2.0
/*
 * The libFuzzer target. Besides what the sanitizers, space.c and task.c check:
 * a walk keeps to its budget, ends for a listed reason, reports only code,
 * passes no frame twice, and is the same with and without a cache, and with and
 * without the fast loop.
 */
#include <stdio.h>

#include "cache/cache.h"
#include "fuzz.h"
#include "image.h"
#include "space.h"
#include "task.h"

#define MAX_PAGES	(2 * 256)
#define MANY_BASE	0x100000
#define NR_FILES	4	/* of which 0 is anonymous memory */

static struct scene scene;
static const struct eh_abi *abi;
static struct eh_regs regs;

static u8 bytes[MAX_PAGES * PAGE_SIZE];
static size_t input_size, filled;
static u8 faults_needed[SCENE_AREAS + 4 * SCENE_ROUNDS][256];
static unsigned int nr_paged;

static const struct scene_round *this_round;
/* Nothing that a walk reads has changed, or will. */
static bool steady;

/* A ctime is the inode's, so all mappings of a file show the latest. */
static void set_ctime(const struct eh_mapping *map)
{
	for (unsigned int i = 0; i < space.count; i++) {
		if (space.areas[i].map.file == map->file)
			space.areas[i].map.ctime = map->ctime;
	}
}

static void map_area(const struct scene_area *from, u64 base)
{
	size_t i, end = (from->offset + from->pages) * PAGE_SIZE;
	struct area area = {
		.map.start = base + from->page * PAGE_SIZE,
		.map.end = base + (from->page + from->pages) * PAGE_SIZE,
		.map.flags = from->flags & (from->ino % NR_FILES ? U8_MAX : ~EH_MAP_WATCHABLE),
		.bytes = bytes + from->offset * PAGE_SIZE,
	};

	if (!from->pages)
		return;
	for (; filled < end; filled += i) {
		i = min(input_size, sizeof(bytes) - filled);
		memcpy(bytes + filled, bytes, i);
	}

	/* The kernel treats a file's code that has registered tables as generated code. */
	if (scene.format)
		area.map.flags |= EH_MAP_VOLATILE;
	if (from->ino % NR_FILES) {
		area.map.file = from->ino % NR_FILES;
		area.map.offset = from->offset * PAGE_SIZE;
		area.map.ctime = from->ctime;
		area.map.size = input_size;
		area.file = bytes;
		set_ctime(&area.map);
	} else {
		area.map.flags |= ANONYMOUS;
	}

	if (from->absent && from->faults_needed && nr_paged < ARRAY_SIZE(faults_needed)) {
		area.faults_needed = faults_needed[nr_paged++];
		for (i = 0; i < from->pages; i++)
			area.faults_needed[i] = from->absent & BIT(i % 8) ? from->faults_needed : 0;
		steady &= from->faults_needed == NEVER_PRESENT;
	}
	space_map(&area);
}

/* What other threads do in the middle of a walk. */
static void interfere(u8 *loaded, size_t size)
{
	unsigned long loads = task.work.loads;

	if (scene.rewrite_every && !(loads % scene.rewrite_every))
		loaded[loads / scene.rewrite_every % size] += scene.rewrite_with;
	if (loads == scene.kill_after)
		task.killed = true;
	if (loads == scene.remap_after) {
		map_area(&this_round->area, SCENE_BASE);
		space.raced = true;
	}
}

static bool is_reason(enum eh_reason reason)
{
	static const struct {
		enum eh_reason reason;
		const char *name;
	} listed[] = { UNWIND_USER_REASONS };

	for (size_t i = 0; i < ARRAY_SIZE(listed); i++) {
		if (reason == listed[i].reason)
			return reason != EH_KILLED || task.killed;
	}
	return false;
}

static bool is_exact(const struct chain *chain, unsigned int i)
{
	return chain->exact[i / 64] & BIT_ULL(i % 64);
}

/*
 * An interrupted address can be anything. A return address is in code, or in
 * memory that a JIT could have made writable, if the walk got on from there to code.
 */
static void check_addresses(const struct chain *chain)
{
	bool code_follows = false;

	for (unsigned int i = chain->count + chain->withheld; i--;) {
		const struct area *area = space_find(chain->ips[i]);
		u32 flags = area ? area->map.flags : 0;

		assert(i >= chain->count || is_exact(chain, i) || flags & EH_MAP_EXEC ||
		       (flags & EH_MAP_MEMORY && code_follows));
		code_follows |= flags & EH_MAP_EXEC;
	}
}

static void check_no_frame_repeats(const struct chain *chain)
{
	u64 highest = chain->sps[0];

	for (unsigned int i = 1; i < chain->count; i++) {
		for (unsigned int j = 0; j < i && chain->sps[i] <= highest; j++)
			assert(chain->sps[i] != chain->sps[j] || chain->ips[i] != chain->ips[j]);
		highest = max(highest, chain->sps[i]);
	}
}

static void walk(enum caching caching, u64 ip, struct chain *chain)
{
	task.mode = scene.mode % (EH_IMMEDIATE + 1);
	/* Only a task that has been killed walks in this mode, and that ends a long walk. */
	task.killed = task.mode == EH_MAY_NOT_SLEEP;
	space.raced = false;
	task_walk(abi, caching, &regs, ip, chain);
	task_check_work(chain);
	task.mode = EH_MAY_FAULT;

	assert(is_reason(chain->end) && chain->count);
	assert(task.work.waits <= EH_MAX_WAITS);
	if (!space.raced && !chain->unchecked)
		check_addresses(chain);
	if (!chain->fast && !chain->unchecked)
		check_no_frame_repeats(chain);
}

/*
 * An interrupted address is cached with its row's range. Where FDEs overlap or
 * the table is out of order, a search for its neighbour may find another FDE,
 * and either answer will do.
 */
#define GRANULE		2048

static u64 interrupted[MAX_PAGES * PAGE_SIZE / GRANULE];

static bool has_neighbours(const struct chain *chain)
{
	bool found = false;
	unsigned int i;

	for (i = 0; i < chain->count; i++) {
		const struct area *area = space_find(chain->ips[i]);
		u64 *seen;

		if (!is_exact(chain, i) || !area)
			continue;
		seen = &interrupted[(chain->ips[i] - area->map.start) / GRANULE %
				    ARRAY_SIZE(interrupted)];
		found |= *seen && *seen != chain->ips[i];
		*seen = *seen && *seen != chain->ips[i] ? U64_MAX : chain->ips[i];
	}
	return found;
}

/*
 * In generated code, a frame whose stack shows its own record speaks for all frames of
 * that size at that address. An input can have such a frame and another that shows none.
 * The second then takes the frame pointer if there is a cache, and is analysed if not.
 */
enum { HAS_RECORD = 1, HAS_NO_RECORD = 2 };

static u8 records_shown[U16_MAX + 1];

static u64 last_read;

void __wrap_eh_lookup_code_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	last_read = ip;
	if (!exact)
		records_shown[(u16)ip] |= HAS_NO_RECORD;
	__real_eh_lookup_code_row(lookup, ip, exact, row);
}

void __wrap_eh_lookup_record_row(struct eh_lookup *lookup, u64 ip, bool exact, s32 size,
				 struct eh_row *row)
{
	if (!exact && ip != last_read)
		records_shown[(u16)ip] |= HAS_RECORD;
	last_read = 0;
	__real_eh_lookup_record_row(lookup, ip, exact, size, row);
}

/*
 * What a CPU has learnt from earlier stacks can change a later one, on purpose. So in a scene
 * that @learns no walks are compared, and a new score starts where the scene says.
 */
static bool learns;

struct eh_score *__wrap_eh_score_of(struct eh_view *view, const struct eh_slot *slot, u64 ip,
				    bool add)
{
	const bool is_new = !__real_eh_score_of(view, slot, ip, false);
	struct eh_score *score = learns ? __real_eh_score_of(view, slot, ip, add) : NULL;

	if (score && is_new) {
		score->records = scene.analyses & SCENE_TRUSTS ? EH_RECORDS_MOST : 0;
		score->reading = scene.analyses & SCENE_DESPAIRS ? EH_READING_HOPELESS - 1 : 0;
	}
	return score;
}

void __wrap_eh_lookup_confirm(struct eh_lookup *lookup, u64 ip, bool exact)
{
	if (learns)
		__real_eh_lookup_confirm(lookup, ip, exact);
}

enum eh_reason __wrap_eh_analysis_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row)
{
	if (!learns)
		src->find_known = NULL;
	return __real_eh_analysis_row(src, ip, exact, row);
}

/* Only the steps from such an address on may differ. */
static bool agree_up_to_disputed_record(const struct chain *a, const struct chain *b)
{
	for (unsigned int i = 0; i < min(a->count + a->withheld, b->count + b->withheld); i++) {
		if (a->ips[i] != b->ips[i])
			break;
		if (records_shown[(u16)a->ips[i]] == (HAS_RECORD | HAS_NO_RECORD))
			return true;
	}
	return false;
}

static void print_chain(const char *title, const struct chain *chain)
{
	unsigned int i;

	fprintf(stderr, "%s:", title);
	for (i = 0; i < chain->count; i++)
		fprintf(stderr, " %lx", chain->ips[i]);
	fprintf(stderr, ", then %d\n", chain->end);
}

static bool ran_out(const struct chain *chain)
{
	return chain->spent >= EH_BUDGET - EH_BUDGET_RESERVE || chain->end == EH_OVER_BUDGET ||
	       chain->lacked & (EH_LACKED_BUDGET | EH_LACKED_MAPPINGS);
}

/*
 * Walks with the cache, against @plain. Only the budget may tell them apart. But an input
 * need not map a file as its headers say, and then the first walk by the file sets the mark.
 */
static void compare(u64 ip, const struct chain *plain)
{
	static const char *const titles[] = { "first", "cold", "warm", "warm, with no fast loop" };
	static struct chain cached, by_file;
	unsigned long files = 0;

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		const bool has_new_file = files != eh_cache.files;

		files = eh_cache.files;
		task.no_fast_loop = i == 3;
		walk(CACHED, ip, &cached);
		task.no_fast_loop = false;
		if (cached.linked && (has_new_file || plain->lacked & EH_LACKED_PAGE)) {
			by_file = cached;
			plain = &by_file;
		}
		if (has_neighbours(&cached) || !steady || learns || ran_out(plain) ||
		    ran_out(&cached) || chains_equal(plain, &cached) ||
		    agree_up_to_disputed_record(plain, &cached))
			continue;
		print_chain("before", plain);
		print_chain(titles[i], &cached);
		abort();
	}
}

/* Fill the cache, unless that takes more than a few budgets. */
static void sample_many(u64 ip, u64 stride, unsigned int count)
{
	static struct chain chain;
	int spent = 0;

	for (; count && spent < EH_BUDGET / 2; count--, ip += stride) {
		walk(CACHED, ip, &chain);
		spent += chain.spent + 8 * chain.count;
	}
}

/* Returns true if the cache may now hold other answers than a new one would. */
static bool change(const struct scene_round *round)
{
	struct scene_area area = round->area;
	u64 start = SCENE_BASE + area.page * PAGE_SIZE;
	unsigned int i, many = 2 * EH_RECENT_MAPPINGS;

	switch (round->change) {
	case MAP_ELSEWHERE:
		space_changed();
		return false;
	case MAP_AREA:
		map_area(&area, SCENE_BASE);
		return true;
	case UNMAP_AREA:
		space_unmap(start, start + area.pages * PAGE_SIZE);
		return true;
	case MAP_MANY:
		area.page = 0;
		area.pages = 1;
		for (i = 0; i < many; i++)
			map_area(&area, MANY_BASE + i * PAGE_SIZE);
		sample_many(MANY_BASE, PAGE_SIZE, many);
		return true;
	case SAMPLE_ALL:
		sample_many(start, 1, 4 * EH_CACHE_PROBES);
		return true;
	default:
		return false;
	}
}

/* An input can give two different files one name, which the kernel cannot. */
static void forget_all(void)
{
	memset(interrupted, 0, sizeof(interrupted));
	memset(records_shown, 0, sizeof(records_shown));
	task_reclaim();
	space_rename();
}

static void set_scene(void)
{
	unsigned int i;

	abi = all_abis[scene.abi % ARRAY_SIZE(all_abis)];
	steady = !(scene.rewrite_every | scene.kill_after | scene.remap_after |
		   scene.failing_allocations);
	nr_paged = 0;

	space_reset();
	space.tagged = abi == &eh_abi_arm64;
	space.file_error = scene.file_error & 1 ? -EFAULT : 0;
	space.pages_absent = scene.file_error & 2;
	steady &= !space.pages_absent;
	space.faults_wait = scene.faults_wait & 1;
	space.initial_sp = scene.initial_sp;
	space.registered.id = 1;
	space.registered.table = (struct unwind_table){
		.format = scene.format, .code_size = scene.format ? MANY_BASE : 0,
		.table_start = scene.table, .table_size = scene.table_size,
	};
	task.analyses = scene.analyses & 1;
	learns = scene.analyses & SCENE_LEARNS;
	space.after_load = steady ? NULL : interfere;
	task.failing_allocations = scene.failing_allocations * 0x0101010101010101ULL;
	for (i = 0; i < SCENE_AREAS; i++)
		map_area(&scene.areas[i], SCENE_BASE);

	regs.known = (BIT_ULL(abi->nr_regs) - 1) & ~BIT_ULL(abi->ip);
	regs.known |= abi->extra ? BIT_ULL(EH_REG_EXTRA) : 0;
	regs.known &= ~scene.unknown | BIT_ULL(abi->sp);
	regs.code_mask = space.tagged ? BIT_ULL(48) - 1 : abi->word_mask;
	for (i = 0; i < EH_NR_REGS; i++)
		regs.val[i] = (scene.regs[i] | (u64)scene.tag << 56) & abi->word_mask;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct chain plain;
	int i;

	if (size <= sizeof(scene) || size - sizeof(scene) > sizeof(bytes))
		return 0;
	memcpy(&scene, data, sizeof(scene));
	input_size = size - sizeof(scene);
	filled = input_size;
	memcpy(bytes, data + sizeof(scene), input_size);
	set_scene();

	for (i = 0; i < SCENE_ROUNDS && scene.rounds[i].ip; i++) {
		this_round = &scene.rounds[i];
		space.changing = this_round->changing & 1;
		space.locked = (this_round->changing & 3) == 3;
		if (this_round->changing & 4)
			task_reclaim();
		if (change(this_round)) {
			/* Tables that were replaced alone may be stale, but never unsafe. */
			walk(CACHED, this_round->ip, &plain);
			forget_all();
		}
		walk(UNCACHED, this_round->ip, &plain);
		compare(this_round->ip, &plain);
	}
	forget_all();
	assert(!task.allocations);
	return 0;
}
