// SPDX-License-Identifier: GPL-2.0
/* Stacks at uprobes, under pending return probes, and inside their trampolines. */
#include <linux/hw_breakpoint.h>
#include <setjmp.h>
#include <sys/auxv.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "lib/maps.h"
#include "route/watch.h"

/* The kernel's MAX_URETPROBE_DEPTH: deeper calls are not probed. */
#define MAX_PENDING 64

/* Neither of the x86-64 trampolines is longer. */
#define TRAMPOLINE_SIZE 24

FIXTURE(probe) {
	struct route route;
	struct events events;
	struct perf_event_attr attr;
	struct sample sample;
};

FIXTURE_SETUP(probe)
{
	route_init_abc(&self->route, 3);
}

FIXTURE_TEARDOWN(probe)
{
	events_close(&self->events);
	route_free(&self->route);
}

#define PROBE_TEST(name) TEST_F_TIMEOUT(probe, name, PATIENCE)

static int open_probe(FIXTURE_DATA(probe) * self, const void *address, bool at_return)
{
	attr_uprobe(&self->attr, address, at_return);
	if (self->events.page)
		return events_add(&self->events, &self->attr, 0, -1) < 0 ? -1 : 0;
	return events_open(&self->events, &self->attr, 0, -1, 64);
}

static int set_return_probes(void)
{
	return set_probe(hop_a, true) < 0 || set_probe(hop_b, true) < 0 ||
	       set_probe(hop_c, true) < 0 ? -1 : 0;
}

/* The module also runs on kernels that neither optimise a USDT site nor take its long nop. */
static bool has_usdt(void)
{
	const struct probe_site *site = probe_sites;
	static int known = -1;

	while (site->name && strncmp(site->name, "usdt", 4))
		site++;
	if (known < 0)
		known = !unwinder_is_module() || !site->name ||
			!close(set_probe(site->address, false));
	return known;
}

/* The first site from @site on that can be probed, and whose name starts with @kind. */
static const struct probe_site *next_site(const struct probe_site *site, const char *kind)
{
	while (site->name && (strncmp(site->name, kind, strlen(kind)) ||
			      (!strncmp(site->name, "usdt", 4) && !has_usdt())))
		site++;
	return site;
}

#define FOR_EACH_SITE(kind)							\
	for (const struct probe_site *site = next_site(probe_sites, kind); site->name;	\
	     site = next_site(site + 1, kind))

static void check_sites(struct __test_metadata *_metadata, FIXTURE_DATA(probe) * self)
{
	route_end(&self->route, leaf_probed, 0, 0);
	FOR_EACH_SITE("")
		ASSERT_EQ(0, open_probe(self, site->address, false));

	/* A site is optimised by its first hit. */
	for (int hit = 0; hit < 3; hit++) {
		route_run(&self->route);
		FOR_EACH_SITE("") {
			ASSERT_TRUE(events_next(&self->events, &self->sample));
			EXPECT_TRUE(route_is(&self->route, site->address, &self->sample.chain))
				TH_LOG("at %s, hit %d", site->name, hit);
		}
	}
	FOR_EACH_SITE("usdt") {
		EXPECT_EQ(0xe8, (unsigned char)site->address[5])
			TH_LOG("%s was not made a call", site->name);
	}
}

PROBE_TEST(starts_at_each_kind_of_instruction)
{
	check_sites(_metadata, self);
}

PROBE_TEST(starts_at_each_kind_of_instruction_under_return_probes)
{
	ASSERT_EQ(0, set_return_probes());
	ASSERT_LE(0, set_probe(leaf_probed, true));
	check_sites(_metadata, self);
}

#ifdef __x86_64__
/* The immediate walk does this, from the first instruction's bytes. */
PROBE_TEST(keeps_the_caller_at_a_push_with_no_table)
{
	struct chain expected = { 1, { (uintptr_t)hop_bare } };

	route_add(&self->route, hop_framed, 2);
	route_callers(&self->route, self->route.hops, &expected);
	route_add(&self->route, hop_bare, 1);
	route_end_mark(&self->route);
	ASSERT_EQ(0, open_probe(self, hop_bare, false));
	ASSERT_TRUE(route_sample(&self->route, &self->events, &self->sample));
	EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
}
#endif

