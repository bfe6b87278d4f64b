// SPDX-License-Identifier: GPL-2.0
/*
 * Finding an FDE: by the linker's search table, and by the index.
 */
#include "unit.h"

/* Functions of 2 bytes, 4 apart. With the CIE and the root there are @records records. */
static void load_records(enum image_kind kind, unsigned int records)
{
	unsigned int i;

	NEW_IMAGE(.kind = kind, .max_fdes = records, .text_size = FUNC + 4 * records);
	for (i = 0; i < records - 2; i++)
		image_fde(&img, FUNC + 4 * i, 2, NO_CODE);
	load();
}

static u64 last_of(unsigned int records)
{
	return FUNC + 4 * (records - 3);
}

/* The first walk has the worker index the file. */
static int walk_patiently(u64 offset)
{
	walk_with(CACHED, offset);
	return walk_with(CACHED, offset);
}

TEST_F(each, every_entry_is_found)
{
	unsigned int kind, records, i;

	for (kind = WITH_TABLE; kind <= WITHOUT_HEADER; kind++) {
		for (records = 2; records < 12; records++) {
			load_records(kind, records);
			for (i = 0; i < 4 * records; i++)
				ASSERT_EQ(i % 4 < 2 && i / 4 < records - 2, reaches_root(FUNC + i));
		}
	}
}

TEST_F(each, the_guide_finds_every_entry_in_a_few_pages)
{
	const unsigned int records = 20000;
	unsigned long peeks = 0, misses = 0;

	load_records(WITH_TABLE, records);
	walk_with(CACHED, ROOT);
	for (unsigned int i = 0; i < records - 2; i++) {
		const bool covered = i % 2;

		walk_at_event(CACHED, FUNC + 4 * i + 2 - covered);
		ASSERT_EQ(covered, chain.end == EH_OUTERMOST);
		peeks += task.work.peeks;
		misses += chain.misses;
	}
	/* One page each for the code and the FDE, and up to two for the search. */
	EXPECT_GT(4 * misses, peeks);
}

TEST_F(each, a_header_of_another_version_is_no_table)
{
	load_function(NO_CODE);
	*image_byte(&img, img.hdr) = 2;
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC));
}

TEST_F(each, the_fde_has_the_last_word)
{
	image_fde(&img, FUNC, 16, NO_CODE);
	img.entries[1].start += 32;
	load();
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC + 32));
}

/* The search ends at the first entry even for an address below it. */
TEST_F(each, a_bad_first_fde_does_not_spoil_code_below_it)
{
	*image_byte(&img, image_fde(&img, FUNC, 64, NO_CODE) + 4) = 1;
	img.entries[0] = img.entries[1];
	img.nr_entries = 1;
	load();
	EXPECT_EQ(EH_BAD_TABLE, walk(FUNC));
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC - 1));
}

/* Found by the fuzzer: the two searches disagreed on an entry that wraps around. */
TEST_F(each, entries_are_ordered_by_their_distance_from_the_table)
{
	static const u8 sizes[] = { DW_EH_PE_sdata4, DW_EH_PE_sdata8 };
	size_t i, j;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		NEW_IMAGE();
		img.table_encoding = DW_EH_PE_datarel | sizes[i];
		image_fde(&img, FUNC, 64, NO_CODE);
		image_fde(&img, FUNC + 64, 64, NO_CODE);
		load();
		img.at = img.hdr + 12;
		for (j = 0; j < 2; j++) {
			image_pointer(&img, img.table_encoding, -PAGE_SIZE);
			image_pointer(&img, img.table_encoding, img.entries[j].fde);
		}
		EXPECT_EQ(0, step(FUNC + 64));
	}
}

/* All but the last entry are zeros, which stand for an address below the text. */
static int walk_table_of(u32 count)
{
	struct image_entry entry;

	NEW_IMAGE(.max_fdes = count / 2 + 1, .frames_size = 1024);
	entry = img.entries[0];
	load();
	img.at = img.hdr + 8;
	image_put(&img, count, 4);
	image_put(&img, 0, 8);
	img.at = img.hdr + 12 + 8 * (count - 1);
	image_pointer(&img, img.table_encoding, entry.start);
	image_pointer(&img, img.table_encoding, entry.fde);
	return walk(ROOT);
}

