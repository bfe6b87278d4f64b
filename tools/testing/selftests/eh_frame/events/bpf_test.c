// SPDX-License-Identifier: GPL-2.0
/* BPF's stack helpers get whole user stacks, and keep their contracts. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/ioctl.h>

#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/forge.h"
#include "route/watch.h"

#define DEPTH 20
#define ROOM 32

#define INSN(op, dst, src, offset, value) \
	{ .code = (op), .dst_reg = (dst), .src_reg = (src), .off = (offset), .imm = (value) }
#define MOVE(dst, src) INSN(BPF_ALU64 | BPF_MOV | BPF_X, dst, src, 0, 0)
#define SET(dst, value) INSN(BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, value)
#define CALL(helper) INSN(BPF_JMP | BPF_CALL, 0, 0, 0, helper)
#define LOAD_MAP(dst, kind, fd) INSN(BPF_LD | BPF_DW | BPF_IMM, dst, kind, 0, fd), {}

/* What a program leaves in its map. */
struct result {
	union {
		u64 ips[ROOM];
		struct bpf_stack_build_id places[ROOM];
	};
	__s64 returned;
};

FIXTURE(helper) {
	struct route route;
	struct chain expected;
	struct result result;
	int stacks;
	bool sleepable;
};

FIXTURE_SETUP(helper)
{
	route_init_abc(&self->route, DEPTH - 2);
	route_end_mark(&self->route);
	route_chain(&self->route, leaf_syscall, &self->expected);
}

FIXTURE_TEARDOWN_PARENT(helper)
{
	write_text(IMMEDIATE_PATH, "1");
}

#define HELPER_TEST(name) TEST_F_TIMEOUT(helper, name, PATIENCE)

static int bpf(int command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static int create_map(int type, unsigned int value_size)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = sizeof(u32);
	attr.value_size = value_size;
	attr.max_entries = 1;
	return bpf(BPF_MAP_CREATE, &attr);
}

static int look_up(int map, u32 key, void *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)value;
	return bpf(BPF_MAP_LOOKUP_ELEM, &attr);
}

