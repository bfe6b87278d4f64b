// SPDX-License-Identifier: GPL-2.0
/*
 * The memory manager: a sorted array of mappings.
 */
#include "memory/peek.h"
#include "memory/registry.h"
#include "space.h"
#include "task.h"

__thread struct space space;

void space_reset(void)
{
	memset(&space, 0, offsetof(struct space, areas));
	task = (struct task){ .allocations = task.allocations };
}

static bool is_watched(const struct area *area)
{
	return area->map.file.mount || area->map.flags & EH_MAP_EXEC;
}

/* Begin a change, in which touch() is called for each area that is locked for writing. */
static void change(void)
{
	space.seq += 2;
	for (unsigned int i = 0; i < space.count; i++) {
		if (!is_watched(&space.areas[i]))
			space.areas[i].seen = false;
	}
}

static void touch(struct area *area)
{
	area->seen = false;
	area->map.version = space.seq - 1;
	if (is_watched(area))
		space.code_seq = space.seq - 1;
}

void space_changed(void)
{
	change();
	for (unsigned int i = 0; i < space.count; i++)
		touch(&space.areas[i]);
}

struct eh_file space_file(u64 ino)
{
	return (struct eh_file){ .mount = !!ino, .ino = ino, .inode = ino };
}

/* The index of the first area that ends after @addr. */
static unsigned int first_after(u64 addr)
{
	unsigned int low = 0, high = space.count;

	while (low < high) {
		unsigned int mid = (low + high) / 2;

		if (space.areas[mid].map.end <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

struct area *space_find(u64 addr)
{
	unsigned int i = first_after(addr);

	return i < space.count && space.areas[i].map.start <= addr ? &space.areas[i] : NULL;
}

static struct area *insert(unsigned int i, struct area area)
{
	assert(space.count < MAX_AREAS);
	memmove(&space.areas[i + 1], &space.areas[i], (space.count++ - i) * sizeof(area));
	space.areas[i] = area;
	change();
	touch(&space.areas[i]);
	return &space.areas[i];
}

void space_split(u64 addr)
{
	struct area *low = space_find(addr), high;
	u64 size;

	if (!low || low->map.start == addr)
		return;

	size = addr - low->map.start;
	high = *low;
	high.map.start = addr;
	high.map.offset += size;
	high.bytes += size;
	if (high.faults_needed)
		high.faults_needed += size / PAGE_SIZE;
	low->map.end = addr;
	insert(low - space.areas + 1, high);
	touch(low);
}

void space_unmap(u64 start, u64 end)
{
	unsigned int first, last;

	space_split(start);
	space_split(end);
	first = first_after(start);
	last = first_after(end);
	change();
	for (unsigned int i = first; i < last; i++)
		touch(&space.areas[i]);
	memmove(&space.areas[first], &space.areas[last],
		(space.count - last) * sizeof(struct area));
	space.count -= last - first;
}

struct area *space_map(const struct area *area)
{
	struct area copy = *area;

	assert(copy.map.start < copy.map.end && !((copy.map.start | copy.map.end) % PAGE_SIZE));
	space_unmap(copy.map.start, copy.map.end);
	return insert(first_after(copy.map.start), copy);
}

static u8 *faults_needed(const struct area *area, u64 addr)
{
	static u8 none;

	if (!area->faults_needed)
		return &none;
	return &area->faults_needed[(addr - area->map.start) / PAGE_SIZE];
}

#ifndef OWN_MEMORY
u64 untagged_addr(u64 addr)
{
	return space.tagged ? addr & sign_extend64(addr, 55) : addr;
}

long copy_from_user_nofault(void *to, const void *from, size_t size)
{
	u64 addr = untagged_addr((u64)from), last = addr + size - 1;
	struct area *area;
	bool readable;
	u8 *bytes;

	task_preempt(AT_MEMORY);
	area = space_find(addr);
	readable = area && area->map.flags & EH_MAP_READ && last < area->map.end;
	task_must_not_fault();
	assert(space.raced || (space.unchecked && *space.unchecked) || (readable && area->seen));
	if (!readable || *faults_needed(area, addr) || *faults_needed(area, last)) {
		task.work.failed_loads++;
		return -EFAULT;
	}

	task.work.loads++;
	bytes = area->bytes + (addr - area->map.start);
	memcpy(to, bytes, size);
	if (space.after_load)
		space.after_load(bytes, size);
	return 0;
}
#endif

u32 eh_mapping_seq(void)
{
	task_preempt(AT_MEMORY);
	return space.seq;
}

bool eh_mapping_seq_is(u32 seq)
{
	task_preempt(AT_MEMORY);
	return seq == space.seq && !space.changing;
}

u64 eh_mapping_initial_sp(struct mm_struct *mm)
{
	return space.initial_sp;
}

void eh_mapping_hide_breakpoint(u64 addr, u64 *code)
{
}

static struct area *look_up(u64 addr, enum eh_side side, struct eh_mapping *map)
{
	unsigned int i = first_after(addr) - (side == EH_BELOW);

	*map = (struct eh_mapping){};
	if (i >= space.count || (side == EH_AT && addr < space.areas[i].map.start))
		return NULL;
	space.areas[i].seen = true;
	*map = space.areas[i].map;
	return &space.areas[i];
}

bool eh_mapping_find(struct mm_struct *mm, enum eh_mode mode, u64 addr, enum eh_side side,
		     struct eh_mapping *map)
{
	task_preempt(AT_MEMORY);
	task_must_hold_no_lock();
	task.work.lookups++;
	look_up(addr, side, map);
	return !space.locked && (!addr || addr != space.failing_lookup);
}

static bool is_unchanged(const struct eh_mapping *was)
{
	struct area *area = space_find(was->start);

	if (!area || area->map.version != READ_ONCE(was->version) ||
	    area->map.flags & ~was->flags & EH_MAP_EDITED)
		return false;
	area->seen = true;
	return true;
}

bool eh_mappings_unchanged(const struct eh_mapping *first, const struct eh_mapping *second)
{
	task_preempt(AT_MEMORY);
	task.work.checks++;
	return !space.locked && is_unchanged(first) && (!second->end || is_unchanged(second));
}

bool eh_backing_find(u64 addr, struct eh_backing *backing)
{
	return eh_mapping_find(NULL, EH_IMMEDIATE, addr, EH_AT, &backing->map);
}

void eh_page_put(struct eh_page *page)
{
	assert(space.folios_held--);
}

static bool get_page(struct eh_page *page, const u8 *bytes)
{
	space.folios_held++;
	page->bytes = bytes;
	return true;
}

bool eh_page_at_offset(struct eh_page *page, const struct eh_backing *backing, u64 pos)
{
	static __thread u8 copy[PAGE_SIZE];
	const struct area *area = space_find(backing->map.start);

	task.work.peeks++;
	pos &= PAGE_MASK;
	if (!area || !area->file || pos >= area->map.size || space.file_error)
		return false;
	memset(copy, 0, PAGE_SIZE);
	return get_page(page, memcpy(copy, area->file + pos, min(area->map.size - pos, PAGE_SIZE)));
}

bool eh_page_at_address(struct eh_page *page, const struct eh_backing *backing, u64 addr)
{
	const struct area *area = space_find(addr);

	task.work.peeks++;
	assert(space.raced || (area && area->seen && area->map.flags & EH_MAP_READ));
	return area && area->map.file.mount && !(area->map.flags & EH_MAP_EDITED) &&
	       !space.file_error &&
	       get_page(page, area->bytes + ((addr & PAGE_MASK) - area->map.start));
}

enum eh_reason eh_registry_find(struct mm_struct *mm, u64 start, u64 end,
				struct unwind_table *table)
{
	const struct unwind_table *only = &space.registered;

	*table = *only;
	return start < only->code_start + only->code_size && end > only->code_start ?
	       EH_OK : EH_NO_TABLE;
}

/* Remote walks are tested in the guest. */
int eh_mapping_read_remote(struct mm_struct *mm, u64 addr, void *buf, size_t size)
{
	abort();
}

int eh_mapping_fault(struct mm_struct *mm, u64 addr, const struct eh_file *own)
{
	struct area *area = space_find(addr);
	u8 *needed;

	task_might_wait_for_storage();
	if (space.changing && !task.killed)
		return -EAGAIN;
	task.work.faults++;
	if (task.killed)
		return -EINTR;
	if (!area || !(area->map.flags & EH_MAP_READ))
		return -EFAULT;
	if (!(area->map.flags & EH_MAP_MEMORY) &&
	    !(own->mount && eh_same_file(own, &area->map.file)))
		return -EFAULT;

	needed = faults_needed(area, addr);
	if (*needed == NEVER_PRESENT)
		return -EFAULT;
	*needed -= !!*needed;
	task.work.waits += space.faults_wait;
	return space.faults_wait;
}

/* The page cache holds every file, unless @space.file_error says otherwise. */
int eh_mapping_read_file(struct mm_struct *mm, enum eh_mode mode, u64 addr,
			 const struct eh_file *file, u64 pos, void *buf, size_t size)
{
	const struct area *area;

	task_preempt(AT_MEMORY);
	area = space_find(addr);
	task_must_hold_no_lock();
	assert(task.mode != EH_IMMEDIATE);
	task.work.file_reads++;
	assert(pos % PAGE_SIZE + size <= PAGE_SIZE);
	if (!area || !file->mount || !eh_same_file(&area->map.file, file))
		return -EFAULT;
	if (!area->file || pos >= area->map.size)
		return -ENODATA;
	if (space.file_error)
		return space.file_error;

	memset(buf, 0, size);
	memcpy(buf, area->file + pos, min_t(u64, size, area->map.size - pos));
	return 0;
}
