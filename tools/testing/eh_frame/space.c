// SPDX-License-Identifier: GPL-2.0
/*
 * The memory manager: a sorted array of mappings.
 */
#include "memory/pages.h"
#include "memory/registry.h"
#include "space.h"
#include "task.h"

__thread struct space space;

void space_rename(void)
{
	static u64 last_id;

	space.id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

void space_reset(void)
{
	memset(&space, 0, offsetof(struct space, areas));
	space_rename();
	task = (struct task){ .allocations = task.allocations };
}

void space_changed(void)
{
	space.seq += 2;
	for (unsigned int i = 0; i < space.count; i++)
		space.areas[i].seen = false;
}

struct area *space_find_file(u64 name)
{
	static __thread unsigned int last;

	for (unsigned int i = 0; i < space.count; i++) {
		struct area *area = &space.areas[(last + i) % space.count];

		if (area->map.file == name && area->file) {
			last = area - space.areas;
			return area;
		}
	}
	return NULL;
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
	space_changed();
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
}

void space_unmap(u64 start, u64 end)
{
	unsigned int first, last;

	space_split(start);
	space_split(end);
	first = first_after(start);
	last = first_after(end);
	space_changed();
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

u64 eh_mapping_version(u32 *seq)
{
	task_preempt(AT_MEMORY);
	*seq = space.seq;
	return space.id;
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

bool eh_mapping_is_unchanged(const struct eh_mapping *map)
{
	struct eh_mapping now;

	task.work.lookups++;
	look_up(map->start, EH_AT, &now);
	return !space.locked && now.start == map->start && now.end == map->end &&
	       now.offset == map->offset && now.file == map->file && now.flags == map->flags;
}

bool eh_backing_find(u64 addr, struct eh_backing *backing)
{
	return eh_mapping_find(NULL, EH_IMMEDIATE, addr, EH_AT, &backing->map);
}

/* The last page of a file is a copy, with zeroes after the end. */
bool eh_page_get(struct eh_page *page, u64 file, u64 pos)
{
	const struct area *area = space_find_file(file);

	task.work.peeks++;
	assert(!(pos % PAGE_SIZE));
	if (!area || pos >= area->map.size || space.file_error || space.pages_absent)
		return false;
	*page = (struct eh_page){ .bytes = area->file + pos };
	if (area->map.size - pos < PAGE_SIZE) {
		page->folio = memcpy(calloc(1, PAGE_SIZE), page->bytes, area->map.size - pos);
		page->bytes = (u8 *)page->folio;
	}
	space.folios_held++;
	return true;
}

bool eh_backing_get_page(struct eh_page *page, const struct eh_backing *backing, u64 pos)
{
	const struct eh_mapping *map = &backing->map;
	const struct area *area = space_find(map->start);

	assert(space.raced || (area && area->seen));
	if (!area || !area->map.file || pos - map->offset >= area->map.end - map->start)
		return map->file && eh_page_get(page, map->file, pos);
	/* A test may give an area bytes and no file. */
	task.work.peeks++;
	if (space.file_error || space.pages_absent)
		return false;
	*page = (struct eh_page){ .bytes = area->bytes + (map->start - area->map.start) +
					   (pos - map->offset) };
	space.folios_held++;
	return true;
}

void eh_page_put(struct eh_page *page, enum eh_mode mode)
{
	assert(space.folios_held--);
	free(page->folio);
}

enum eh_reason eh_registry_find(struct mm_struct *mm, u64 start, u64 end,
				struct eh_registration *found)
{
	const struct unwind_table *only = &space.registered.table;

	*found = space.registered;
	return start < only->code_start + only->code_size && end > only->code_start ?
	       EH_OK : EH_NO_TABLE;
}

/* Remote walks are tested in the guest. */
int eh_mapping_read_remote(struct mm_struct *mm, u64 addr, void *buf, size_t size)
{
	abort();
}

int eh_mapping_fault(struct mm_struct *mm, u64 addr, u64 own)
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
	if (!(area->map.flags & EH_MAP_MEMORY) && !(own && own == area->map.file))
		return -EFAULT;

	needed = faults_needed(area, addr);
	if (*needed == NEVER_PRESENT)
		return -EFAULT;
	*needed -= !!*needed;
	task.work.waits += space.faults_wait;
	return space.faults_wait;
}

static int read_file(const struct area *area, bool may_wait, u64 pos, void *buf, size_t size)
{
	const bool waits = space.pages_absent;

	task_must_hold_no_lock();
	assert(task.mode != EH_IMMEDIATE && pos % PAGE_SIZE + size <= PAGE_SIZE);
	task.work.file_reads++;
	if (!area->file || pos >= area->map.size)
		return -ENODATA;
	if (space.file_error || (waits && !may_wait))
		return space.file_error ?: -EFAULT;

	space.pages_absent = false;
	memset(buf, 0, size);
	memcpy(buf, area->file + pos, min_t(u64, size, area->map.size - pos));
	return waits;
}

int eh_mapping_read_file(struct mm_struct *mm, enum eh_mode mode, u64 addr, u64 file, u64 pos,
			 void *buf, size_t size)
{
	const struct area *area;

	task_preempt(AT_MEMORY);
	area = space_find(addr);
	if (!area || !file || area->map.file != file)
		return -EFAULT;
	return read_file(area, mode == EH_MAY_FAULT, pos, buf, size);
}

/* A struct file is a copy of one of the file's areas. */
int eh_file_read(struct file *file, u64 pos, void *buf, size_t size)
{
	return read_file((const struct area *)file, true, pos, buf, size);
}

void eh_file_describe(struct file *file, struct eh_mapping *map)
{
	const struct eh_mapping *its = &((const struct area *)file)->map;

	*map = (struct eh_mapping){
		.end = its->size, .file = its->file, .ctime = its->ctime, .size = its->size,
		.flags = EH_MAP_READ | (its->flags & EH_MAP_WATCHABLE),
	};
}

bool eh_file_is_unchanged(const struct eh_mapping *map)
{
	const struct area *area = space_find(map->start);

	return area && area->map.flags & EH_MAP_WATCHABLE && area->map.ctime == map->ctime &&
	       area->map.size == map->size;
}
