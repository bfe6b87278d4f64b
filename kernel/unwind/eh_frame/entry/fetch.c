// SPDX-License-Identifier: GPL-2.0
/*
 * The worker, which fetches what a walk lacked so that the next one has it.
 *
 * A file always maps to the same request, so one worker at a time serves it, and storage
 * that stalls holds up only the requests of its own filesystem. Some files lack something
 * at every walk. So fetches run up a debt, and none is made while that is too large.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/init.h>
#include <linux/irq_work.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

#include "control.h"
#include "main.h"
#include "task.h"

/**
 * struct request - a fetch
 * @busy: bit 0 is set from when it is asked for until it is done
 * @file: the file, which is held meanwhile
 * @pos: the offset of the address that wants a row
 * @exact: that address was interrupted
 * @methods: as in the walk
 * @abi: likewise
 * @paid_at: when the fetches that came this way will have been paid for
 * @irq_work: queues @work, which a walk at the event may not do itself
 * @work: makes the fetch
 */
static struct request {
	unsigned long busy;
	struct file *file;
	u64 pos;
	bool exact;
	u8 methods;
	const struct eh_abi *abi;
	u64 paid_at;
	struct irq_work irq_work;
	struct work_struct work;
} requests[EH_MAX_FETCHES];

/* The same for all of them. Two workers can race for this, which only forgives one a debt. */
static u64 all_paid_at;

static bool is_in_debt(const u64 *paid_at)
{
	return (s64)(READ_ONCE(*paid_at) - ktime_get_mono_fast_ns()) > EH_FETCH_CREDIT_NS;
}

static void add_debt(u64 *paid_at, u64 ns)
{
	WRITE_ONCE(*paid_at, max(READ_ONCE(*paid_at), ktime_get_mono_fast_ns()) + ns);
}

static struct request *request_for(const struct eh_mapping *map)
{
	return &requests[(reciprocal_scale(hash_32(map->device, 32), EH_MAX_FETCHES) +
			  reciprocal_scale(hash_64(map->file, 32), EH_MAX_FS_FETCHES)) %
			 EH_MAX_FETCHES];
}

/* The walk may have lost a race, and got some other file, or one that is still being opened. */
static bool is_valid(const struct request *request)
{
	const fmode_t readable = FMODE_OPENED | FMODE_READ;
	struct eh_mapping map;

	if ((request->file->f_mode & readable) != readable)
		return false;
	eh_file_describe(request->file, &map);
	return request_for(&map) == request;
}

static void run_fetch(struct work_struct *work)
{
	struct request *request = container_of(work, struct request, work);
	struct eh_walk *walk = kvmalloc_obj(*walk, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	struct file *file = request->file;
	bool helped = false;
	u64 cost = 0;

	if (walk && is_valid(request)) {
		eh_reader_open(&walk->reader, EH_MAY_FAULT);
		walk->reader.file = file;
		eh_lookup_open(&walk->lookup, request->abi, &walk->reader, request->methods);
		helped = eh_fetch(&walk->lookup, request->pos, request->exact, &cost);
		eh_lookup_close(&walk->lookup);
		eh_reader_close(&walk->reader);
	}
	kvfree(walk);
	/* fput() would keep the mount busy for another tick. */
	__fput_sync(file);

	eh_report_fetch(cost);
	add_debt(&request->paid_at, cost * EH_FETCH_FILE_NS + (helped ? 0 : EH_FETCH_FAILURE_NS));
	add_debt(&all_paid_at, cost * EH_FETCH_CPU_NS / num_online_cpus());
	clear_bit_unlock(0, &request->busy);
}

static void queue_fetch(struct irq_work *work)
{
	queue_work(system_dfl_wq, &container_of(work, struct request, irq_work)->work);
}

/* Returns whether a request was made. */
static bool request_fetch(const struct eh_walk *walk, const struct eh_slot *slot)
{
	const struct eh_mapping *map = &slot->object.image.text;
	struct request *request = request_for(map);
	const bool immediate = eh_is_immediate(&walk->reader);

	if (is_in_debt(&request->paid_at) || is_in_debt(&all_paid_at)) {
		eh_count_immediate(EH_IMMEDIATE_BACKED_OFF, immediate);
		return false;
	}
	if (test_and_set_bit_lock(0, &request->busy))
		return false;

	request->file = eh_mapping_get_file(slot->wanted);
	if (!request->file) {
		clear_bit_unlock(0, &request->busy);
		return false;
	}
	request->pos = slot->wanted - map->start + map->offset;
	request->exact = slot->wanted_exact;
	request->methods = walk->methods;
	request->abi = walk->abi;
	irq_work_queue(&request->irq_work);
	eh_count_immediate(EH_IMMEDIATE_FETCHES, immediate);
	return true;
}

void eh_request_fetches(const struct eh_walk *walk)
{
	const struct eh_view *view = &walk->lookup.view;
	unsigned int left = EH_MAX_WALK_FETCHES;

	for (unsigned int i = 0; i < view->count && left; i++) {
		if (view->slots[i].walk == view->walk && view->slots[i].wanted)
			left -= request_fetch(walk, &view->slots[i]);
	}
}

unsigned int eh_fetches_pending(void)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < EH_MAX_FETCHES; i++)
		count += test_bit(0, &requests[i].busy);
	return count;
}

void __init eh_fetch_start(void)
{
	for (unsigned int i = 0; i < EH_MAX_FETCHES; i++) {
		init_irq_work(&requests[i].irq_work, queue_fetch);
		INIT_WORK(&requests[i].work, run_fetch);
	}
}

void eh_fetch_stop(void)
{
	for (unsigned int i = 0; i < EH_MAX_FETCHES; i++) {
		irq_work_sync(&requests[i].irq_work);
		flush_work(&requests[i].work);
	}
}
