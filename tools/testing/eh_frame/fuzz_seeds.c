// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the fuzzer's first inputs to the current folder: for each ABI, small
 * valid processes with each kind of table, frame and stub.
 */
#include <dwarf.h>
#include <linux/unwind_eh_frame_stubs.h>
#include <linux/unwind_table.h>
#include <stdio.h>

#include "fuzz.h"
#include "image.h"
#include "limits.h"
#include "memory/mapping.h"

#define STACK_PAGES	4
#define STACK_PAGE	64
#define STACK		(SCENE_BASE + STACK_PAGE * PAGE_SIZE)

/* Offsets in the text. Each function calls from its 8th byte. */
enum { PLAIN = 0, FRAMED = 16, EXPR = 32, SIGNAL = 48, ROOT = 64, BARE = 80, STUB = 128 };
enum { EXTRA = 192 };

struct seed {
	struct scene scene;
	struct image img;
	u8 stack[STACK_PAGES * PAGE_SIZE];
};

static void write_functions(struct image *img)
{
	const struct eh_abi *abi = abi_of_image(img);
	u8 word = abi->word_size, sp = abi->sp, fp = abi->fp;
	struct cie cie = img->cie;

	image_fde(img, PLAIN, 16,
		  CODE(DW_CFA_advance_loc + 2, DW_CFA_def_cfa_offset, 2 * word,
		       DW_CFA_offset + cie.ra, 1, DW_CFA_offset + fp, 2, DW_CFA_remember_state,
		       DW_CFA_advance_loc1, 2, DW_CFA_restore + fp, DW_CFA_advance_loc2, 1, 0,
		       DW_CFA_restore_state));
	image_fde(img, FRAMED, 16,
		  CODE(DW_CFA_def_cfa, fp, 2 * word, DW_CFA_offset_extended, cie.ra, 1,
		       DW_CFA_offset_extended_sf, fp, 2));
	image_fde(img, FRAMED, 0, NO_CODE);
	image_fde(img, EXPR, 16,
		  CODE(DW_CFA_def_cfa_expression,
		       BLOCK(DW_OP_breg0 + sp, word, DW_OP_const1u, word, DW_OP_plus, DW_OP_dup,
			     DW_OP_deref, DW_OP_bra, 1, 0, DW_OP_nop),
		       DW_CFA_expression, cie.ra, BLOCK(DW_OP_lit0 + word, DW_OP_minus),
		       DW_CFA_val_offset, 3, 1, DW_CFA_register, 2, 1));
	image_fde(img, ROOT, 16, CODE(DW_CFA_undefined, cie.ra));

	cie.augmentation = "zPLRS";
	image_cie(img, cie);
	image_fde(img, SIGNAL, 16,
		  CODE(DW_CFA_def_cfa_offset, 2 * word, DW_CFA_offset + cie.ra, 1,
		       DW_CFA_val_expression, sp, BLOCK(DW_OP_plus_uconst, 0)));
}

/* Every frame is a frame record, so any function's rules can step it. */
static void write_stack(struct seed *seed, const int *callers, size_t count)
{
	unsigned int word = seed->img.abi->word_size;
	size_t at;

	for (at = 0; at < sizeof(seed->stack); at += 2 * word) {
		size_t frame = at / (2 * word);
		u64 fp = STACK + at + 2 * word;
		u64 ra = seed->img.text + callers[min(frame, count - 1)];

		memcpy(seed->stack + at, &fp, word);
		memcpy(seed->stack + at + word, &ra, word);
	}
}

static struct scene_area segment(const struct image *img, u64 start, u64 end, u8 flags)
{
	return (struct scene_area){
		.page = (start - SCENE_BASE) / PAGE_SIZE,
		.pages = (end - start) / PAGE_SIZE,
		.offset = (start - img->base) / PAGE_SIZE,
		.ino = 1,
		.flags = EH_MAP_READ | EH_MAP_PROGRAM | EH_MAP_WATCHABLE | flags,
	};
}

static void begin_with_room(struct seed *seed, unsigned int abi, enum image_kind kind,
			    struct cie cie, unsigned int room)
{
	static const int callers[] = {
		FRAMED + 8, EXPR + 8, BARE + 8, PLAIN + 8, SIGNAL + 8, FRAMED + 8, ROOT + 8,
	};
	struct image *img = &seed->img;
	struct scene *scene = &seed->scene;
	const struct eh_insn *call = all_abis[abi]->stubs ? all_abis[abi]->stubs->calls : NULL;
	int i;

