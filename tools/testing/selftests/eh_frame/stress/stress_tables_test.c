// SPDX-License-Identifier: GPL-2.0
/* Tables that are corrupt, or that change or go away while they are read. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "stress.h"

#define HEADERS_SIZE (sizeof(struct elf_header) + 3 * sizeof(struct elf_segment))

static char *random_byte(const struct object *object)
{
	switch (random() % 5) {
	case 0:
		return object->base + random() % HEADERS_SIZE;
	case 1:
		return object->base + object->table + random() % object->table_size;
	default:
		/* The CIE and the first FDEs. */
		return object->base + object->records + random() % 96;
	}
}

static int make_writable(const struct object *object)
{
	return mprotect(object->base, object->code, PROT_READ | PROT_WRITE | PROT_EXEC) ?:
	       mprotect(object->base + object->records, object->size - object->records,
			PROT_READ | PROT_WRITE);
}

/* Another address is another object, so that no row of the last one is used. */
static void move_object(FIXTURE_DATA(stress) * self)
{
	self->object.base = NULL;
	object_map(&self->object);
	route_free(&self->route);
	route_through(&self->route, &self->object);
}

/* The timer's immediate walks add to both counters, also between two reads. */
static long long deferred_unchecked(void)
{
	long long immediate, all;

	do {
		immediate = counter_read("immediate_unchecked");
		all = counter_read("unchecked");
	} while (immediate != counter_read("immediate_unchecked"));
	return all - immediate;
}

/*
 * take_away() splits the very mapping that has the object's code. A walk does not wait for
 * that, so it can end before it has seen that the third address is code. It says so.
 */
static bool met_a_locked_mapping(const struct chain *chain)
{
	static long long seen;
	long long last = seen;

	if (chain->nr != FRAMES_BEFORE_OBJECT - 1)
		return false;
	seen = deferred_unchecked();
	return seen > last;
}

/* The module can look up no mapping at all while another thread changes one, and says so. */
static bool met_a_writer(void)
{
	static long long seen;
	long long last = seen;

	if (!unwinder_is_module())
		return false;
	seen = counter_read("immediate_busy");
	return seen > last;
}

static bool splits_code;

/* Takes a sample, and counts it in @spoiled if it is not whole. */
static bool sample_is_sane(FIXTURE_DATA(stress) * self, const struct maps *maps,
			   unsigned int *spoiled)
{
	unsigned int known = FRAMES_BEFORE_OBJECT;
	struct chain expected;

	if (!route_sample(&self->route, &self->marks, &self->sample))
		return false;
	route_chain(&self->route, leaf_syscall_top, &expected);
	*spoiled += !chain_equal(&self->sample.chain, &expected);
	known -= splits_code && met_a_locked_mapping(&self->sample.chain);
	if (splits_code && self->sample.chain.nr < known && met_a_writer())
		known = self->sample.chain.nr;
	return chain_is_sane(&self->sample.chain, &expected, known, maps);
}

