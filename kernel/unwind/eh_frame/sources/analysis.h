/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The last source of rows: the code itself.
 */
#ifndef _EH_FRAME_ANALYSIS_H
#define _EH_FRAME_ANALYSIS_H

#include "source.h"

/* As eh_table_row(). The row is a guess, and holds only while the code stays as it is. */
enum eh_reason eh_analysis_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);

#endif /* _EH_FRAME_ANALYSIS_H */
