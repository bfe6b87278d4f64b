// SPDX-License-Identifier: GPL-2.0
/*
 * The cache: what it saves, that no process can change it for another, and when it lets go.
 */
#include <elf.h>

#include "unit.h"

#define ELSEWHERE	0x4000000

/* Become a new process, with the image @bias from where it was linked. */
static void next_process(u64 bias)
{
	space_rename();
	space_unmap(0, STACK);
	load_elf(img.file, img.size, 1, bias);
	poke(SP, ROOT_RA + bias);
	if (abi->lr != EH_REG_NONE)
		regs.val[abi->lr] = ROOT_RA + bias;
}

static bool is_whole(u64 bias)
{
	return walk_with(CACHED, FUNC + bias) == EH_OUTERMOST && chain.count == 2;
}

/* The two nops leave room for a rule. */
static void load_warm(void)
{
	load_function(CODE(DW_CFA_nop, DW_CFA_nop));
	walk(FUNC);
}

/* Make FUNC a function that has no caller. */
static void forge_rule(void)
{
	poke_bytes(img.entries[1].fde + 17, CODE(DW_CFA_undefined, ra));
}

/* The file is cached, but not FUNC's row, which the process has forged in its own copy. */
static void load_with_forged_copy(void)
{
	static u8 copy[4 * PAGE_SIZE];
	struct area *area;

	load_function(CODE(DW_CFA_nop, DW_CFA_nop));
	walk(ROOT);
	area = space_find(img.hdr);
	area->bytes = memcpy(copy, area->bytes, area->map.end - area->map.start);
	forge_rule();
}

static bool sees_forgery(void)
{
	return walk_with(CACHED, FUNC) == EH_OUTERMOST && chain.count == 1;
}

static void change_files(void (*change)(struct eh_mapping *map))
{
	for (unsigned int i = 0; i < space.count; i++) {
		if (space.areas[i].map.file)
			change(&space.areas[i].map);
	}
}

TEST_F(each, a_hit_takes_no_lock_and_reads_no_table)
{
	load_warm();
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC + 9));
	EXPECT_EQ(2, chain.hits);
	EXPECT_EQ(0, task.work.locks + task.work.lookups + task.work.peeks);
	EXPECT_GE(1, task.work.loads);
}

TEST_F(each, a_cached_row_ends_where_the_row_does)
{
	int first, i;

	for (first = 0; first < 64; first += 9) {
		load_function(CODE(DW_CFA_advance_loc + 9, DW_CFA_undefined, ra,
				   DW_CFA_advance_loc + 10, DW_CFA_restore + ra));
		walk(FUNC + first);
		for (i = -1; i <= 64; i++)
			ASSERT_EQ((i >= 0 && i < 9) || (i >= 19 && i < 64), reaches_root(FUNC + i));
	}
}

TEST_F(each, rows_with_expressions_and_signal_frames_are_cached)
{
	struct cie cie = cie_default(abi);

	for (int signal = 0; signal < 2; signal++) {
		cie.augmentation = signal ? "zRS" : "zR";
		load_function_of(cie,
				 CODE(DW_CFA_def_cfa_expression, 2, DW_OP_breg0 + abi->sp, word,
				      DW_CFA_expression, ra, 2, DW_OP_breg0 + abi->sp, 0));
		ASSERT_TRUE(reaches_root(FUNC));
		EXPECT_EQ(0, chain.misses);
	}
}

TEST_F(each, a_new_process_has_the_rows_wherever_it_has_the_file)
{
	load_warm();
	next_process(ELSEWHERE);
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, FUNC + ELSEWHERE));
	EXPECT_EQ(2, chain.count);
	EXPECT_EQ(0, chain.misses + chain.fetches);
}

/* The process has other bytes where its tables should be, and is the first to need the row. */
TEST_F(each, rows_are_made_from_the_file_whatever_the_process_has)
{
	load_with_forged_copy();
	EXPECT_TRUE(is_whole(0));
	next_process(0);
	EXPECT_TRUE(is_whole(0));
	EXPECT_EQ(0, chain.misses);
}

/* It then reads its own memory, and what it finds there must stay its own. */
TEST_F(each, a_row_that_the_page_cache_cannot_give_is_not_shared)
{
	load_with_forged_copy();
	space.pages_absent = true;
	task.no_worker = true;
	EXPECT_TRUE(sees_forgery());

	space.pages_absent = false;
	next_process(0);
	EXPECT_TRUE(is_whole(0));
}

