/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the code at a call's target says about the call.
 */
#ifndef _EH_FRAME_CALLEE_H
#define _EH_FRAME_CALLEE_H

#include "paths.h"

/* Does a path from @start reach a return, with the frame undone? This ends @s's own paths. */
bool eh_callee_returns(struct eh_search *s, u64 start);

/* Can a call have led to a frame? */
enum eh_lead {
	EH_LEAD_NEVER,		/* its target cannot get there, or not with such a frame */
	EH_LEAD_MAYBE,
	EH_LEAD_SHOWN,		/* its target is the frame's function, or jumps to that */
};

#define EH_ANY_SIZE	(-1)

/* Can the function at @start get to @s's address, with a frame of @size bytes there? */
enum eh_lead eh_callee_leads(struct eh_search *s, u64 start, s64 size);

/**
 * eh_call_leads() - tell a frame's return address from an old one
 * @src: the object that holds @ra
 * @ra: an address that follows a call
 * @ip: the frame's address
 * @size: from the frame's stack pointer to its caller's; or EH_ANY_SIZE
 * @lead: the answer
 *
 * Return: EH_OK, or a transient reason.
 */
enum eh_reason eh_call_leads(struct eh_source *src, u64 ra, u64 ip, s64 size, enum eh_lead *lead);

/**
 * eh_link_is_live() - tell whether a link register still holds its frame's return address
 * @src: the object that holds @ra
 * @ra: the register's value
 * @ip: the interrupted address
 *
 * Otherwise it is left over from a call that has returned to @ra, and the code has run
 * from there to @ip without writing the register.
 *
 * Return: true only if no path can have done that.
 */
bool eh_link_is_live(struct eh_source *src, u64 ra, u64 ip);

#endif /* _EH_FRAME_CALLEE_H */