	memset(seed, 0, sizeof(*seed));
	*img = (struct image){
		.abi = image_abi_of(all_abis[abi]), .kind = kind, .base = SCENE_BASE,
		.max_fdes = 7, .frames_size = 640 + room, SFRAME_ROOM,
	};
	image_begin(img);
	image_cie(img, cie);
	write_functions(img);
	for (i = PLAIN; call && i <= BARE; i += 16)
		memcpy(image_byte(img, img->text + i + 8 - call->size), &call->value, call->size);
	write_stack(seed, callers, ARRAY_SIZE(callers));

	scene->abi = abi;
	for (i = 0; i < EH_NR_REGS; i++)
		scene->regs[i] = i == abi_of_image(img)->lr ? img->text + PLAIN + 8 : STACK;
	scene->areas[0] = segment(img, img->base, img->hdr, 0);
	scene->areas[1] = segment(img, img->hdr, img->text, 0);
	scene->areas[2] = segment(img, img->text, img->text + img->text_size, EH_MAP_EXEC);
	scene->areas[3] = (struct scene_area){
		.page = STACK_PAGE, .pages = STACK_PAGES, .flags = EH_MAP_READ,
		.offset = round_up(img->size, PAGE_SIZE) / PAGE_SIZE,
	};
	scene->rounds[0] = (struct scene_round){ .ip = img->text + 8, .area = scene->areas[2] };
}

static void begin(struct seed *seed, unsigned int abi, enum image_kind kind, struct cie cie)
{
	begin_with_room(seed, abi, kind, cie, 0);
}

static void finish(struct seed *seed)
{
	static unsigned int number;
	struct image *img = &seed->img;
	char name[32];
	FILE *out;

	image_end(img);
	snprintf(name, sizeof(name), "%s-%u", abi_name(abi_of_image(img)), number++);
	out = fopen(name, "w");
	if (!out || !fwrite(&seed->scene, sizeof(seed->scene), 1, out) ||
	    !fwrite(img->file, img->size, 1, out) || fseek(out, -img->size % PAGE_SIZE, SEEK_CUR) ||
	    !fwrite(seed->stack, sizeof(seed->stack), 1, out) || fclose(out)) {
		perror(name);
		exit(1);
	}
	image_free(img);
}

static void write_stubs(unsigned int abi, const struct eh_insn *const *stubs, bool returned_to)
{
	for (; stubs && *stubs; stubs++) {
		const struct eh_insn *insn;
		struct seed seed;
		u64 at;

		begin(&seed, abi, WITH_TABLE, cie_default(all_abis[abi]));
		at = seed.img.text + STUB;
		for (insn = *stubs; insn->size; at += insn++->size) {
			memcpy(image_byte(&seed.img, at), &insn->value, insn->size);
			seed.scene.rounds[(insn - *stubs + 1) % SCENE_ROUNDS].ip = at;
		}
		if (returned_to)
			write_stack(&seed, (int []){ STUB, PLAIN + 8 }, 2);
		finish(&seed);
	}
}

static void write_kind(unsigned int abi, enum image_kind kind)
{
	struct cie cie = cie_default(all_abis[abi]);
	struct seed seed;
	int change;

	for (change = 0; change < NR_CHANGES; change++) {
		begin(&seed, abi, kind, cie);
		seed.scene.rounds[1] = seed.scene.rounds[0];
		seed.scene.rounds[1].change = change;
		finish(&seed);
	}

	/* Rows that cannot be shared, as the process may have written to its tables. */
	begin(&seed, abi, kind, cie);
	seed.scene.areas[1].flags |= EH_MAP_EDITED;
	finish(&seed);

	/* Text that was copied to anonymous memory, and tables that are paged out. */
	begin(&seed, abi, kind, cie);
	seed.scene.areas[2].ino = 0;
	seed.scene.areas[1].absent = U8_MAX;
	seed.scene.areas[1].faults_needed = 1;
	finish(&seed);

	/* The same, for a walk that may not fault; and then text that is not executable. */
	begin(&seed, abi, kind, cie);
	seed.scene.areas[1].absent = U8_MAX;
	seed.scene.areas[1].faults_needed = 1;
	seed.scene.mode = EH_MAY_NOT_SLEEP;
	finish(&seed);

	begin(&seed, abi, kind, cie);
	seed.scene.areas[4] = seed.scene.areas[2];
	seed.scene.areas[4].page += 16;
	seed.scene.areas[4].ino = 0;
	seed.scene.areas[4].flags = EH_MAP_READ;
	write_stack(&seed, (int []){ 16 * PAGE_SIZE + BARE + 8, FRAMED + 8, ROOT + 8 }, 3);
	finish(&seed);

	cie.version = kind == WITH_TABLE ? 4 : 3;
	cie.wide = true;
	cie.encoding = DW_EH_PE_uleb128;
	begin(&seed, abi, kind, cie);
	seed.img.table_encoding = DW_EH_PE_udata8;
	finish(&seed);
}

