// SPDX-License-Identifier: GPL-2.0
#include <linux/elf.h>

#include "process.h"
#include "walk/walk.h"

const struct eh_abi *abi;
unsigned int word, ra, pushed;
struct image img;
struct eh_regs regs;
struct chain chain;

static struct eh_walk *stepped;
static u8 pages_pool[2048 * PAGE_SIZE];
static size_t pages_used;

void process_begin(const struct eh_abi *process_abi)
{
	abi = process_abi;
	word = abi->word_size;
	ra = cie_default(abi).ra;
	pushed = eh_pushed_by_call(abi);
	NEW_IMAGE();
}

void process_end(void)
{
	task_reclaim();
	assert(!task.allocations && !eh_cache.bytes && !eh_cache.files);
}

void new_image(struct image spec)
{
	image_free(&img);
	img = spec;
	img.abi = image_abi_of(abi);
	image_begin(&img);
	image_fde(&img, ROOT, 16, CODE(DW_CFA_undefined, ra));
}

struct area *map_pages(u64 start, unsigned int pages, u64 ino, u32 flags)
{
	struct area area = {
		.map = { start, start + pages * PAGE_SIZE, .file = ino },
		.bytes = pages_pool + pages_used,
	};

	area.map.flags = flags | (ino ? 0 : ANONYMOUS);
	pages_used += pages * PAGE_SIZE;
	assert(pages_used <= sizeof(pages_pool));
	memset(area.bytes, 0, pages * PAGE_SIZE);
	return space_map(&area);
}

void poke_bytes(u64 addr, struct code code)
{
	size_t i;

	for (i = 0; i < code.size; i++) {
		struct area *area = space_find(addr + i);

		area->bytes[addr + i - area->map.start] = code.bytes[i];
	}
}

void poke(u64 addr, u64 val)
{
	poke_bytes(addr, (struct code){ (u8 *)&val, word });
}

void poke_record(u64 addr, u64 fp, u64 return_address)
{
	poke(addr, fp);
	poke(addr + word, return_address);
}

void poke_entry(u64 offset)
{
	poke(img.base + offsetof(Elf64_Ehdr, e_entry), img.text + offset);
}

/* jal ra */
static u32 riscv_call(u32 distance)
{
	return 0xef | (distance & 0xff000) | (distance & 0x800) << 9 | (distance & 0x7fe) << 20 |
	       (distance & 0x100000) << 11;
}

u64 poke_call_to(u64 addr, u64 target)
{
	u32 bits = target - addr;

	if (abi == &eh_abi_arm64)
		bits = 0x94000000 | ((bits + 4) / 4 & 0x03ffffff);
	else if (abi == &eh_abi_riscv64)
		bits = riscv_call(bits + 4);
	else
		poke_bytes(addr - 5, CODE(0xe8));
	poke_bytes(addr - 4, (struct code){ (u8 *)&bits, sizeof(bits) });
	return addr;
}

/* The decoders take a call with no distance to be one that can lead anywhere. */
u64 poke_call(u64 addr)
{
	return poke_call_to(addr, pushed ? addr : addr - 4);
}

void reload(u64 ino)
{
	image_end(&img);
	task_write_file(ino);
	load_elf(img.file, img.size, ino, 0);
}

void load(void)
{
	u8 *stack;
	u64 i;

	process_end();
	space_reset();
	space.tagged = abi == &eh_abi_arm64;
	pages_used = 0;
	reload(1);

	stack = map_pages(STACK, STACK_SIZE / PAGE_SIZE, 0, EH_MAP_READ)->bytes;
	for (i = 0; i < STACK_SIZE; i += word)
		memcpy(stack + i, &(u64){ WORD_AT(STACK + i) }, word);
	poke(SP, ROOT_RA);

	regs = (struct eh_regs){
		.known = (BIT_ULL(abi->nr_regs) - 1) & ~BIT_ULL(abi->ip),
		.code_mask = space.tagged ? BIT_ULL(48) - 1 : abi->word_mask,
	};
	for (i = 0; i < EH_NR_REGS; i++)
		regs.val[i] = i == abi->lr ? ROOT_RA : IN_REG(i);
	regs.val[abi->sp] = SP;
	regs.val[abi->fp] = 0;
}

void load_function_of(struct cie cie, struct code insns)
{
	NEW_IMAGE();
	image_cie(&img, cie);
	image_fde(&img, FUNC, 64, insns);
	load();
}

void load_function(struct code insns)
{
	load_function_of(cie_default(abi), insns);
}

void load_cycle(unsigned int count, unsigned int nops, unsigned int depth)
{
	unsigned int i;

	NEW_IMAGE(.frames_size = 1024 + count * (nops + 64), .max_fdes = count + 1);
	for (i = 0; i < count; i++) {
		image_fde_begin(&img, FUNC + 16 * i, 16);
		image_code(&img, CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
		img.at += nops;
		image_fde_end(&img);
	}
	load();
	for (i = 0; i < depth; i++)
		poke(SP + i * word, img.text + FUNC + 16 * (i % count) + 8);
	poke(SP + depth * word, ROOT_RA);
}

int walk_with(enum caching caching, u64 offset)
{
	task_walk(abi, caching, &regs, img.text + offset, &chain);
	task_check_work(&chain);
	return chain.end;
}

int walk_at_event(enum caching caching, u64 offset)
{
	enum eh_mode mode = task.mode;

	task.mode = EH_IMMEDIATE;
	walk_with(caching, offset);
	task.mode = mode;
	return chain.end;
}

int walk(u64 offset)
{
	static struct chain uncached;
	int i;

	walk_with(UNCACHED, offset);
	uncached = chain;
	if (task.mode == EH_MAY_FAULT && !task.killed) {
		walk_at_event(UNCACHED, offset);
		assert(chain.lacked || chains_equal(&chain, &uncached));
	}
	for (i = 0; i < 4; i++) {
		task.no_fast_loop = i == 2;
		walk_with(CACHED, offset);
		assert(chains_equal(&chain, &uncached));
	}
	return chain.end;
}

bool reaches_root(u64 offset)
{
	return walk(offset) == EH_OUTERMOST && chain.count == 2 && chain.ips[1] == ROOT_RA;
}

static int step_by(unsigned int methods, u64 offset)
{
	unsigned long ips[2];

	task.no_fast_loop = true;
	stepped = task_prepare(abi, CACHED, &regs);
	task.no_fast_loop = false;
	stepped->methods &= methods;
	eh_walk(stepped, img.text + offset, ips, ARRAY_SIZE(ips));
	task_run_worker(stepped);
	return stepped->end == EH_FULL ? EH_OK : stepped->end;
}

int step(u64 offset)
{
	return step_by(BIT(EH_BY_EH_FRAME), offset);
}

int step_by_code(u64 offset)
{
	return step_by(BIT(EH_BY_EH_FRAME) | BIT(EH_BY_ANALYSIS), offset);
}

u64 caller_ip(void)
{
	return stepped->frame.ip;
}

u64 caller_reg(unsigned int reg)
{
	enum eh_reason reason;
	u64 val;

	eh_reader_open(&stepped->reader, task.mode);
	reason = eh_reg_get(abi, &stepped->reader, &stepped->frame.regs, reg, &val);
	eh_reader_close(&stepped->reader);
	return reason ? UNKNOWN : val;
}
