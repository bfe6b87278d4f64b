// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to its headers, and what may be read on the way.
 */
#include <elf.h>

#include "unit.h"

static void load_shaped(struct image spec)
{
	new_image(spec);
	image_fde(&img, FUNC, 64, NO_CODE);
	load();
}

/* A cached file is read by its own headers, so only another shows what the process has mapped. */
static void never_cache(void)
{
	space_find(img.text)->map.flags &= ~EH_MAP_WATCHABLE;
}

static int walk_shaped(struct image spec)
{
	load_shaped(spec);
	return walk(FUNC);
}

/* The first page at @addr takes @count faults to be present. */
static void page_out(u64 addr, u8 count)
{
	static u8 needed[STACK_SIZE / PAGE_SIZE];
	struct area *area = space_find(addr);

	memset(needed, 0, sizeof(needed));
	needed[(addr - area->map.start) / PAGE_SIZE] = count;
	area->faults_needed = needed;
}

TEST_F(each, limit_on_program_headers)
{
	EXPECT_EQ(EH_OUTERMOST, walk_shaped((struct image){ .phnum = EH_MAX_PHDRS }));
	EXPECT_EQ(EH_LIMIT, walk_shaped((struct image){ .phnum = EH_MAX_PHDRS + 1 }));
}

TEST_F(each, limit_on_sections)
{
	struct image spec = { .kind = WITHOUT_HEADER, .shnum = EH_MAX_SECTIONS };

	EXPECT_EQ(EH_OUTERMOST, walk_shaped(spec));
	spec.shnum++;
	EXPECT_EQ(EH_LIMIT, walk_shaped(spec));
	/* With a header they are never read. */
	spec.kind = WITH_TABLE;
	EXPECT_EQ(EH_OUTERMOST, walk_shaped(spec));
}

enum origin { FROM_FILE, FROM_ARCHIVE, COPIED };

/* The text's mapping has the header as its @nth neighbour below. */
static int walk_with_header_at(unsigned int nth, enum origin origin)
{
	unsigned int i;

	load_shaped((struct image){ .frames_size = nth * PAGE_SIZE });
	for (i = 1; i < nth - 1; i++)
		space_split(img.hdr + i * PAGE_SIZE);
	for (i = 0; i < space.count && origin == FROM_ARCHIVE; i++)
		space.areas[i].map.offset += 16 * PAGE_SIZE;
	if (origin == COPIED) {
		space_find(img.base)->map.flags |= EH_MAP_PROGRAM;
		map_pages(img.text, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	}
	return walk(FUNC);
}

TEST_F(each, any_number_of_mappings_may_follow_the_header)
{
	EXPECT_EQ(EH_OUTERMOST, walk_with_header_at(3 * EH_MAX_NEIGHBOURS, FROM_FILE));
}

TEST_F(each, limit_on_neighbours)
{
	EXPECT_EQ(EH_OUTERMOST, walk_with_header_at(EH_MAX_NEIGHBOURS, FROM_ARCHIVE));
	EXPECT_EQ(EH_NO_TABLE, walk_with_header_at(EH_MAX_NEIGHBOURS + 1, FROM_ARCHIVE));
}

TEST_F(each, limit_on_neighbours_of_anonymous_code)
{
	EXPECT_EQ(EH_OUTERMOST, walk_with_header_at(EH_MAX_NEAR_NEIGHBOURS, COPIED));
	EXPECT_EQ(EH_NO_TABLE, walk_with_header_at(EH_MAX_NEAR_NEIGHBOURS + 1, COPIED));
}

/* The program headers are moved to the end of the file, which is then unmapped. */
TEST_F(each, program_headers_need_not_be_mapped)
{
	size_t field = word == 8 ? offsetof(Elf64_Ehdr, e_phoff) : offsetof(Elf32_Ehdr, e_phoff);
	u64 phoff;

	load_shaped((struct image){ .text_size = 2 * PAGE_SIZE });
	phoff = img.text + PAGE_SIZE - img.base;
	memcpy(img.file + phoff, img.file + get_le(img.file + field, word), 256);
	poke(img.base + field, phoff);
	space_unmap(img.base + phoff, img.base + phoff + PAGE_SIZE);
	EXPECT_TRUE(reaches_root(FUNC));
}

/* A JIT maps one file in many pieces: shared, or from its start with no ELF header there. */
TEST_F(each, a_jit_costs_few_lookups)
{
	const u64 start = 0x10000000, pages = 2 * EH_MAX_NEIGHBOURS;
	u64 shared, i;

	for (shared = 0; shared < 2; shared++) {
		load_function(NO_CODE);
		map_pages(start, pages, 2, EH_MAP_READ | EH_MAP_EXEC | shared * EH_MAP_SHARED)
			->map.offset = shared * PAGE_SIZE;
		for (i = 1; i < pages; i++)
			space_split(start + i * PAGE_SIZE);
		EXPECT_EQ(EH_NO_TABLE, walk_with(UNCACHED,
						 start + (pages - 1) * PAGE_SIZE - img.text));
		EXPECT_GT(3 * EH_MAX_NEAR_NEIGHBOURS, task.work.lookups);
	}
}

TEST_F(each, a_header_for_another_abi_is_no_table)
{
	static const int fields[] = { EI_MAG1, EI_CLASS, EI_DATA, offsetof(Elf64_Ehdr, e_machine) };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(fields); i++) {
		load_function(NO_CODE);
		img.file[fields[i]] ^= 3;
		EXPECT_EQ(EH_NO_TABLE, walk(FUNC));
	}
}