/* The return address comes from an expression with @op in it. If @endless, it is the same. */
static void write_expression(unsigned int abi, u8 op, unsigned int nops, bool endless)
{
	struct cie cie = cie_default(all_abis[abi]);
	struct seed seed;
	struct image *img = &seed.img;
	struct code ops = CODE(DW_OP_lit3, DW_OP_lit2, op, DW_OP_lit1, DW_OP_lit0, DW_OP_drop);

	begin(&seed, abi, WITH_TABLE, cie);
	image_cie(img, cie);
	image_fde_begin(img, EXTRA, 16);
	image_code(img, CODE(DW_CFA_def_cfa_offset, 16, DW_CFA_val_expression, cie.ra));
	image_leb(img, ops.size + nops + 3, false);
	image_code(img, ops);
	while (nops--)
		image_put(img, DW_OP_nop, 1);
	image_code(img, CODE(DW_OP_bregx, abi_of_image(img)->ip, endless ? 0 : 0x40));
	image_fde_end(img);
	seed.scene.rounds[0].ip = img->text + EXTRA + 8;
	finish(&seed);
}

/* An FDE with checkpoints, which is sampled from its end back to its start. */
static void write_long_fde(unsigned int abi)
{
	struct cie cie = cie_default(all_abis[abi]);
	struct seed seed;
	struct image *img = &seed.img;

	begin_with_room(&seed, abi, WITH_TABLE, cie, 2 * EH_CHECKPOINT_STRIDE);
	image_cie(img, cie);
	image_fde_begin(img, EXTRA, 16);
	for (int i = 0; i < SCENE_ROUNDS; i++) {
		image_code(img, CODE(DW_CFA_def_cfa_offset, 16, DW_CFA_offset + cie.ra, 1,
				     DW_CFA_advance_loc + 4 / cie.code_align,
				     DW_CFA_remember_state));
		img->at += 2 * EH_CHECKPOINT_STRIDE / SCENE_ROUNDS;
		image_put(img, DW_CFA_restore_state, 1);
		seed.scene.rounds[i].ip = img->text + EXTRA + 4 * (SCENE_ROUNDS - 1 - i);
	}
	image_fde_end(img);
	finish(&seed);
}

/* Two objects with no search table, at different addresses. */
static void write_two_objects(unsigned int abi)
{
	struct seed seed;
	int i;

	begin(&seed, abi, WITHOUT_TABLE, cie_default(all_abis[abi]));
	for (i = 0; i < 3; i++) {
		seed.scene.areas[4 + i] = seed.scene.areas[i];
		seed.scene.areas[4 + i].page += 16;
	}
	seed.scene.rounds[0].ip += 16 * PAGE_SIZE;
	finish(&seed);
}

/* The function at STUB has only SFrame, which is found by its segment or is registered. */
static void write_sframe(unsigned int abi, u8 version, bool registered)
{
	const struct sframe_function functions[] = {
		{ STUB, 16, .nr_fres = 2, .fres = CODE(0, 3, 16, 4, 7, 16, -8, -16) },
		{ STUB + 16, 16, .type = 1, .nr_fres = 1, .fres = CODE(0, 11, 0x39, 16, 2, -8, 0) },
		{ STUB + 32, 32, .info = 0x10, .block = 8, .nr_fres = 1, .fres = CODE(0, 3, 16) },
	};
	struct seed seed;

	begin(&seed, abi, WITH_TABLE, cie_default(all_abis[abi]));
	image_sframe(&seed.img, version, SFRAME_SORTED, functions, ARRAY_SIZE(functions));
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		seed.scene.rounds[i].ip = seed.img.text + functions[i].offset + 8;
	if (registered) {
		seed.scene.format = UNWIND_TABLE_SFRAME;
		seed.scene.table = seed.img.sframe;
		seed.scene.table_size = seed.img.sframe_end - seed.img.sframe;
		seed.img.sframe = 0;
	}
	finish(&seed);
}

/* The ELF header cannot be read, so only a registration leads to the records. */
static void write_registered(unsigned int abi)
{
	struct seed seed;

	begin(&seed, abi, WITH_TABLE, cie_default(all_abis[abi]));
	seed.scene.areas[0].pages = 0;
	seed.scene.format = UNWIND_TABLE_EH_FRAME;
	seed.scene.table = seed.img.frames;
	seed.scene.table_size = seed.img.at - seed.img.frames;
	finish(&seed);
}