TEST_F(each, limit_on_table_entries)
{
	EXPECT_EQ(EH_OUTERMOST, walk_table_of(EH_MAX_TABLE_ENTRIES));
	EXPECT_EQ(EH_LIMIT, walk_table_of(EH_MAX_TABLE_ENTRIES + 1));
}

/* The real FDE comes before or after @count empty ones with the same start. */
static int walk_past_empty(enum image_kind kind, int count, bool real_first, bool listed)
{
	NEW_IMAGE(.kind = kind);
	if (real_first)
		image_fde(&img, FUNC, 64, NO_CODE);
	while (count--)
		image_fde(&img, FUNC, 0, NO_CODE);
	if (!real_first)
		image_fde(&img, FUNC, 64, NO_CODE);
	if (!listed)
		img.nr_entries = 2;
	load();
	return walk(FUNC + 1);
}

TEST_F(each, limit_on_empty_fdes)
{
	EXPECT_EQ(EH_OUTERMOST, walk_past_empty(WITH_TABLE, EH_MAX_EMPTY_FDES, true, true));
	EXPECT_EQ(EH_LIMIT, walk_past_empty(WITH_TABLE, EH_MAX_EMPTY_FDES + 1, true, true));
	/* lld lists only the first. */
	EXPECT_EQ(EH_OUTERMOST, walk_past_empty(WITH_TABLE, EH_MAX_EMPTY_FDES + 1, false, false));
	EXPECT_EQ(EH_OUTERMOST, walk_past_empty(WITHOUT_HEADER, EH_MAX_EMPTY_FDES + 1, true, true));
}

/* As from lld, for the cold parts of two functions that are far apart. */
TEST_F(each, the_real_fde_may_be_far_from_the_empty_one)
{
	unsigned int i;

	NEW_IMAGE(.max_fdes = 1000, .text_size = 8192);
	image_fde(&img, FUNC, 0, NO_CODE);
	for (i = 0; i < 900; i++)
		image_fde(&img, FUNC + 128 + 4 * i, 4, NO_CODE);
	image_fde(&img, FUNC, 64, NO_CODE);
	img.nr_entries--;
	load();
	EXPECT_TRUE(reaches_root(FUNC + 1));
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC + 64));
}

TEST_F(each, wide_entries_may_lie_across_mappings)
{
	unsigned int i, count = PAGE_SIZE / 16 + 8;

	NEW_IMAGE(.max_fdes = count + 1, .text_size = FUNC + 4 * count);
	img.table_encoding = DW_EH_PE_datarel | DW_EH_PE_sdata8;
	for (i = 0; i < count; i++)
		image_fde(&img, FUNC + 4 * i, 2, NO_CODE);
	load();
	space_split(img.hdr + PAGE_SIZE);
	for (i = 0; i < count; i++)
		ASSERT_TRUE(reaches_root(FUNC + 4 * i));
}

TEST_F(each, the_index_needs_no_terminator)
{
	NEW_IMAGE(.kind = WITHOUT_HEADER);
	image_fde_begin(&img, FUNC, 64);
	img.at = img.text;
	image_fde_end(&img);
	load();
	EXPECT_TRUE(reaches_root(FUNC));
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC + 64));
}

/* The C runtime's files give this to a library that is built with no tables. */
TEST_F(each, a_terminator_alone_is_no_table)
{
	NEW_IMAGE(.kind = WITHOUT_HEADER, .text_first = true);
	img.at = img.frames;
	memset(image_byte(&img, img.frames), 0, 4);
	load();
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(EH_NO_TABLE, walk_with(CACHED, FUNC));
}

