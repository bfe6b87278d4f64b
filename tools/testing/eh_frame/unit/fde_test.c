// SPDX-License-Identifier: GPL-2.0
/*
 * CIEs, FDEs and pointer encodings. compare_forms.c has more, judged by libdw.
 */
#include "unit.h"

static int walk_cie(struct cie cie)
{
	load_function_of(cie, NO_CODE);
	return walk(FUNC);
}

/* Is the function found at its first and last byte, and nowhere else? */
static bool is_placed(void)
{
	return walk(FUNC - 1) == EH_NO_TABLE && reaches_root(FUNC) && reaches_root(FUNC + 63) &&
	       walk(FUNC + 64) == EH_NO_TABLE;
}

TEST_F(each, every_pointer_encoding)
{
	struct cie cie = cie_default(abi);
	int encoding;

	for (encoding = 0; encoding <= U8_MAX; encoding++) {
		int format = encoding & 7, base = encoding & 0x70;
		bool valid = format <= DW_EH_PE_udata8 && base <= DW_EH_PE_aligned;

		NEW_IMAGE(.base = 0x1000);
		/* The search table implies this base. A signed number can reach back from it. */
		if (!(encoding & DW_EH_PE_indirect))
			img.data_base = encoding & DW_EH_PE_signed ? 0x7000 : 0x1234;
		cie.encoding = valid ? encoding : DW_EH_PE_absptr;
		image_cie(&img, cie);
		*image_byte(&img, img.at - cie.insns.size - 1) = encoding;
		image_fde(&img, FUNC, 64, NO_CODE);
		load();

		ASSERT_TRUE(valid ? is_placed() : walk(FUNC) == EH_BAD_TABLE)
			TH_LOG("encoding %#x", encoding);
	}
}

/* As libgcc reads them. */
TEST_F(each, cie_versions)
{
	struct cie cie = cie_default(abi);

	for (cie.version = 0; cie.version < 6; cie.version++)
		EXPECT_EQ(EH_OUTERMOST, walk_cie(cie));

	cie.version = 4;
	cie.segment_size = 1;
	EXPECT_EQ(EH_BAD_TABLE, walk_cie(cie));
	cie.segment_size = 0;
	cie.address_size = 12 - word;
	EXPECT_EQ(EH_BAD_TABLE, walk_cie(cie));
}

/* The Linux Standard Base says so, unlike DWARF for .debug_frame. */
TEST_F(each, an_id_has_four_bytes_even_after_a_long_length)
{
	struct cie cie = cie_default(abi);

	cie.wide = true;
	EXPECT_EQ(EH_OUTERMOST, walk_cie(cie));
	cie.wide_id = true;
	EXPECT_NE(EH_OUTERMOST, walk_cie(cie));
}

TEST_F(each, augmentations)
{
	static const char *const good[] = { "zRB", "zBGR", "zPLR", "zRX", "zRXP", "zRBGBGBGB" };
	static const char *const bad[] = { "R", "eh", "zXR", "zRBGBGBGBG" };
	struct cie cie = cie_default(abi);
	size_t i;

	for (i = 0; i < ARRAY_SIZE(good); i++) {
		cie.augmentation = good[i];
		EXPECT_EQ(EH_OUTERMOST, walk_cie(cie));
	}
	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		cie.augmentation = bad[i];
		EXPECT_EQ(EH_BAD_TABLE, walk_cie(cie));
	}
}

TEST_F(each, the_personality_is_stepped_over)
{
	static const u8 encodings[] = {
		DW_EH_PE_omit, DW_EH_PE_uleb128, DW_EH_PE_sleb128, DW_EH_PE_aligned,
		DW_EH_PE_indirect | DW_EH_PE_udata2,
	};
	struct cie cie = cie_default(abi);
	size_t i;

	cie.augmentation = "zPR";
	for (i = 0; i < ARRAY_SIZE(encodings); i++) {
		cie.personality_encoding = encodings[i];
		EXPECT_EQ(EH_OUTERMOST, walk_cie(cie));
	}
}

TEST_F(each, the_return_column_comes_from_the_cie)
{
	struct cie cie = cie_default(abi);

	cie.ra = 2;
	load_function_of(cie, NO_CODE);
	regs.val[2] = ROOT_RA + 1;
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(ROOT_RA + 1, chain.ips[1]);

	cie.version = 3;
	cie.ra = 256 + ra;
	EXPECT_EQ(EH_UNKNOWN_REGISTER, walk_cie(cie));
}

TEST_F(each, records_may_lie_across_blocks_and_pages)
{
	int shift;

	for (shift = 1; shift < 64; shift++) {
		NEW_IMAGE(.frames_size = 2 * PAGE_SIZE);
		img.at = img.hdr + PAGE_SIZE - shift;
		image_cie(&img, cie_default(abi));
		image_fde(&img, FUNC, 64, NO_CODE);
		load();
		space_split(img.hdr + PAGE_SIZE);
		EXPECT_TRUE(is_placed());
	}
}

TEST_F(each, a_bad_fde_spoils_no_other)
{
	/* Its length, then the distance to its CIE. */
	static const u32 heads[][2] = { { 0, 0 }, { 6, 0 }, { 13, 0 }, { 13, 4 }, { 13, U32_MAX } };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(heads); i++) {
		u64 bad;

		NEW_IMAGE();
		bad = image_fde(&img, FUNC, 64, NO_CODE);
		image_fde(&img, FUNC + 64, 64, NO_CODE);
		memcpy(image_byte(&img, bad), heads[i], heads[i][0] == 6 ? 4 : 8);
		load();
		EXPECT_EQ(EH_BAD_TABLE, walk(FUNC));
		EXPECT_TRUE(reaches_root(FUNC + 64));
	}
}

TEST_F(each, limit_on_cie_size)
{
	struct cie cie = cie_default(abi);

	image_cie(&img, cie);
	cie.padding = EH_MAX_CIE_SIZE - (img.at - img.record - 4);
	EXPECT_EQ(EH_OUTERMOST, walk_cie(cie));
	cie.padding++;
	EXPECT_EQ(EH_LIMIT, walk_cie(cie));
}

static int walk_fde_of(u64 size)
{
	NEW_IMAGE(.frames_size = size + 1024);
	image_fde_begin(&img, FUNC, 64);
	image_put(&img, DW_CFA_advance_loc + 1, 1);
	img.at = img.record + 4 + size;
	image_fde_end(&img);
	load();
	return walk(FUNC);
}

TEST_F(each, limit_on_fde_size)
{
	EXPECT_EQ(EH_OUTERMOST, walk_fde_of(EH_MAX_FDE_SIZE));
	EXPECT_EQ(EH_LIMIT, walk_fde_of(EH_MAX_FDE_SIZE + 1));
}

TEST_HARNESS_MAIN
