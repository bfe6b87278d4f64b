/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM unwind_user

#if !defined(_TRACE_UNWIND_USER_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_UNWIND_USER_H

#include <linux/tracepoint.h>
#include <linux/unwind_user_reason.h>

TRACE_DEFINE_ENUM(EH_OUTERMOST);
TRACE_DEFINE_ENUM(EH_NO_TABLE);
TRACE_DEFINE_ENUM(EH_BAD_FRAME_POINTER);
TRACE_DEFINE_ENUM(EH_UNREADABLE);
TRACE_DEFINE_ENUM(EH_BAD_TABLE);
TRACE_DEFINE_ENUM(EH_UNKNOWN_REGISTER);
TRACE_DEFINE_ENUM(EH_NOT_CODE);
TRACE_DEFINE_ENUM(EH_NO_PROGRESS);
TRACE_DEFINE_ENUM(EH_LIMIT);
TRACE_DEFINE_ENUM(EH_OVER_BUDGET);
TRACE_DEFINE_ENUM(EH_FULL);
TRACE_DEFINE_ENUM(EH_KILLED);

/* One method was tried on the frame at @ip and @sp. */
TRACE_EVENT(unwind_user_step,
	    TP_PROTO(unsigned long ip, unsigned long sp, int method, enum eh_reason result),
	    TP_ARGS(ip, sp, method, result),
	    TP_STRUCT__entry(__field(unsigned long, ip)
			     __field(unsigned long, sp)
			     __field(int, method)
			     __field(unsigned int, result)),
	    TP_fast_assign(__entry->ip = ip;
			   __entry->sp = sp;
			   __entry->method = method;
			   __entry->result = result;),
	    TP_printk("ip=0x%lx sp=0x%lx method=%s result=%s", __entry->ip, __entry->sp,
		      __print_symbolic(__entry->method, { 0, "frame_pointer" }, { 1, "eh_frame" },
				       { 2, "sframe" }, { 3, "analysis" }),
		      __print_symbolic(__entry->result, { 0, "ok" }, UNWIND_USER_REASONS)));

/* A walk has ended, with @frames addresses. */
TRACE_EVENT(unwind_user_walk,
	    TP_PROTO(unsigned int frames, enum eh_reason reason),
	    TP_ARGS(frames, reason),
	    TP_STRUCT__entry(__field(unsigned int, frames)
			     __field(unsigned int, reason)),
	    TP_fast_assign(__entry->frames = frames;
			   __entry->reason = reason;),
	    TP_printk("frames=%u reason=%s", __entry->frames,
		      __print_symbolic(__entry->reason, UNWIND_USER_REASONS)));

#endif /* _TRACE_UNWIND_USER_H */

#include <trace/define_trace.h>