STRESS_TEST(corrupt_tables)
{
	unsigned int spoiled = 0, total = rounds(40, 500);
	struct maps maps = {};

	ASSERT_EQ(0, maps_read(&maps, 0));
	for (unsigned int round = 0; round < total; round++) {
		/* A new ctime, for the same reason as in move_object(). */
		ASSERT_EQ(0, futimens(self->object.fd, NULL));
		object_map(&self->object);
		ASSERT_EQ(0, make_writable(&self->object));
		for (int i = random() % 6; i >= 0; i--)
			*random_byte(&self->object) = random();
		ASSERT_TRUE(sample_is_sane(self, &maps, &spoiled));
		ASSERT_TRUE(sample_is_sane(self, &maps, &spoiled));
	}
	TH_LOG("%u of %u walks were spoiled", spoiled, 2 * total);
	EXPECT_LT(total / 10, spoiled);

	move_object(self);
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

STRESS_TEST(corrupt_files_with_a_search_table_and_without)
{
	unsigned int spoiled = 0, total = rounds(30, 300);
	struct maps maps = {};

	for (unsigned int round = 0; round < total; round++) {
		const struct blueprint blueprint = { .hops = 8, .headerless = round % 3 };
		struct object *object = &self->object;
		off_t unmapped;

		object_destroy(object);
		object_create(object, &blueprint);
		unmapped = lseek(object->fd, 0, SEEK_END) - object->size;
		for (int i = random() % 4; i >= 0; i--) {
			off_t offset = unmapped && random() % 2 ?
				       object->size + random() % unmapped :
				       random_byte(object) - object->base;
			char byte = random();

			ASSERT_EQ(1, pwrite(object->fd, &byte, 1, offset));
		}
		object_seal(object);
		route_free(&self->route);
		route_through(&self->route, object);
		ASSERT_EQ(0, maps_read(&maps, 0));
		/* The first walk reads the task's memory, and the second the cached file. */
		for (int i = 0; i < 2; i++) {
			ASSERT_TRUE(sample_is_sane(self, &maps, &spoiled));
			eh_frame_settle();
		}
	}
	TH_LOG("%u of %u walks were spoiled", spoiled, 2 * total);
	EXPECT_LT(0, spoiled);
	EXPECT_GT(2 * total, spoiled);
}

/* Samples while @work runs, with the cache and without: a cached row reads no table. */
static void race(struct __test_metadata *_metadata, FIXTURE_DATA(stress) * self,
		 void (*work)(void *object))
{
	unsigned int spoiled = 0, round, total = rounds(100, 1000);
	struct meddler meddler;
	struct maps maps = {};

	ASSERT_EQ(0, maps_read(&maps, 0));
	ASSERT_EQ(0, meddler_start(&meddler, work, &self->object));
	/* Only some walks meet a change, so go on for longer if none has. */
	for (round = 0; race_is_on(&meddler, round, spoiled ? total : 10 * total); round++) {
		if (round % 100 == 0 || round % 100 == 80)
			eh_frame_use_cache(round % 100);
		ASSERT_TRUE(sample_is_sane(self, &maps, &spoiled));
	}
	meddler_stop(&meddler);
	TH_LOG("%u changes spoiled %u of %u walks", meddler.turns, spoiled, round);
	EXPECT_LT(0, spoiled);

	eh_frame_use_cache(true);
	move_object(self);
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

static void flicker(void *object)
{
	char *byte = random_byte(object), saved = *byte;

	for (int i = 0; i < 50; i++) {
		__atomic_store_n(byte, random(), __ATOMIC_RELAXED);
		for (int wait = random() % 500; wait; wait--)
			asm volatile("");
		__atomic_store_n(byte, saved, __ATOMIC_RELAXED);
	}
}

STRESS_TEST(tables_rewritten_during_walks)
{
	ASSERT_EQ(0, make_writable(&self->object));
	race(_metadata, self, flicker);
}

static void take_away(void *arg)
{
	const struct object *object = arg;
	const size_t starts[] = { 0, object->records, object->table };
	size_t start = starts[random() % 3], size = getpagesize();
	char *page = object->base + start;

	switch (random() % 4) {
	case 0:
		munmap(page, size);
		break;
	case 1:
		mprotect(page, size, PROT_NONE);
		break;
	case 2:
		madvise(page, size, MADV_DONTNEED);
		break;
	default:
		mmap(page, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	}
	mmap(page, size, start ? PROT_READ : PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
	     object->fd, start);
}

STRESS_TEST(tables_unmapped_during_walks)
{
	splits_code = true;
	race(_metadata, self, take_away);
}

static void truncate_and_restore(void *arg)
{
	const struct object *object = arg;
	size_t size = object->size - object->records;
	char saved[size];

	if (pread(object->fd, saved, size, object->records) != size ||
	    ftruncate(object->fd, object->records + random() % 2 * (random() % size)) ||
	    pwrite(object->fd, saved, size, object->records) != size)
		abort();
}

/* The file is not the witness's. The walk's reads past its end must raise no SIGBUS. */
STRESS_TEST(file_truncated)
{
	const struct blueprint plain = {};
	unsigned int spoiled = 0;
	struct maps maps = {};

	object_create(&self->object, &plain);
	route_through(&self->route, &self->object);
	ASSERT_EQ(0, ftruncate(self->object.fd, self->object.records));
	ASSERT_TRUE(sample_is_sane(self, &maps, &spoiled));
	EXPECT_EQ(FRAMES_BEFORE_OBJECT, self->sample.chain.nr);

	object_create(&self->object, &plain);
	route_through(&self->route, &self->object);
	race(_metadata, self, truncate_and_restore);
}

static void load_and_unload(void *name)
{
	void *library = dlopen(name, RTLD_NOW);

	if (!library || dlclose(library))
		abort();
}

/* Two objects take turns at one address. One of them says that it is outermost. */
STRESS_TEST(library_churn)
{
	struct blueprint ending = { .hops = 8 };
	struct meddler loader;
	struct chain expected;
	struct object other;
	unsigned int round;

	PUT(&ending.rules, CFA_UNDEFINED, COLUMN_RA);
	object_create(&other, &ending);
	ASSERT_EQ(self->object.size, other.size);
	other.base = self->object.base;

	ASSERT_EQ(0, meddler_start(&loader, load_and_unload, "libm.so.6"));
	for (round = 0; race_is_on(&loader, round, rounds(40, 500)); round++) {
		bool whole = random() % 2;

		object_map(whole ? &self->object : &other);
		route_chain(&self->route, leaf_syscall_top, &expected);
		if (!whole)
			expected.nr = FRAMES_BEFORE_OBJECT;
		ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
		if (self->sample.chain.nr < expected.nr && met_a_writer())
			expected.nr = self->sample.chain.nr;
		ASSERT_TRUE(chain_is(&self->sample.chain, &expected));
	}
	meddler_stop(&loader);
	TH_LOG("%u swaps, %u loads", round, loader.turns);
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
