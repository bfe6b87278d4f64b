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
	EXPECT_EQ(-ENODATA, walk_shaped((struct image){ .phnum = EH_MAX_PHDRS }));
	EXPECT_EQ(-E2BIG, walk_shaped((struct image){ .phnum = EH_MAX_PHDRS + 1 }));
}

TEST_F(each, limit_on_sections)
{
	struct image spec = { .kind = WITHOUT_HEADER, .shnum = EH_MAX_SECTIONS };

	EXPECT_EQ(-ENODATA, walk_shaped(spec));
	spec.shnum++;
	EXPECT_EQ(-E2BIG, walk_shaped(spec));
	/* With a header they are never read. */
	spec.kind = WITH_TABLE;
	EXPECT_EQ(-ENODATA, walk_shaped(spec));
}

/* The text's mapping has the header as its @nth neighbour below. */
static int walk_with_header_at(unsigned int nth, bool anonymous)
{
	unsigned int i;

	load_shaped((struct image){ .frames_size = nth * PAGE_SIZE });
	for (i = 1; i < nth - 1; i++)
		space_split(img.hdr + i * PAGE_SIZE);
	if (anonymous) {
		space_find(img.base)->map.flags |= EH_MAP_PROGRAM;
		map_pages(img.text, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	}
	return walk(FUNC);
}

TEST_F(each, limit_on_neighbours)
{
	EXPECT_EQ(-ENODATA, walk_with_header_at(EH_MAX_NEIGHBOURS, false));
	EXPECT_EQ(-ENOENT, walk_with_header_at(EH_MAX_NEIGHBOURS + 1, false));
}

TEST_F(each, limit_on_neighbours_of_anonymous_code)
{
	EXPECT_EQ(-ENODATA, walk_with_header_at(EH_MAX_ANON_NEIGHBOURS, true));
	EXPECT_EQ(-ENOENT, walk_with_header_at(EH_MAX_ANON_NEIGHBOURS + 1, true));
}

/* The program headers are moved past the text, to the header's @nth neighbour above. */
static int walk_with_phdrs_at(unsigned int nth)
{
	size_t field = word == 8 ? offsetof(Elf64_Ehdr, e_phoff) : offsetof(Elf32_Ehdr, e_phoff);
	u64 phoff = nth * PAGE_SIZE;
	unsigned int i;

	load_shaped((struct image){ .text_size = nth * PAGE_SIZE });
	for (i = 3; i <= nth; i++)
		space_split(img.base + i * PAGE_SIZE);
	memcpy(img.file + phoff, img.file + get_le(img.file + field, word), 256);
	poke(img.base + field, phoff);
	return walk(FUNC);
}

TEST_F(each, limit_on_neighbours_above)
{
	EXPECT_EQ(-ENODATA, walk_with_phdrs_at(EH_MAX_NEIGHBOURS));
	EXPECT_EQ(-ENOENT, walk_with_phdrs_at(EH_MAX_NEIGHBOURS + 1));
}

TEST_F(each, a_header_for_another_abi_is_no_table)
{
	static const int fields[] = { EI_MAG1, EI_CLASS, EI_DATA, offsetof(Elf64_Ehdr, e_machine) };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(fields); i++) {
		load_function(NO_CODE);
		img.file[fields[i]] ^= 3;
		EXPECT_EQ(-ENOENT, walk(FUNC));
	}
}

TEST_F(each, the_header_must_be_of_the_same_file)
{
	load_function(NO_CODE);
	space_find(img.base)->map.file = space_file(2);
	EXPECT_EQ(-ENOENT, walk(FUNC));
}

TEST_F(each, tables_may_not_lead_into_another_file)
{
	NEW_IMAGE(.frames_size = 2 * PAGE_SIZE);
	img.at = img.hdr + PAGE_SIZE;
	image_fde(&img, FUNC, 64, NO_CODE);
	load();
	space_split(img.hdr + PAGE_SIZE);
	space_find(img.hdr + PAGE_SIZE)->map.file = space_file(2);
	EXPECT_EQ(-EINVAL, walk(FUNC));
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
	EXPECT_EQ(-ENOENT, walk(FUNC + 64));
}

/* space.c aborts if the read is tried. */
TEST_F(each, device_memory_is_not_read)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	space_find(SP)->map.flags &= ~EH_MAP_READ;
	EXPECT_EQ(-EFAULT, walk(FUNC));
}

TEST_F(each, a_read_stays_inside_its_mapping)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	regs.val[abi->sp] = STACK + STACK_SIZE - word;
	poke(regs.val[abi->sp], ROOT_RA);
	EXPECT_TRUE(reaches_root(FUNC));
	regs.val[abi->sp]++;
	EXPECT_EQ(-EFAULT, walk(FUNC));
	regs.val[abi->sp] = STACK - 1;
	EXPECT_EQ(-EFAULT, walk(FUNC));
}

TEST_F(each, a_stack_in_a_file_is_not_faulted_in)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	map_pages(SP, 1, 1, EH_MAP_READ);
	poke(SP, ROOT_RA);
	EXPECT_TRUE(reaches_root(FUNC));
	page_out(SP, 1);
	EXPECT_EQ(-EFAULT, walk(FUNC));
}

TEST_F(each, limit_on_fault_tries)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	page_out(SP, EH_MAX_FAULT_TRIES);
	EXPECT_EQ(-ENODATA, walk_with(NULL, FUNC));
	page_out(SP, EH_MAX_FAULT_TRIES + 1);
	EXPECT_EQ(-EFAULT, walk_with(NULL, FUNC));
	EXPECT_EQ(EH_MAX_FAULT_TRIES, task.work.faults);
}

TEST_F(each, pages_that_were_missing_are_tried_again)
{
	int page;

	for (page = 0; page < 3; page++) {
		load_function(NO_CODE);
		page_out(img.base + page * PAGE_SIZE, NEVER_PRESENT);
		EXPECT_NE(-ENODATA, walk_with(cache, FUNC));
		page_out(img.base + page * PAGE_SIZE, 1);
		EXPECT_EQ(-ENODATA, walk_with(cache, FUNC));
	}
}

TEST_F(each, a_file_that_could_not_be_read_is_tried_again)
{
	load_shaped((struct image){ .kind = WITHOUT_HEADER });
	space.file_error = -EFAULT;
	EXPECT_EQ(-ENOENT, walk(FUNC));
	space.file_error = 0;
	EXPECT_TRUE(reaches_root(FUNC));
}

TEST_F(each, a_header_that_becomes_readable_is_found)
{
	load_function(NO_CODE);
	space_find(img.base)->map.flags &= ~EH_MAP_READ;
	EXPECT_EQ(-ENOENT, walk(FUNC));
	space_find(img.base)->map.flags |= EH_MAP_READ;
	space_changed();
	EXPECT_EQ(-ENODATA, walk_with(cache, FUNC));
}

TEST_HARNESS_MAIN
