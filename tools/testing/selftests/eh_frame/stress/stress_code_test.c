// SPDX-License-Identifier: GPL-2.0
/* Generated code that is noise, or whose tables come and go, and walks from another task. */
#include <fcntl.h>
#include <sys/prctl.h>
#include <time.h>

#include "../../../../../include/uapi/linux/unwind_table.h"
#include "route/alter.h"
#include "stress.h"

#define PR_SET_UNWIND_TABLE 0x554e5744
#define NOISE_SIZE 4096

/* Pieces of this program are likelier than random bytes to decode, and to branch. */
static void scribble(void *code)
{
	const size_t size = 4 * (1 + random() % 16);
	const size_t from = random() % 256 * 4, to = random() % ((NOISE_SIZE - size) / 4) * 4;

	memcpy(code + HOP_RETURN + to, (const char *)object_create + from, size);
	((char *)code)[HOP_RETURN + random() % 64] = random();
}

/* The code is never run: only a return address into it is put on the stack. */
STRESS_TEST(code_is_rewritten_while_it_is_read)
{
	static unsigned long stack[1024] ATTRIBUTE(aligned(16));
	char *code = mmap(NULL, 2 * NOISE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct chain known = {
		2, { (uintptr_t)leaf_astray_top, (uintptr_t)code + HOP_RETURN },
	};
	const long long before = counter_read("steps_analysis");
	struct meddler meddler;
	struct maps maps = {};

	ASSERT_TRUE(code != MAP_FAILED);
	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		stack[i] = i < 64 ? known.ip[1] : 0;
	route_end(&self->route, leaf_astray, (uintptr_t)stack, 0);
	memcpy(code, hop_a, HOP_SIZE);
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_LT(before, counter_read("steps_analysis"));

	ASSERT_EQ(0, maps_read(&maps, 0));
	ASSERT_EQ(0, meddler_start(&meddler, scribble, code));
	for (unsigned int round = 0; race_is_on(&meddler, round, rounds(60, 600)); round++) {
		ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
		ASSERT_TRUE(chain_is_sane(&self->sample.chain, &known, known.nr, &maps));
	}
	meddler_stop(&meddler);
}

static void register_and_remove(void *arg)
{
	const struct object *object = arg;
	const struct unwind_table table = {
		sizeof(table), 0, UNWIND_TABLE_EH_FRAME, (uintptr_t)object_hop(object, 0),
		HOP_STRIDE, (uintptr_t)object->base + object->records, object->records_size,
	};

	for (unsigned long op = 0; op < 2; op++)
		if (prctl(PR_SET_UNWIND_TABLE, op, &table, 0UL, 0UL) || usleep(500))
			abort();
}

STRESS_TEST(tables_are_registered_and_removed_during_walks)
{
	struct meddler meddler;
	struct chain expected;
	struct maps maps = {};

	NEEDS_PATCHED_KERNEL("prctl()");
	object_make_generated(&self->object);
	route_chain(&self->route, leaf_syscall_top, &expected);
	ASSERT_EQ(0, maps_read(&maps, 0));
	ASSERT_EQ(0, meddler_start(&meddler, register_and_remove, &self->object));
	for (unsigned int round = 0; race_is_on(&meddler, round, rounds(100, 1000)); round++) {
		ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
		ASSERT_TRUE(chain_starts_with(&expected, &self->sample.chain));
	}
	meddler_stop(&meddler);
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

/*
 * The witness wakes, is sampled and sleeps again all the while. A read succeeds only if
 * its walk fits into one nap, and in a slow guest none fits into the usual nap. So the
 * naps grow with each second in which no read succeeds.
 */
STRESS_TEST(another_task_is_read_while_it_comes_and_goes)
{
	char path[32], text[4096];
	time_t last_stack = time(NULL);
	unsigned int stacks = 0;
	int fd;

	NEEDS_PATCHED_KERNEL("remote walks");
	snprintf(path, sizeof(path), "/proc/%d/user_stack", self->witness.pid);
	fd = open(path, O_RDONLY);
	ASSERT_LE(0, fd);
	while (stacks < rounds(20, 500)) {
		if (pread(fd, text, sizeof(text), 0) > 0) {
			stacks++;
			last_stack = time(NULL);
			ASSERT_TRUE(route_is_whole(&self->route, &self->marks));
		} else {
			ASSERT_TRUE(errno == EBUSY || errno == EAGAIN);
		}
		__atomic_store_n(self->nap_ms, WITNESS_NAP_MS + 100 * (time(NULL) - last_stack),
				 __ATOMIC_RELAXED);
	}
}

TEST_HARNESS_MAIN
