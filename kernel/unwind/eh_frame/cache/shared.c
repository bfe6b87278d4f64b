// SPDX-License-Identifier: GPL-2.0
/*
 * The system's table of shared rows, by inode.
 */
#include <linux/build_bug.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include "shared.h"

static_assert(sizeof(struct eh_shared) <= EH_OWNER_SIZE);

struct eh_shared __rcu *eh_shared_buckets[EH_SHARED_BUCKETS];
unsigned long eh_shared_count;

/* This covers changes to the two above, and @last_id. Readers use RCU. */
static DEFINE_SPINLOCK(lock);
static u64 last_id;

static unsigned int bucket_of(u64 inode)
{
	return hash_64(inode, 32) % EH_SHARED_BUCKETS;
}

static struct eh_shared *follow(struct eh_shared __rcu **link)
{
	return rcu_dereference_protected(*link, lockdep_is_held(&lock));
}

/* Does @map show just what the page cache has, of a file that cannot change unseen? */
static bool is_pristine(const struct eh_mapping *map)
{
	const u32 wanted = EH_MAP_READ | EH_MAP_SETTLED;

	return (map->flags & (wanted | EH_MAP_UNSTABLE)) == wanted;
}

static struct eh_part part_of(const struct eh_mapping *map, const struct eh_mapping *text)
{
	return (struct eh_part){ map->start - text->start, map->end - map->start, map->offset };
}

static void start_key(struct eh_shared_key *key, const struct eh_source *src)
{
	const struct eh_mapping *text = &src->object.image.text;

	key->inode = text->file.inode;
	key->ino = text->file.ino;
	key->generation = text->file.generation;
	key->ctime = text->ctime;
	key->size = text->size;
	key->abi = src->abi;
	key->text = part_of(text, text);
}

static bool same_part(const struct eh_part *a, const struct eh_part *b)
{
	return a->distance == b->distance && a->size == b->size && a->offset == b->offset;
}

/* The first with @key, or if not @whole, with what start_key() sets of it. */
static const struct eh_shared *find(const struct eh_shared_key *key, bool whole)
{
	const struct eh_shared *shared = rcu_dereference(eh_shared_buckets[bucket_of(key->inode)]);

	for (; shared; shared = rcu_dereference(shared->next)) {
		const struct eh_shared_key *its = &shared->key;

		if (its->inode != key->inode || its->ino != key->ino ||
		    its->generation != key->generation || its->ctime != key->ctime ||
		    its->size != key->size || its->abi != key->abi ||
		    !same_part(&its->text, &key->text))
			continue;
		if (!whole || (same_part(&its->header, &key->header) &&
			       same_part(&its->tables, &key->tables)))
			return shared;
	}
	return NULL;
}

/* Is a pristine mapping of the code's file at @distance from it? @map may be that one already. */
static bool find_part(struct eh_source *src, u64 distance, struct eh_mapping *map)
{
	const struct eh_mapping *text = &src->object.image.text;

	if (map->start != text->start + distance &&
	    eh_find_mapping(src->reader, text->start + distance, EH_AT, map))
		return false;
	/* A 32-bit program's addresses wrap, so rows from above its limit would differ. */
	return is_pristine(map) && eh_same_file(&map->file, &text->file) &&
	       map->end - 1 <= src->abi->word_mask;
}

static bool has_part(struct eh_source *src, const struct eh_part *wanted, struct eh_mapping *map)
{
	struct eh_part part;

	if (!find_part(src, wanted->distance, map))
		return false;
	part = part_of(map, &src->object.image.text);
	return same_part(&part, wanted);
}

bool eh_shared_open(struct eh_source *src)
{
	struct eh_image *image = &src->object.image;
	struct eh_shared_key key __uninitialized;
	const struct eh_shared *shared;
	u64 id = 0;

	if (!is_pristine(&image->text) || eh_spend(src->reader, 2 * EH_COST_LOOKUP, 0))
		return false;

	start_key(&key, src);
	rcu_read_lock();
	shared = find(&key, false);
	if (shared) {
		id = shared->id;
		key.header = shared->key.header;
		key.tables = shared->key.tables;
		image->entry = shared->entry;
		src->object.table = shared->table;
	}
	rcu_read_unlock();

	image->home = image->text;
	if (!id || !has_part(src, &key.header, &image->home) ||
	    !has_part(src, &key.tables, &image->home))
		return false;

	image->id = id;
	image->header = image->text.start + key.header.distance;
	image->tables = (struct eh_region){
		.file = image->text.file, .kind = EH_REGION_TABLES, .flags = EH_REGION_MOVED,
	};
	eh_region_enter_file(src->reader, &image->tables, &image->home);
	src->object.table.hdr += image->text.start;
	return true;
}

bool eh_may_share(const struct eh_source *src)
{
	const struct eh_image *image = &src->object.image;

	return is_pristine(&image->text) && is_pristine(&image->home) &&
	       !(image->tables.flags & (EH_MAP_UNSTABLE | EH_REGION_LOCAL));
}

static void unlink_shared(struct eh_shared __rcu **link)
{
	struct eh_shared *shared = follow(link);

	rcu_assign_pointer(*link, follow(&shared->next));
	WRITE_ONCE(eh_shared_count, eh_shared_count - 1);
	eh_free(&shared->rows->block);
}

static void drop(struct eh_shared __rcu **link)
{
	struct eh_shared *shared = follow(link);

	unlink_shared(link);
	eh_owner_free(&shared->owner);
}

