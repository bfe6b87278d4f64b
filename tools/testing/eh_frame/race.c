// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads of one process walk their stacks through the cache, and each acts as the
 * worker, while a third party replaces objects and the shrinker takes the files away.
 * Half of the objects are cached files. ThreadSanitizer judges the locking, and
 * the stacks show whether a reader that takes no lock ever got half of a write.
 *
 * Nothing here may order the threads, or it would hide races from the sanitizer.
 * So they share only relaxed atomics. Each has its own copy of the address space,
 * which it brings up to date before each use, by replaying the changes so far.
 */
#include <dwarf.h>
#include <kselftest.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "../selftests/eh_frame/lib/seed.h"
#include "cache/cache.h"
#include "image.h"
#include "load.h"
#include "space.h"
#include "task.h"

/* There are more mappings than a view holds, and enough rows to make tables grow. */
#define OBJECTS		144
#define PATHS		128
#define DEPTH		16
#define STACKS		8

/* Most frames are in the first few objects, and only those are ever replaced. */
#define HOT_OBJECTS	6
/* Object 0 has no search table. */
#define FUNCTIONS	400
#define FUNCTION_SIZE	32
#define OBJECT_STRIDE	0x100000
#define STACK_BASE	0x70000000
#define STACK_STRIDE	0x100000

#define WALKS		6000

/* Above the numbers of the changes that set up the address space. */
#define SETUP_SEQ	0x100000

#define load(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define store(x, val)	__atomic_store_n(&(x), val, __ATOMIC_RELAXED)

struct walker {
	unsigned int id;
	unsigned int random;
	/* The inode number of each object in this thread's copy, and how old that copy is. */
	u32 inodes[OBJECTS];
	u32 seq;
	/* The object that a change which is still under way has replaced, or OBJECTS. */
	unsigned int unsettled;
	u64 stack[PAGE_SIZE / 8];
	unsigned long judged, wrong, hits, misses, fast, switches, reclaimed;
	unsigned int allocations;
};

static const struct eh_abi *const abi = &eh_abi_x86_64;
/* With and without a search table, each in two builds that differ in every frame's size. */
static struct image images[2][2];
static unsigned int seed;
static bool take_turns;

/* It is odd while a change is under way, as the kernel's is. */
static u32 mm_seq;
static u32 turn, finished, last_path;

static __thread struct walker *self;

/* What both threads must agree on is a function of the seed. */
static u32 pick(u32 a, u32 b, u32 below)
{
	u64 x = ((u64)a << 32 | b) ^ seed * 0x9e3779b97f4a7c15ULL;

	for (int i = 0; i < 2; i++)
		x = (x ^ x >> 31) * 0xd6e8feb86659fd93ULL;
	return (x >> 32) % below;
}

static bool one_in(unsigned int n)
{
	return !(rand_r(&self->random) % n);
}

static unsigned int frame_words(unsigned int function, unsigned int build)
{
	return 2 + 2 * (function % 7) + build;
}

static void write_image(struct image *img, enum image_kind kind, unsigned int build)
{
	*img = (struct image){
		.abi = image_abi_of(abi), .kind = kind, .max_fdes = FUNCTIONS,
		.text_size = FUNCTIONS * FUNCTION_SIZE,
	};
	image_begin(img);
	image_fde(img, 0, FUNCTION_SIZE, CODE(DW_CFA_undefined, img->abi->ra));
	for (unsigned int i = 1; i < FUNCTIONS; i++)
		image_fde(img, i * FUNCTION_SIZE, FUNCTION_SIZE,
			  CODE(DW_CFA_def_cfa_offset, 8 * frame_words(i, build)));
	image_end(img);
}

static const struct image *image_of(unsigned int object)
{
	return &images[!object][pick(self->inodes[object], U32_MAX, 2)];
}

static void map_object(unsigned int object, u32 inode)
{
	u64 text;

	self->inodes[object] = inode;
	text = object * OBJECT_STRIDE + image_of(object)->text;
	load_elf(image_of(object)->file, image_of(object)->size, inode, object * OBJECT_STRIDE);
	if (object % 2)
		space_find(text)->map.flags &= ~EH_MAP_WATCHABLE;
}

/* Half of the changes replace an object with a new file. The rest touch no object. */
static void catch_up(void)
{
	u32 seq = load(mm_seq);

	/* Both threads' copies must number their changes alike. */
	while (self->seq != seq) {
		unsigned int object = pick(++self->seq, U32_MAX - 1, 2 * HOT_OBJECTS);

		if (self->seq % 2 && object < HOT_OBJECTS) {
			self->unsettled = object;
			map_object(object, OBJECTS + self->seq);
		} else {
			self->unsettled = OBJECTS;
		}
	}
	space.seq = SETUP_SEQ + (seq & ~1);
	space.changing = seq % 2;
}

/* The third party has no thread, so that the seed alone says when it acts. */
static void maybe_change_mappings(void)
{
	u32 seq = load(mm_seq);

	if (one_in(seq % 2 ? 200 : 20000))
		try_cmpxchg(&mm_seq, &seq, seq + 1);
}

static void wait_for_turn(void)
{
	while (take_turns && load(turn) != self->id)
		syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !self->id, NULL);
}

static void end_turn(void)
{
	store(turn, !self->id);
	syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
}

static void preempt(enum preemption where)
{
	/* The windows that matter are a few instructions wide, so they get the most switches. */
	static const unsigned int odds[] = {
		[AT_MEMORY] = 4000, [AT_READ] = 400, [AT_WRITE] = 100, [AT_HELD_LOCK] = 1,
	};

	maybe_change_mappings();
	if (take_turns && !load(finished) && one_in(odds[where])) {
		self->switches++;
		end_turn();
		wait_for_turn();
	} else if (where == AT_HELD_LOCK) {
		sched_yield();
	}
	if (where == AT_MEMORY)
		catch_up();
}

