/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_INDEX_H
#define _EH_FRAME_INDEX_H

#include <linux/mutex.h>

/**
 * struct eh_index - search tables for the objects that come without one
 * @lock: protects @chunks, and is never held while memory is read or allocated
 * @chunks: the pieces of all those tables
 */
struct eh_index {
	struct mutex lock;	/* see above */
	struct eh_index_chunk *chunks;
};

void eh_index_init(struct eh_index *index);
void eh_index_destroy(struct eh_index *index);

#endif /* _EH_FRAME_INDEX_H */