TEST_F(each, a_process_that_has_changed_its_code_reads_its_own_memory)
{
	static const u32 flags[] = { EH_MAP_EDITED, EH_MAP_VOLATILE };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		load_warm();
		space_find(img.text)->map.flags |= flags[i];
		space_changed();
		EXPECT_TRUE(is_whole(0));
		EXPECT_FALSE(chain.linked);
	}
}

TEST_F(each, so_does_one_that_runs_what_is_no_segment_of_code)
{
	load_warm();
	space_find(img.hdr)->map.flags |= EH_MAP_EXEC;
	space_changed();
	walk_with(CACHED, img.hdr - img.text);
	EXPECT_FALSE(chain.linked);
}

/* The loader may have relocated them. */
TEST_F(each, tables_in_a_writable_segment_are_read_through_memory)
{
	const size_t size = word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	const size_t flags = word == 8 ? offsetof(Elf64_Phdr, p_flags) :
					 offsetof(Elf32_Phdr, p_flags);
	const size_t phoff = word == 8 ? offsetof(Elf64_Ehdr, e_phoff) :
					 offsetof(Elf32_Ehdr, e_phoff);
	u8 *phdr;

	load_function(NO_CODE);
	for (phdr = img.file + get_le(img.file + phoff, word); get_le(phdr, 4); phdr += size) {
		if (get_le(phdr, 4) == PT_LOAD && !(phdr[flags] & PF_X))
			phdr[flags] |= PF_W;
	}
	EXPECT_TRUE(reaches_root(FUNC));
	EXPECT_FALSE(chain.linked);
	EXPECT_EQ(0, chain.fetches);
}

/* Such an FDE says where its function was linked, which is the same for every process. */
TEST_F(each, an_absolute_address_does_not_depend_on_who_came_first)
{
	struct cie cie = cie_default(abi);

	cie.encoding = DW_EH_PE_udata4;
	load_function_of(cie, NO_CODE);
	next_process(ELSEWHERE);
	for (int i = 0; i < 3; i++)
		is_whole(ELSEWHERE);
	next_process(0);
	EXPECT_TRUE(is_whole(0));
	EXPECT_EQ(0, chain.misses);
}

static void change_ctime(struct eh_mapping *map)
{
	map->ctime++;
}

static void change_size(struct eh_mapping *map)
{
	map->size--;
}

static void open_for_writing(struct eh_mapping *map)
{
	map->flags ^= EH_MAP_WATCHABLE | EH_MAP_VOLATILE;
}

/* None of these changes the address space. */
TEST_F(each, a_mapped_file_that_is_written_gives_no_stale_row)
{
	static void (*const changes[])(struct eh_mapping *) = {
		NULL, change_ctime, change_size, open_for_writing,
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		load_warm();
		forge_rule();
		if (changes[i])
			change_files(changes[i]);
		else
			task_write_file(1);
		for (int walks = 0; walks < 3; walks++)
			EXPECT_TRUE(sees_forgery());
		EXPECT_EQ(1, eh_cache.files);
	}
}

TEST_F(each, no_row_outlasts_a_walk_while_nothing_would_tell_of_a_write)
{
	for (int is_open = 0; is_open < 2; is_open++) {
		load_cycle(1, 2, 1);
		task.no_worker = true;
		if (is_open)
			change_files(open_for_writing);
		ASSERT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC));
		walk_with(CACHED, FUNC);
		EXPECT_EQ(0, chain.hits);
		EXPECT_EQ(!is_open, chain.fetches);
	}
}

static void drop_file(u8 *bytes, size_t size)
{
	/* The fast loop holds the RCU read lock. */
	if (!rcu_depth)
		task_write_file(1);
}

TEST_F(each, a_deferred_walk_is_whole_if_the_file_goes_in_the_middle_of_it)
{
	load_cycle(20, 0, 20);
	walk_with(CACHED, ROOT);
	space.after_load = drop_file;
	task.no_fast_loop = true;
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC));
	EXPECT_EQ(22, chain.count);
}

/* Sample @count places, @stride apart, until the cache has settled. Returns the misses then. */
static unsigned int misses_among_roots(unsigned int count, u64 stride)
{
	unsigned int misses = 0;

	NEW_IMAGE(.max_fdes = count + 1, .text_size = FUNC + count * stride);
	for (unsigned int i = 0; i < count; i++)
		image_fde(&img, FUNC + i * stride, 1, CODE(DW_CFA_undefined, ra));
	load();
	for (unsigned int i = 0; i < 2 * count; i++) {
		walk_with(CACHED, FUNC + i % count * stride);
		misses += i < count ? 0 : chain.misses;
	}
	return misses;
}