/* The program calls @helper, and stores what that returns after the buffer. */
static int load_program(const FIXTURE_DATA(helper) * self, int results, int helper,
			unsigned int size, unsigned int flags)
{
	bool by_id = helper == BPF_FUNC_get_stackid, by_task = helper == BPF_FUNC_get_task_stack;
	const struct bpf_insn keep = MOVE(BPF_REG_0, BPF_REG_1);
	const struct bpf_insn task = CALL(BPF_FUNC_get_current_task_btf);
	const struct bpf_insn insns[] = {
		by_task ? task : keep,
		MOVE(BPF_REG_1, BPF_REG_0),
		LOAD_MAP(BPF_REG_6, BPF_PSEUDO_MAP_VALUE, results),
		LOAD_MAP(BPF_REG_2, by_id ? BPF_PSEUDO_MAP_FD : BPF_PSEUDO_MAP_VALUE,
			 by_id ? self->stacks : results),
		SET(BPF_REG_3, by_id ? flags : size),
		SET(BPF_REG_4, flags),
		CALL(helper),
		INSN(BPF_STX | BPF_DW | BPF_MEM, BPF_REG_6, BPF_REG_0,
		     offsetof(struct result, returned), 0),
		SET(BPF_REG_0, 0),
		INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_KPROBE;
	attr.prog_flags = self->sleepable ? BPF_F_SLEEPABLE : 0;
	attr.insns = (uintptr_t)insns;
	attr.insn_cnt = ARRAY_SIZE(insns);
	attr.license = (uintptr_t)"GPL";
	return bpf(BPF_PROG_LOAD, &attr);
}

/* Runs the route, with @helper called at a uprobe on its leaf, and returns what that did. */
static long call(struct __test_metadata *_metadata, FIXTURE_DATA(helper) * self, int helper,
		 unsigned int size, unsigned int flags)
{
	int results = create_map(BPF_MAP_TYPE_ARRAY, sizeof(self->result));
	int program = load_program(self, results, helper, size, flags | BPF_F_USER_STACK);
	int probe = set_probe(leaf_syscall, false);

	ASSERT_LE(0, program) TH_LOG("%m");
	ASSERT_EQ(0, ioctl(probe, PERF_EVENT_IOC_SET_BPF, program));
	route_run(&self->route);
	ASSERT_EQ(0, look_up(results, 0, &self->result));
	close(probe);
	close(program);
	close(results);
	return self->result.returned;
}

/* Does the buffer hold @count true frames from number @skip on, and then zeros? */
static bool holds(const FIXTURE_DATA(helper) * self, unsigned int skip, unsigned int count)
{
	struct chain got = {}, expected = {};

	for (unsigned int i = 0; i < ROOM; i++) {
		chain_add(&got, self->result.ips[i]);
		chain_add(&expected, i < count ? self->expected.ip[skip + i] : 0);
	}
	return chain_is(&got, &expected);
}

static void check_get_stack(struct __test_metadata *_metadata, FIXTURE_DATA(helper) * self,
			    int helper)
{
	EXPECT_EQ(8 * DEPTH, call(_metadata, self, helper, 8 * ROOM, 0));
	EXPECT_TRUE(holds(self, 0, DEPTH));
	EXPECT_EQ(8 * 5, call(_metadata, self, helper, 8 * 5, 0));
	EXPECT_TRUE(holds(self, 0, 5));
	EXPECT_EQ(8 * 5, call(_metadata, self, helper, 8 * 5, 3));
	EXPECT_TRUE(holds(self, 3, 5));
	EXPECT_EQ(8, call(_metadata, self, helper, 8 * ROOM, DEPTH - 1));
	EXPECT_TRUE(holds(self, DEPTH - 1, 1));

	EXPECT_EQ(0, call(_metadata, self, helper, 8 * ROOM, DEPTH));
	EXPECT_EQ(-EFAULT, call(_metadata, self, helper, 8 * ROOM, DEPTH + 1));
	EXPECT_TRUE(holds(self, 0, 0));
	EXPECT_EQ(-EINVAL, call(_metadata, self, helper, 12, 0));
}

HELPER_TEST(get_stack)
{
	check_get_stack(_metadata, self, BPF_FUNC_get_stack);
}

HELPER_TEST(get_stack_in_a_sleepable_uprobe)
{
	self->sleepable = true;
	check_get_stack(_metadata, self, BPF_FUNC_get_stack);
}

HELPER_TEST(get_task_stack)
{
	if (access("/sys/kernel/btf/vmlinux", F_OK))
		SKIP(return, "this kernel has no BTF");
	check_get_stack(_metadata, self, BPF_FUNC_get_task_stack);
}

HELPER_TEST(get_stackid)
{
	self->stacks = create_map(BPF_MAP_TYPE_STACK_TRACE, sizeof(self->result.ips));
	ASSERT_EQ(0, call(_metadata, self, BPF_FUNC_get_stackid, 0, 2));
	ASSERT_EQ(0, look_up(self->stacks, 0, self->result.ips));
	EXPECT_TRUE(holds(self, 2, DEPTH - 2));
	EXPECT_EQ(-EFAULT, call(_metadata, self, BPF_FUNC_get_stackid, 0, DEPTH));
}

HELPER_TEST(build_id_form)
{
	for (int sleepable = 0; sleepable < 2; sleepable++) {
		const struct bpf_stack_build_id *places = self->result.places;

		self->sleepable = sleepable;
		ASSERT_EQ(DEPTH * sizeof(*places),
			  call(_metadata, self, BPF_FUNC_get_stack, ROOM * sizeof(*places),
			       BPF_F_USER_BUILD_ID));
		for (int i = 0; i < DEPTH; i++) {
			EXPECT_EQ(BPF_STACK_BUILD_ID_VALID, places[i].status);
			EXPECT_EQ(self->expected.ip[i] - (uintptr_t)&__ehdr_start,
				  places[i].offset);
		}
	}
}

/* The row costs more than a walk at the event may spend. Each try has an object of its own. */
static unsigned int frames_past_a_costly_row(struct __test_metadata *_metadata,
					     FIXTURE_DATA(helper) * self, int helper)
{
	const struct blueprint blueprint = { .fde_length = 2 * EH_IMMEDIATE_BUDGET };
	struct object object;

	object_create(&object, &blueprint);
	route_through(&self->route, &object);
	return call(_metadata, self, helper, 8 * ROOM, 0) / 8 - FRAMES_BEFORE_OBJECT;
}

HELPER_TEST(only_a_sleepable_get_stack_walks_as_a_deferred_walk_does)
{
	NEEDS_PATCHED_KERNEL("walks that sleep");
	EXPECT_EQ(0, frames_past_a_costly_row(_metadata, self, BPF_FUNC_get_stack));
	self->sleepable = true;
	EXPECT_EQ(2, frames_past_a_costly_row(_metadata, self, BPF_FUNC_get_stack));
	if (!access("/sys/kernel/btf/vmlinux", F_OK))
		EXPECT_EQ(0, frames_past_a_costly_row(_metadata, self, BPF_FUNC_get_task_stack));
}

/* The hops clear the frame pointer. */
HELPER_TEST(sysctl_gives_the_stock_walk)
{
	ASSERT_EQ(0, write_text(IMMEDIATE_PATH, "0"));
	for (int sleepable = 0; sleepable < 2; sleepable++) {
		self->sleepable = sleepable;
		EXPECT_EQ(8, call(_metadata, self, BPF_FUNC_get_stack, 8 * ROOM, 0));
	}
}

TEST_HARNESS_MAIN