static void check_whole(struct __test_metadata *_metadata, FIXTURE_DATA(probe) * self)
{
	route_end_mark(&self->route);
	ASSERT_EQ(0, set_return_probes());
	ASSERT_LE(0, set_probe(leaf_syscall, true));
	ASSERT_EQ(0, events_open_syscall(&self->events, 0, MARK));
	EXPECT_TRUE(route_is_whole(&self->route, &self->events));
	EXPECT_TRUE(route_is_whole(&self->route, &self->events));
}

PROBE_TEST(passes_nested_return_probes)
{
	check_whole(_metadata, self);
}

PROBE_TEST(passes_recursive_return_probes)
{
	route_add(&self->route, hop_a, 20);
	route_add(&self->route, hop_b, 20);
	check_whole(_metadata, self);
}

PROBE_TEST(passes_more_calls_than_can_be_probed)
{
	route_add(&self->route, hop_a, MAX_PENDING);
	check_whole(_metadata, self);
}

PROBE_TEST(passes_chained_return_probes)
{
	route_add(&self->route, hop_tail, 2);
	route_add(&self->route, hop_a, 1);
	route_add(&self->route, hop_tail, 1);
	ASSERT_LE(0, set_probe(hop_tail, true));
	check_whole(_metadata, self);
}

PROBE_TEST(passes_return_probes_by_frame_pointer)
{
	route_add(&self->route, hop_framed, 1);
	route_add(&self->route, hop_bare, 3);
	ASSERT_LE(0, set_probe(hop_bare, true));
	check_whole(_metadata, self);
}

#ifdef __aarch64__
/* Like hop_bare, but it signs its return address, which a probe has replaced by then. */
extern const char hop_signed[], hop_signed_return[];
asm(".pushsection .text\n"
".globl hop_signed, hop_signed_return\n"
"hop_signed:\n"
"	nop\n"
"	paciasp\n"
"	stp	x29, x30, [sp, #-16]!\n"
"	mov	x29, sp\n"
"	ldr	x1, [x0], #8\n"
"	blr	x1\n"
"hop_signed_return:\n"
"	ldp	x29, x30, [sp], #16\n"
"	autiasp\n"
"	ret\n"
".popsection");

PROBE_TEST(core_walk_passes_a_signed_return_probe)
{
	struct chain expected = { 2, { (uintptr_t)leaf_syscall_top,
				       (uintptr_t)hop_signed_return } };
	bool sampled;

	NEEDS_PATCHED_KERNEL("deferred walks");
	if (!(getauxval(AT_HWCAP) & HWCAP_PACA))
		SKIP(return, "no pointer authentication");

	/* The leaf has no frame record, so frame pointers miss the last hop. */
	route_init(&self->route);
	route_add(&self->route, hop_framed, 2);
	route_callers(&self->route, self->route.hops, &expected);
	route_add(&self->route, hop_signed, 1);
	route_add(&self->route, hop_framed, 1);
	route_end_mark(&self->route);
	ASSERT_LE(0, set_probe(hop_signed, true));
	ASSERT_EQ(0, events_open_syscall(&self->events, 0, MARK));

	ASSERT_EQ(0, eh_frame_enable(false));
	sampled = route_sample(&self->route, &self->events, &self->sample);
	ASSERT_EQ(0, eh_frame_enable(true));
	ASSERT_TRUE(sampled);
	EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
}
#endif

static jmp_buf landing;
static struct route doomed;
static uintptr_t catcher_return;

static void thrower(const unsigned long *next)
{
	longjmp(landing, 1);
}

static void note_return(const unsigned long *next)
{
	catcher_return = (uintptr_t)__builtin_return_address(0);
}

/* A hop that first abandons the doomed route, and the return probes on it. */
static void catcher(const unsigned long *next)
{
	if (!setjmp(landing))
		route_run(&doomed);
	route_follow(next);
	asm volatile("" : : : "memory");
}

static void check_after_longjmp(struct __test_metadata *_metadata,
				FIXTURE_DATA(probe) * self, const void *next_hop)
{
	unsigned int at = self->route.hops;
	struct chain expected;

	route_init_abc(&doomed, 6);
	route_end(&doomed, thrower, 0, 0);
	route_add(&self->route, catcher, 1);
	route_end(&self->route, note_return, 0, 0);
	route_run(&self->route);

	/* Deep enough to reuse the stack slots of the abandoned calls. */
	route_add(&self->route, next_hop, 10);
	route_end_mark(&self->route);
	route_chain(&self->route, leaf_syscall_top, &expected);
	expected.ip[self->route.hops - at] = catcher_return;

	ASSERT_EQ(0, set_return_probes());
	ASSERT_EQ(0, events_open_syscall(&self->events, 0, MARK));
	ASSERT_TRUE(route_sample(&self->route, &self->events, &self->sample));
	EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
}