TEST_F(each, a_row_for_each_byte_does_not_overflow_a_bucket)
{
	/* Clusters can still keep out the odd row. */
	EXPECT_GT(10, misses_among_roots(1000, 1));
	EXPECT_GT(256 * 1024, eh_cache.bytes);
}

TEST_F(each, limit_on_rows)
{
	const unsigned int most = EH_CACHE_MAX_ROWS / sizeof(struct eh_entry) / 2;

	EXPECT_EQ(0, misses_among_roots(most * 3 / 4, 8));
	EXPECT_LT(0, misses_among_roots(most, 8));
	EXPECT_GT(EH_CACHE_MAX_ROWS + 1024, eh_cache.bytes);
}

TEST_F(each, a_long_row_misses_once_in_two_kib)
{
	unsigned int misses = 0;

	NEW_IMAGE(.text_size = 4 * PAGE_SIZE);
	image_fde(&img, PAGE_SIZE, 2 * PAGE_SIZE, CODE(DW_CFA_undefined, ra));
	load();
	walk_with(CACHED, ROOT);
	for (unsigned int i = 0; i < 2 * PAGE_SIZE; i++) {
		ASSERT_EQ(EH_OUTERMOST, walk_with(CACHED, PAGE_SIZE + i));
		misses += chain.misses;
	}
	EXPECT_EQ(2 * PAGE_SIZE / 2048, misses);
}

TEST_F(each, a_file_starts_small)
{
	load_cycle(4, 0, 40);
	walk(FUNC);
	EXPECT_GE(EH_CACHE_MIN_ROWS + 1024, eh_cache.bytes);
}

TEST_F(each, limit_on_the_whole_cache)
{
	eh_cache.limit = 12 * 1024;
	load_cycle(200, 0, 200);
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(202, chain.count);
	EXPECT_GE(eh_cache.limit, eh_cache.bytes);
	EXPECT_LT(0, chain.misses);

	eh_cache.limit = TASK_CACHE_LIMIT;
	walk(FUNC);
	walk(FUNC);
	EXPECT_EQ(0, chain.misses);
}

/* Map the image again as the file @ino, and sample @count of its functions there. */
static unsigned int misses_in(u64 ino, unsigned int count)
{
	const u64 bias = ino * 0x100000;
	unsigned int misses = 0;

	if (!space_find(img.text + bias))
		load_elf(img.file, img.size, ino, bias);
	for (unsigned int i = 0; i < count; i++) {
		walk_with(CACHED, bias + FUNC + 8 * i);
		misses += chain.misses;
	}
	return misses;
}

TEST_F(each, a_file_in_use_keeps_its_rows_beside_others_that_hoard)
{
	misses_among_roots(1000, 8);
	task_reclaim();
	eh_cache.limit = 512 * 1024;
	misses_in(2, 50);
	misses_in(2, 50);
	for (u64 hoarder = 3; hoarder < 60; hoarder++) {
		misses_in(hoarder, hoarder < 30 ? 1000 : 50);
		ASSERT_EQ(0, misses_in(2, 50));
		ASSERT_GE(eh_cache.limit, eh_cache.bytes);
	}
	EXPECT_LT(20, eh_cache.reclaimed);
}

TEST_F(each, of_two_files_of_a_size_the_unused_one_goes)
{
	for (u64 used = 2; used <= 3; used++) {
		misses_among_roots(4, 8);
		task_reclaim();
		for (u64 ino = 2; ino < 8; ino++)
			misses_in(ino, 1);
		/* All have been used before the first round, so that one can take any. */
		eh_cache_reclaim(eh_cache.bytes - 1);
		misses_in(used, 1);
		while (eh_cache.files > 1) {
			eh_cache_reclaim(eh_cache.bytes - 1);
			ASSERT_EQ(0, misses_in(used, 1));
		}
	}
}

TEST_F(each, limit_on_a_bucket)
{
	unsigned int added = 0;

	misses_among_roots(4, 8);
	task_reclaim();
	for (u64 ino = 2; added <= EH_CACHE_PER_BUCKET; ino++) {
		if (hash_64(ino, 32) % EH_CACHE_BUCKETS)
			continue;
		load_elf(img.file, img.size, ino, 0);
		walk_with(CACHED, FUNC);
		added++;
		EXPECT_EQ(added - (added > EH_CACHE_PER_BUCKET), eh_cache.files);
	}
}

TEST_HARNESS_MAIN
