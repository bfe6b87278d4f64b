/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_LOOKUP_H
#define _EH_FRAME_LOOKUP_H

#include "../cache/cache.h"
#include "../sources/index.h"
#include "../sources/source.h"

struct eh_frame;

/**
 * struct eh_lookup - what one walk needs to find rows
 * @source: the sources, and the object that was last looked up
 * @view: the process's cache
 * @own_index: the index, if there is no cache to hold it
 */
struct eh_lookup {
	struct eh_source source;
	struct eh_cache_view view;
	struct eh_index own_index;
};

void eh_lookup_open(struct eh_lookup *lookup, const struct eh_abi *abi, struct eh_reader *reader);

/* This must follow eh_lookup_open(), though @cache may be NULL. */
void eh_lookup_use_cache(struct eh_lookup *lookup, struct eh_cache *cache);

void eh_lookup_close(struct eh_lookup *lookup);

/*
 * Make @lookup->source.object the one at @addr. Returns EH_OK, whether or not it
 * has tables; EH_NOT_CODE, with only &eh_image.text set; or a reason that may pass.
 */
enum eh_reason eh_lookup_object(struct eh_lookup *lookup, u64 addr);

/**
 * eh_lookup_row() - find the row for a frame
 * @lookup: the lookup
 * @ip: the frame's address
 * @exact: it was interrupted there, so @ip is not a return address
 * @row: the result. If no source has one, it is of kind EH_ROW_NONE
 * @frame: the frame's registers, or NULL if they have not been worked out yet
 *
 * This is also what shows that an address is code, so it comes before the
 * address is reported.
 *
 * Return: as eh_lookup_object().
 */
enum eh_reason eh_lookup_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row,
			     struct eh_frame *frame);

/* Correct @row, which the tables gave for @ip, or fail, if the code shows it to be wrong. */
enum eh_reason eh_check_row(struct eh_source *source, u64 ip, bool exact, struct eh_row *row);

/* A part of that, for an interrupted address in a row that begins at @start. */
enum eh_reason eh_update_late_row(struct eh_source *source, u64 ip, u64 start, struct eh_row *row);

#endif /* _EH_FRAME_LOOKUP_H */