PROBE_TEST(skips_return_probes_abandoned_by_longjmp)
{
	check_after_longjmp(_metadata, self, hop_framed);
}

PROBE_TEST(passes_new_return_probes_after_longjmp)
{
	check_after_longjmp(_metadata, self, hop_b);
}

static struct route handler_route;

static void handler(int signal)
{
	/* Past the root, so that the walk goes on into the signal frame. */
	route_follow(handler_route.words + 1);
	asm volatile("" : : : "memory");
}

PROBE_TEST(passes_return_probes_on_both_sides_of_a_signal)
{
	const struct chain *got = &self->sample.chain;
	struct chain expected, interrupted;

	route_init_abc(&handler_route, 3);
	route_end_mark(&handler_route);
	route_end_syscall(&self->route, SYS_kill, getpid(), SIGUSR1, 0);
	signal(SIGUSR1, handler);
	ASSERT_EQ(0, events_open_syscall(&self->events, 0, MARK));
	ASSERT_EQ(0, set_return_probes());
	ASSERT_LE(0, set_probe(leaf_syscall, true));
	ASSERT_TRUE(route_sample(&self->route, &self->events, &self->sample));

	/* Between the two routes lie the handler and the signal return stub. */
	route_chain(&handler_route, leaf_syscall_top, &expected);
	route_chain(&self->route, leaf_syscall_top, &interrupted);
	expected.nr--;
	for (int i = 0; i < 2; i++)
		chain_add(&expected, got->ip[expected.nr]);
	for (unsigned int i = 0; i < interrupted.nr; i++)
		chain_add(&expected, interrupted.ip[i]);
	EXPECT_TRUE(chain_is(got, &expected));
}

PROBE_TEST(return_probe_starts_in_the_caller)
{
	const char *const probed[] = { hop_a, hop_b, hop_c, hop_tail };

	route_add(&self->route, hop_a, 3);
	route_add(&self->route, hop_tail, 2);
	route_add(&self->route, hop_b, 1);
	route_end_mark(&self->route);
	for (size_t i = 0; i < ARRAY_SIZE(probed); i++)
		ASSERT_EQ(0, open_probe(self, probed[i], true));
	route_run(&self->route);

	for (unsigned int hop = self->route.hops - 1; hop; hop--) {
		struct chain expected = {};

		route_callers(&self->route, hop, &expected);
		ASSERT_TRUE(events_next(&self->events, &self->sample));
		EXPECT_TRUE(chain_is(&self->sample.chain, &expected))
			TH_LOG("at the return of hop %u", hop);
	}
	EXPECT_FALSE(events_next(&self->events, &self->sample));
}

/* Samples until enough have landed in the mapping called @area. */
static void check_timer(struct __test_metadata *_metadata, FIXTURE_DATA(probe) * self,
			const char *area)
{
	unsigned int samples = 0, inside = 0, wanted = rounds(20, 400);
	struct chain places = {};
	struct maps maps = {};

	route_end(&self->route, leaf_probed, 0, 0);
	route_run(&self->route);
	ASSERT_EQ(0, maps_read(&maps, 0));
	attr_timer(&self->attr, 3989);
	/*
	 * The kernel changes the registers one at a time as it handles a probe, and a
	 * walk at the event can come between two. Another test has the longer stretches.
	 */
	self->attr.exclude_kernel = events_are_immediate();
	ASSERT_EQ(0, events_open(&self->events, &self->attr, 0, -1, 256));

	while (inside < wanted && samples < 5000 * wanted) {
		for (int i = 0; i < 16; i++)
			route_run(&self->route);
		for (int i = 0; i < 1000 && events_next(&self->events, &self->sample); i++) {
			const struct mapping *map = maps_find(&maps, self->sample.ip);

			ASSERT_TRUE(route_allows(&self->route, leaf_probed_end,
						 &self->sample.chain))
				TH_LOG("sampled at %#llx", (unsigned long long)self->sample.ip);
			samples++;
			if (!map || strcmp(map->path, area))
				continue;
			inside++;
			if (chain_find(&places, self->sample.ip) < 0)
				chain_add(&places, self->sample.ip);
		}
	}
	events_stop(&self->events);
	TH_LOG("%u samples, %u at %u addresses of %s", samples, inside, places.nr, area);
	EXPECT_LE(wanted, inside);
	maps_free(&maps);
}