/* Code with no tables, in a file or generated: the top frame and its callers are in it. */
static void write_code(unsigned int abi, struct code code, unsigned int returned_to)
{
	static const u8 histories[] = { 0, SCENE_LEARNS, SCENE_LEARNS | SCENE_TRUSTS,
					SCENE_LEARNS | SCENE_DESPAIRS };

	for (size_t turn = 0; turn < 2 * ARRAY_SIZE(histories); turn++) {
		struct seed seed;

		begin(&seed, abi, WITH_TABLE, cie_default(all_abis[abi]));
		memcpy(image_byte(&seed.img, seed.img.text + STUB), code.bytes, code.size);
		write_stack(&seed, (int []){ STUB + returned_to, STUB + returned_to, ROOT + 8 }, 3);
		seed.scene.analyses = 1 | histories[turn / 2];
		seed.scene.areas[2].ino = turn % 2;
		for (int i = 0; i < SCENE_ROUNDS; i++)
			seed.scene.rounds[i].ip = seed.img.text + STUB + 4 * i;
		finish(&seed);
	}
}

static void write_analysed(unsigned int abi)
{
	if (all_abis[abi]->lr == EH_REG_NONE) {
		/* ret; push %rbp; push %rbx; push %rax; je 1f; call *%rax; 1: pop %rbp; ret */
		write_code(abi, CODE(0xc3, 0x55, 0x53, 0x50, 0x74, 2, 0xff, 0xd0, 0x5d, 0xc3), 8);
		/* The same, but with a jump to itself for an end, and then with leave; jmp *%rax */
		write_code(abi, CODE(0xc3, 0x55, 0x53, 0x50, 0x74, 2, 0xff, 0xd0, 0xeb, 0xfe), 8);
		write_code(abi, CODE(0xc3, 0x55, 0x53, 0xe8, 2, 0, 0, 0, 0xc9, 0xff, 0xe0, 0xc3),
			   8);
		return;
	}
	if (all_abis[abi] == &eh_abi_riscv64) {
		/* ret; addi sp, sp, -16; sd ra, 8(sp); beqz a0, 1f; call 1f; 1: ld ra; addi; ret */
		write_code(abi, CODE(0x82, 0x80, 0x41, 0x11, 0x06, 0xe4, 0x09, 0xc5, 0x97, 0, 0, 0,
				     0xe7, 0x80, 0x80, 0, 0xa2, 0x60, 0x41, 0x01, 0x82, 0x80), 16);
		return;
	}
	/* ret; stp x29, x30, [sp, #-16]!; cbz x0, 1f; blr x0; 1: ldp x29, x30, [sp], #16; ret */
	write_code(abi, CODE(0xc0, 3, 0x5f, 0xd6, 0xfd, 0x7b, 0xbf, 0xa9, 0x40, 0, 0, 0xb4, 0, 0,
			     0x3f, 0xd6, 0xfd, 0x7b, 0xc1, 0xa8, 0xc0, 3, 0x5f, 0xd6), 16);
}

int main(void)
{
	unsigned int abi, op;

	for (op = DW_OP_addr; op <= DW_OP_lit0; op++)
		write_expression(op % ARRAY_SIZE(all_abis), op, 8, false);
	write_expression(0, DW_OP_regx, 8, false);
	write_expression(0, DW_OP_deref_size, 8, false);
	write_expression(0, DW_OP_GNU_encoded_addr, 8, false);
	/* This one runs out of budget. */
	write_expression(0, DW_OP_nop, 256, true);

	for (abi = 0; abi < ARRAY_SIZE(all_abis); abi++) {
		const struct eh_stubs *stubs = all_abis[abi]->stubs;

		write_kind(abi, WITH_TABLE);
		write_kind(abi, WITHOUT_TABLE);
		write_kind(abi, WITHOUT_HEADER);
		write_two_objects(abi);
		write_registered(abi);
		write_long_fde(abi);
		for (int i = 0; all_abis[abi]->sframe_abi && i < 4; i++)
			write_sframe(abi, 2 + i / 2, i % 2);
		if (all_abis[abi]->decoder)
			write_analysed(abi);
		if (!stubs)
			continue;
		write_stubs(abi, stubs->signal_returns, true);
		write_stubs(abi, stubs->roots, true);
		write_stubs(abi, stubs->thunks, false);
		write_stubs(abi, stubs->others, false);
	}
	return 0;
}