TEST_F(each, the_index_goes_past_a_bad_fde)
{
	NEW_IMAGE(.kind = WITHOUT_TABLE);
	*image_byte(&img, image_fde(&img, FUNC, 64, NO_CODE) + 4) = 1;
	image_fde(&img, FUNC + 64, 64, NO_CODE);
	load();
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC));
	EXPECT_TRUE(reaches_root(FUNC + 64));
}

/* Found by the fuzzer: the walk that built the index took another FDE than later ones. */
TEST_F(each, overlapping_fdes_give_one_answer)
{
	NEW_IMAGE(.kind = WITHOUT_TABLE);
	image_fde(&img, FUNC + 8, 56, CODE(DW_CFA_val_offset, 3, 1));
	image_fde(&img, FUNC, 64, CODE(DW_CFA_def_cfa_register, 100));
	load();
	EXPECT_TRUE(reaches_root(FUNC + 8));
}

TEST_F(each, the_worker_indexes_a_file_for_every_later_walk)
{
	load_records(WITHOUT_HEADER, 3000);
	EXPECT_EQ(EH_OVER_BUDGET, walk_at_event(CACHED, last_of(3000)));
	for (unsigned int i = 3; i < 3000; i += 100) {
		space_rename();
		EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, last_of(i)));
		EXPECT_EQ(2, chain.count);
	}
}

/* A uprobe or a breakpoint gives the process its own copy of a page. */
TEST_F(each, the_index_serves_a_process_with_uprobes_or_a_debugger)
{
	for (int probed = 0; probed < 2; probed++) {
		load_records(WITHOUT_HEADER, 3000);
		space_find(img.text)->map.flags |= EH_MAP_EDITED | probed * EH_MAP_PROBED;
		walk_with(CACHED, FUNC);
		EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, last_of(3000)));
		/* It also tells that no FDE covers an address. */
		EXPECT_EQ(EH_NO_TABLE, walk_at_event(CACHED, last_of(3000) + 2));
	}
}

TEST_F(each, a_walk_with_no_cache_reads_each_fde_once)
{
	const unsigned int depth = 20, records = 5000;

	NEW_IMAGE(.kind = WITHOUT_HEADER, .max_fdes = records, .text_size = FUNC + 4 * records);
	for (unsigned int i = 0; i < records - 2; i++)
		image_fde(&img, FUNC + 4 * i, 4,
			  CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	load();
	for (unsigned int i = 0; i < depth; i++)
		poke(SP + i * word, img.text + last_of(records - i) + 4);
	poke(SP + depth * word, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk_with(UNCACHED, FUNC));
	EXPECT_EQ(depth + 2, chain.count);

	task.failing_allocations = U64_MAX;
	EXPECT_EQ(EH_OVER_BUDGET, walk_with(UNCACHED, FUNC));
}

TEST_F(each, any_allocation_may_fail)
{
	for (unsigned int failing = 1; failing < 64; failing++) {
		load_records(WITHOUT_HEADER, 3000);
		task.failing_allocations = failing;
		for (int i = 0; i < 8; i++)
			ASSERT_EQ(EH_OUTERMOST, walk_with(CACHED, last_of(3000)));
		walk_at_event(CACHED, last_of(1000));
		EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, last_of(2000)));
	}
}

TEST_F(each, the_index_does_not_outlive_its_tables)
{
	int i;

	load();
	for (i = 0; i < 2; i++) {
		NEW_IMAGE(.kind = WITHOUT_TABLE);
		image_fde(&img, FUNC + 64 * i, 64, NO_CODE);
		reload(0);
		EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC + 64 * i));
	}
}

TEST(limit_on_the_index_of_a_file)
{
	/* The CIE takes no entry. */
	const unsigned int most = EH_MAX_FILE_INDEX + 1;

	process_begin(&eh_abi_x86_64);
	load_records(WITHOUT_HEADER, most + 1);
	EXPECT_EQ(EH_OUTERMOST, walk_patiently(last_of(most)));
	EXPECT_EQ(EH_LIMIT, walk_patiently(last_of(most + 1)));
	process_end();
}

TEST_HARNESS_MAIN
