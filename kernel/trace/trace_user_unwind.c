// SPDX-License-Identifier: GPL-2.0
/*
 * The userstack_deferred option: whole user stacks from the deferred unwinder.
 */
#include <linux/unwind_deferred.h>

#include "trace.h"
#include "trace_output.h"

/* An entry has to fit in a sub-buffer, and its text, with paths, in a trace_seq. */
#define FRAMES_PER_ENTRY	64U

static DEFINE_PER_CPU(int, requesting);

static bool is_on(const struct trace_array *tr)
{
	return READ_ONCE(tr->trace_flags) & TRACE_ITER(USERSTACK_DEFERRED);
}

/* Called after each event that can have a stack. */
void trace_user_unwind(struct trace_array *tr, struct trace_buffer *buffer, unsigned int trace_ctx)
{
	struct ring_buffer_event *event;
	struct user_cookie_entry *entry;
	u64 cookie;

	if (likely(!is_on(tr)) || !current->mm || !is_user_task(current))
		return;
	if (in_nmi() && !IS_ENABLED(CONFIG_ARCH_HAVE_NMI_SAFE_CMPXCHG))
		return;

	/* Turning the option off waits for this section, and a request can raise events. */
	preempt_disable_notrace();
	if (this_cpu_inc_return(requesting) > 1 || !is_on(tr) ||
	    unwind_deferred_request(&tr->unwind_work, &cookie) < 0)
		goto out;

	event = __trace_buffer_lock_reserve(buffer, TRACE_USER_COOKIE, sizeof(*entry), trace_ctx);
	if (event) {
		entry = ring_buffer_event_data(event);
		entry->cookie = cookie;
		__buffer_unlock_commit(buffer, event);
	}
out:
	this_cpu_dec(requesting);
	preempt_enable_notrace();
}

static void record_stack(struct unwind_work *work, struct unwind_stacktrace *trace, u64 cookie)
{
	struct trace_array *tr = container_of(work, struct trace_array, unwind_work);
	unsigned int from, size;

	for (from = 0; from < trace->nr; from += size) {
		struct ring_buffer_event *event;
		struct user_unwind_entry *entry;
		struct trace_buffer *buffer;

		/* A snapshot can swap the buffer. */
		guard(preempt_notrace)();
		buffer = tr->array_buffer.buffer;
		size = min(trace->nr - from, FRAMES_PER_ENTRY);
		event = __trace_buffer_lock_reserve(buffer, TRACE_USER_UNWIND,
						    struct_size(entry, caller, size),
						    tracing_gen_ctx());
		if (!event)
			return;

		entry = ring_buffer_event_data(event);
		entry->cookie = cookie;
		entry->tgid = current->tgid;
		entry->from = from;
		entry->size = size;
		memcpy(entry->caller, trace->entries + from, flex_array_size(entry, caller, size));
		__buffer_unlock_commit(buffer, event);
	}
}

/* Returns 0, or -EBUSY if the deferred unwinder has no room for another user. */
int trace_user_unwind_set(struct trace_array *tr, bool enabled)
{
	int err;

	if (enabled == is_on(tr))
		return 0;

	if (enabled) {
		err = unwind_deferred_init(&tr->unwind_work, record_stack);
		if (err)
			return err;
		/* No CPU may see the flag before it sees the work. */
		synchronize_rcu();
		WRITE_ONCE(tr->trace_flags, tr->trace_flags | TRACE_ITER(USERSTACK_DEFERRED));
	} else {
		WRITE_ONCE(tr->trace_flags, tr->trace_flags & ~TRACE_ITER(USERSTACK_DEFERRED));
		synchronize_rcu();
		unwind_deferred_cancel(&tr->unwind_work);
	}
	return 0;
}

static enum print_line_t print_cookie(struct trace_iterator *iter, int flags,
				      struct trace_event *event)
{
	struct user_cookie_entry *entry;

	trace_assign_type(entry, iter->ent);
	trace_seq_printf(&iter->seq, "<user stack deferred> cookie=%llx\n", entry->cookie);
	return trace_handle_return(&iter->seq);
}

static enum print_line_t print_stack(struct trace_iterator *iter, int flags,
				     struct trace_event *event)
{
	struct user_unwind_entry *entry;
	unsigned int room;

	trace_assign_type(entry, iter->ent);
	trace_seq_printf(&iter->seq, "<user stack> cookie=%llx", entry->cookie);
	if (entry->from)
		trace_seq_printf(&iter->seq, " from=%u", entry->from);
	trace_seq_putc(&iter->seq, '\n');

	/* A buffer that outlived a reboot can hold anything. */
	room = max(iter->ent_size - (int)sizeof(*entry), 0) / sizeof(entry->caller[0]);
	return trace_print_user_ips(iter, flags, entry->tgid, entry->caller,
				    min_t(unsigned int, entry->size, room));
}

static struct trace_event_functions cookie_funcs = { .trace = print_cookie };
static struct trace_event_functions stack_funcs = { .trace = print_stack };
static struct trace_event cookie_event = { .type = TRACE_USER_COOKIE, .funcs = &cookie_funcs };
static struct trace_event stack_event = { .type = TRACE_USER_UNWIND, .funcs = &stack_funcs };

static int __init trace_user_unwind_init(void)
{
	WARN_ON(!register_trace_event(&cookie_event));
	WARN_ON(!register_trace_event(&stack_event));
	return 0;
}
early_initcall(trace_user_unwind_init);