static void link_shared(struct eh_shared __rcu **link, struct eh_shared *shared)
{
	RCU_INIT_POINTER(shared->next, follow(link));
	rcu_assign_pointer(*link, shared);
	WRITE_ONCE(eh_shared_count, eh_shared_count + 1);
	eh_owner_offer(&shared->owner);
}

/* The link that leads to @id, or the one that ends its bucket. */
static struct eh_shared __rcu **link_to(u64 id)
{
	struct eh_shared __rcu **link = &eh_shared_buckets[id % EH_SHARED_BUCKETS];

	while (follow(link) && follow(link)->id != id)
		link = &follow(link)->next;
	return link;
}

static enum eh_reclaimed reclaim(struct eh_owner *owner)
{
	if (!spin_trylock(&lock))
		return EH_RECLAIM_BUSY;
	unlink_shared(link_to(container_of(owner, struct eh_shared, owner)->id));
	spin_unlock(&lock);
	return EH_RECLAIM_GONE;
}

/* Add @shared, and drop the oldest in its bucket if that is then too long. */
static u64 insert(struct eh_shared *shared)
{
	const unsigned int bucket = bucket_of(shared->key.inode);
	struct eh_shared __rcu **link = &eh_shared_buckets[bucket];
	u64 id;

	spin_lock(&lock);
	id = EH_ID_SHARED | ++last_id * EH_SHARED_BUCKETS | bucket;
	shared->id = id;
	link_shared(link, shared);
	for (int i = 0; follow(link) && i < EH_SHARED_PER_BUCKET; i++)
		link = &follow(link)->next;
	if (follow(link))
		drop(link);
	spin_unlock(&lock);
	return id;
}

static u64 create(struct eh_source *src, const struct eh_shared_key *key)
{
	struct eh_rows *rows = eh_rows_new(src->reader, EH_CACHE_MIN_ROWS);
	struct eh_shared *shared = rows ? eh_owner_new(src->reader, reclaim) : NULL;

	if (!shared) {
		if (rows)
			eh_free(&rows->block);
		return 0;
	}
	shared->rows = rows;
	shared->key = *key;
	shared->entry = src->object.image.entry;
	shared->table = src->object.table;
	shared->table.hdr -= src->object.image.text.start;
	return insert(shared);
}

/* Is the code still there, and pristine, with nothing in the address space changed since @seq? */
static bool is_as_opened(struct eh_source *src, u32 seq)
{
	const struct eh_mapping *text = &src->object.image.text;
	struct eh_mapping map __uninitialized;

	return !eh_find_mapping(src->reader, text->start, EH_AT, &map) && is_pristine(&map) &&
	       eh_same_mapping(&map, text) && eh_mapping_seq_is(seq);
}

bool eh_shared_add(struct eh_source *src, u32 seq)
{
	struct eh_image *image = &src->object.image;
	struct eh_mapping header __uninitialized;
	struct eh_shared_key key __uninitialized;
	const struct eh_shared *shared;

	/* A mapping that had a private copy when it was read still says so now. */
	header.start = U64_MAX;
	if (!find_part(src, image->header - image->text.start, &header) || header.offset ||
	    !find_part(src, image->home.start - image->text.start, &image->home) ||
	    !is_as_opened(src, seq))
		return false;

	start_key(&key, src);
	key.header = part_of(&header, &image->text);
	key.tables = part_of(&image->home, &image->text);
	rcu_read_lock();
	shared = find(&key, true);
	image->id = shared ? shared->id : 0;
	rcu_read_unlock();
	if (image->id)
		return true;

	image->id = create(src, &key);
	/* Either a writer's eh_shared_forget() sees the new rows, or this sees the writer. */
	smp_mb();
	if (!image->id || is_as_opened(src, seq))
		return image->id;

	spin_lock(&lock);
	if (follow(link_to(image->id)))
		drop(link_to(image->id));
	spin_unlock(&lock);
	image->id = 0;
	return false;
}

bool eh_shared_replace(struct eh_reader *reader, u64 id, size_t old_size, struct eh_rows *rows)
{
	/* A new owner puts the rows on the list of the cgroup that pays for them. */
	struct eh_shared *new = eh_owner_new(reader, reclaim), *old;
	struct eh_shared __rcu **link;

	if (!new)
		return false;

	spin_lock(&lock);
	link = link_to(id);
	old = follow(link);
	if (!old || old->rows->block.size != old_size) {
		spin_unlock(&lock);
		eh_owner_free(&new->owner);
		return false;
	}
	new->id = id;
	new->rows = rows;
	new->key = old->key;
	new->table = old->table;
	new->entry = old->entry;
	link_shared(link, new);
	drop(&new->next);
	spin_unlock(&lock);
	return true;
}

static bool is_known(u64 inode)
{
	const struct eh_shared *shared;

	rcu_read_lock();
	shared = rcu_dereference(eh_shared_buckets[bucket_of(inode)]);
	while (shared && shared->key.inode != inode)
		shared = rcu_dereference(shared->next);
	rcu_read_unlock();
	return shared;
}

void eh_shared_forget(u64 inode)
{
	struct eh_shared __rcu **link = &eh_shared_buckets[bucket_of(inode)];

	if (likely(!is_known(inode)))
		return;

	spin_lock(&lock);
	while (follow(link)) {
		if (follow(link)->key.inode == inode)
			drop(link);
		else
			link = &follow(link)->next;
	}
	spin_unlock(&lock);
}