static unsigned int object_at(u32 path, unsigned int depth)
{
	/* One frame at most needs the index, so that building it fits in the budget. */
	if (depth == path % (2 * DEPTH))
		return 0;
	return 1 + pick(path, depth, pick(path, DEPTH + depth, 4) ? HOT_OBJECTS - 1 : OBJECTS - 1);
}

/* Lay out the frames of @path, as its objects are now, and note their addresses. */
static void write_stack(u32 path, unsigned long *ips)
{
	unsigned int words = 0;

	memset(self->stack, 0, sizeof(self->stack));
	for (unsigned int depth = 0; depth < DEPTH; depth++) {
		unsigned int object = object_at(path, depth), function = 0;
		const struct image *img = image_of(object);

		if (depth < DEPTH - 1)
			function = 1 + pick(path, 2 * DEPTH + depth, FUNCTIONS - 1);
		ips[depth] = object * OBJECT_STRIDE + img->text + function * FUNCTION_SIZE +
			     (depth ? 8 : rand_r(&self->random) % FUNCTION_SIZE);
		if (depth)
			self->stack[words - 1] = ips[depth];
		words += frame_words(function, img - images[!object]);
	}
}

static void walk_once(void)
{
	/* Following the other thread makes one read the entry that the other writes. */
	u32 path = one_in(3) ? load(last_path) : rand_r(&self->random) % PATHS;
	unsigned int stack = rand_r(&self->random) % (STACKS / 2) * 2 + self->id;
	struct eh_regs regs = { .known = BIT_ULL(abi->sp), .code_mask = abi->word_mask };
	unsigned long ips[DEPTH];
	u32 inodes[OBJECTS];
	unsigned int unsettled;
	struct chain chain;

	if (one_in(300))
		self->reclaimed += task_reclaim();
	store(last_path, path);
	catch_up();
	memcpy(inodes, self->inodes, sizeof(inodes));
	unsettled = self->unsettled;
	write_stack(path, ips);
	regs.val[abi->sp] = STACK_BASE + stack * STACK_STRIDE;
	task.no_fast_loop = one_in(4);
	task_walk(abi, CACHED, &regs, ips[0], &chain);
	self->hits += chain.hits;
	self->misses += chain.misses;
	self->fast += chain.fast;

	/* If code on the stack was unmapped, no answer is right. But it must spoil no later one. */
	catch_up();
	for (unsigned int depth = 0; depth < DEPTH; depth++) {
		unsigned int object = object_at(path, depth);

		if (inodes[object] != self->inodes[object] || object == unsettled)
			return;
	}

	self->judged++;
	if (chain.end == EH_OUTERMOST && chain.count == DEPTH &&
	    !memcmp(chain.ips, ips, sizeof(ips)))
		return;
	if (!self->wrong++)
		ksft_print_msg("thread %u, path %u: %u frames, and then reason %d\n", self->id,
			       path, chain.count, chain.end);
}

static void *run_walker(void *walker)
{
	self = walker;
	space_reset();
	for (unsigned int i = 0; i < OBJECTS; i++)
		map_object(i, 1 + i);
	for (u64 i = 0, at = STACK_BASE; i < STACKS; i++, at += STACK_STRIDE)
		space_map(&(struct area){
			.map = { at, at + PAGE_SIZE, .flags = EH_MAP_READ | EH_MAP_MEMORY },
			.bytes = (u8 *)self->stack,
		});
	space.raced = true;
	task.preempt = preempt;

	wait_for_turn();
	for (int i = 0; i < WALKS; i++)
		walk_once();
	self->allocations = task.allocations;
	store(finished, true);
	end_turn();
	return NULL;
}

static void race(bool in_turns, const char *name)
{
	struct walker walkers[2];
	pthread_t threads[2];
	bool passed = true;

	take_turns = in_turns;
	mm_seq = 0;
	turn = 0;
	finished = false;
	for (unsigned int i = 0; i < 2; i++) {
		walkers[i] = (struct walker){ .id = i, .random = random(), .unsettled = OBJECTS };
		if (pthread_create(&threads[i], NULL, run_walker, &walkers[i]))
			ksft_exit_fail_msg("cannot start a thread\n");
	}

	for (unsigned int i = 0; i < 2; i++) {
		const struct walker *w = &walkers[i];

		pthread_join(threads[i], NULL);
		ksft_print_msg("thread %u: %lu walks judged, %lu wrong, %lu switches\n", i,
			       w->judged, w->wrong, w->switches);
		ksft_print_msg("%lu hits (%lu fast), %lu misses\n", w->hits, w->fast, w->misses);
		passed &= !w->wrong && w->judged > WALKS / 2;
		passed &= w->fast > WALKS && w->misses > WALKS && w->reclaimed;
		task.allocations += w->allocations;
	}
	task_reclaim();
	ksft_print_msg("%u changes to the address space\n", mm_seq / 2);
	ksft_test_result(passed && mm_seq && !task.allocations, "%s\n", name);
}

/* A report then ends the program before it can call its test passed. */
const char *__tsan_default_options(void)
{
	return "halt_on_error=1";
}

int main(void)
{
	ksft_print_header();
	ksft_set_plan(2);
	seed = seed_random();
	for (unsigned int build = 0; build < 2; build++) {
		write_image(&images[0][build], WITH_TABLE, build);
		write_image(&images[1][build], WITHOUT_HEADER, build);
	}

	race(true, "threads that switch where the seed says");
	race(false, "threads that run at once");
	ksft_finished();
}