TEST_F(each, the_header_must_be_of_the_same_file)
{
	load_function(NO_CODE);
	never_cache();
	space_find(img.base)->map.file = 2;
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC));
}

TEST_F(each, tables_may_not_lead_into_another_file)
{
	NEW_IMAGE(.frames_size = 2 * PAGE_SIZE);
	img.at = img.hdr + PAGE_SIZE;
	image_fde(&img, FUNC, 64, NO_CODE);
	load();
	never_cache();
	space_split(img.hdr + PAGE_SIZE);
	space_find(img.hdr + PAGE_SIZE)->map.file = 2;
	EXPECT_EQ(EH_BAD_TABLE, walk(FUNC));
}

TEST_F(each, a_copy_in_anonymous_memory_has_tables)
{
	load_function(NO_CODE);
	load_elf(img.file, img.size, 0, 0);
	EXPECT_TRUE(reaches_root(FUNC));
}

TEST_F(each, code_that_cannot_be_read_has_tables)
{
	load_function(NO_CODE);
	space_find(img.text)->map.flags &= ~EH_MAP_READ;
	EXPECT_TRUE(reaches_root(FUNC));
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC + 64));
}

/* space.c aborts if the read is tried. */
TEST_F(each, device_memory_is_not_read)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	space_find(SP)->map.flags &= ~EH_MAP_READ;
	EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
}

TEST_F(each, a_read_stays_inside_its_mapping)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	regs.val[abi->sp] = STACK + STACK_SIZE - word;
	poke(regs.val[abi->sp], ROOT_RA);
	EXPECT_TRUE(reaches_root(FUNC));
	regs.val[abi->sp]++;
	EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
	regs.val[abi->sp] = STACK - 1;
	EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
}

TEST_F(each, a_stack_in_a_file_is_not_faulted_in)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	map_pages(SP, 1, 1, EH_MAP_READ);
	poke(SP, ROOT_RA);
	EXPECT_TRUE(reaches_root(FUNC));
	page_out(SP, 1);
	EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
}

TEST_F(each, limit_on_fault_tries)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	page_out(SP, EH_MAX_FAULT_TRIES);
	EXPECT_EQ(EH_OUTERMOST, walk_with(UNCACHED, FUNC));
	page_out(SP, EH_MAX_FAULT_TRIES + 1);
	EXPECT_EQ(EH_UNREADABLE, walk_with(UNCACHED, FUNC));
	EXPECT_EQ(EH_MAX_FAULT_TRIES, task.work.faults);
}

TEST_F(each, pages_that_were_missing_are_tried_again)
{
	int page;

	for (page = 0; page < 3; page++) {
		load_function(NO_CODE);
		page_out(img.base + page * PAGE_SIZE, NEVER_PRESENT);
		/* The third page is the code, which the tables can do without. */
		EXPECT_EQ(page < 2 ? EH_UNREADABLE : EH_OUTERMOST, walk_with(CACHED, FUNC));
		page_out(img.base + page * PAGE_SIZE, 1);
		EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC));
	}
}

TEST_F(each, a_file_that_could_not_be_read_is_tried_again)
{
	load_shaped((struct image){ .kind = WITHOUT_HEADER });
	space.file_error = -EFAULT;
	EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
	space.file_error = 0;
	EXPECT_TRUE(reaches_root(FUNC));
}

/* task.c aborts if such a walk faults, or sleeps when it may not. */
TEST_F(each, a_walk_that_may_not_fault_reads_the_page_cache)
{
	enum image_kind kind;
	enum eh_mode mode;

	for (mode = EH_MAY_SLEEP; mode <= EH_MAY_NOT_SLEEP; mode++) {
		for (kind = WITH_TABLE; kind <= WITHOUT_HEADER; kind++) {
			task.mode = EH_MAY_FAULT;
			load_shaped((struct image){ .kind = kind });
			page_out(img.hdr, 1);
			task.mode = mode;
			space.file_error = -EFAULT;
			EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
			space.file_error = 0;
			EXPECT_TRUE(reaches_root(FUNC));
		}
	}
	task.mode = EH_MAY_FAULT;
}

TEST_F(each, the_page_cache_does_not_stand_in_for_a_private_copy)
{
	load_function(NO_CODE);
	page_out(img.hdr, 1);
	never_cache();
	space_find(img.hdr)->map.flags |= EH_MAP_EDITED;
	task.mode = EH_MAY_SLEEP;
	EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
}

TEST_F(each, a_header_that_becomes_readable_is_found)
{
	load_function(NO_CODE);
	never_cache();
	space_find(img.base)->map.flags &= ~EH_MAP_READ;
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC));
	space_find(img.base)->map.flags |= EH_MAP_READ;
	space_changed();
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC));
}

TEST_HARNESS_MAIN