PROBE_TEST(timer_in_the_return_trampoline)
{
	ASSERT_EQ(0, set_return_probes());
	check_timer(_metadata, self, "[uprobes]");
}

static void probe_sites_of_kind(struct __test_metadata *_metadata, const char *kind)
{
	FOR_EACH_SITE(kind)
		ASSERT_LE(0, set_probe(site->address, false));
}

PROBE_TEST(timer_in_the_out_of_line_slot)
{
	probe_sites_of_kind(_metadata, "stepped");
	check_timer(_metadata, self, "[uprobes]");
}

/* That function is entered after each breakpoint, and after each step of a copy. */
PROBE_TEST(event_while_the_kernel_handles_a_probe)
{
	unsigned int samples = 0;

	probe_sites_of_kind(_metadata, "stepped");
	probe_sites_of_kind(_metadata, "emulated");
	ASSERT_EQ(0, set_return_probes());
	route_end(&self->route, leaf_probed, 0, 0);
	attr_kprobe(&self->attr, "uprobe_notify_resume");
	event_attr_defer(&self->attr, false);
	ASSERT_EQ(0, events_open(&self->events, &self->attr, 0, -1, 64));
	route_run(&self->route);
	for (; events_next(&self->events, &self->sample); samples++)
		EXPECT_TRUE(route_allows(&self->route, leaf_probed_end, &self->sample.chain));
	EXPECT_LT(10, samples);
}

PROBE_TEST(timer_among_all_probes)
{
	probe_sites_of_kind(_metadata, "");
	ASSERT_EQ(0, set_return_probes());
	ASSERT_LE(0, set_probe(leaf_probed, true));
	check_timer(_metadata, self, "[uprobes]");
}

#ifdef __x86_64__
PROBE_TEST(timer_in_the_usdt_trampoline)
{
	if (!has_usdt())
		SKIP(return, "this kernel has no such trampoline");
	probe_sites_of_kind(_metadata, "usdt");
	check_timer(_metadata, self, "[uprobes-trampoline]");
}

/* A timer favours a few instructions. A hardware breakpoint reaches each. */
static unsigned int check_each_instruction(struct __test_metadata *_metadata,
					   FIXTURE_DATA(probe) * self, const char *area)
{
	unsigned int instructions = 0;
	struct maps maps = {};
	u64 start = 0;

	route_end(&self->route, leaf_probed, 0, 0);
	route_run(&self->route);
	maps_read(&maps, 0);
	for (unsigned int i = 0; i < maps.nr; i++)
		if (!strcmp(maps.all[i].path, area))
			start = maps.all[i].start;
	maps_free(&maps);

	for (int offset = 0; start && offset < TRAMPOLINE_SIZE; offset++) {
		bool hit = false;

		event_attr_init(&self->attr, PERF_TYPE_BREAKPOINT, 0);
		self->attr.bp_type = HW_BREAKPOINT_X;
		self->attr.bp_addr = start + offset;
		self->attr.bp_len = sizeof(long);
		ASSERT_EQ(0, events_open(&self->events, &self->attr, 0, -1, 8));
		route_run(&self->route);
		for (; events_next(&self->events, &self->sample); hit = true) {
			EXPECT_TRUE(route_allows(&self->route, leaf_probed_end,
						 &self->sample.chain))
				TH_LOG("at %s+%d", area, offset);
		}
		events_close(&self->events);
		instructions += hit;
	}
	return instructions;
}

PROBE_TEST(each_instruction_of_the_return_trampoline)
{
	ASSERT_EQ(0, set_return_probes());
	/* In the oldest kernels it is one breakpoint. */
	EXPECT_LE(has_usdt() ? 8 : 1, check_each_instruction(_metadata, self, "[uprobes]"));
}

PROBE_TEST(each_instruction_of_the_usdt_trampoline)
{
	if (!has_usdt())
		SKIP(return, "this kernel has no such trampoline");
	probe_sites_of_kind(_metadata, "usdt");
	ASSERT_EQ(0, set_return_probes());
	EXPECT_LE(9, check_each_instruction(_metadata, self, "[uprobes-trampoline]"));
}
#endif

TEST_HARNESS_MAIN
