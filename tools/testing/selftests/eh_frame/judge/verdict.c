// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/maps.h"
#include "verdict.h"

#define KERNEL_MAX_FRAMES	510
#define MAX_PLACES		4096
#define PLACES_PRINTED		60
#define RECENT			32

static const char *const names[NR_VERDICTS] = {
	"exact", "short", "skipped-caller", "invented", "absent",
};

/* The misses of one kind at one address. */
static struct place {
	u64 ip;
	enum verdict verdict;
	unsigned long count;
	char name[PLACE_MAX];
} places[MAX_PLACES];

/* The misses of the last RECENT steps. */
static struct miss {
	struct place *place;
	struct chain got;
} recent[RECENT];

static unsigned long counts[NR_VERDICTS], steps, arrivals;
static unsigned int nr_places, to_show;

void verdict_show(unsigned int nr)
{
	to_show = nr;
}

static enum verdict classify(const struct chain *got, const struct chain *want)
{
	if (!got)
		return ABSENT;
	if (chain_starts_with(want, got))
		return got->nr == want->nr || got->nr >= KERNEL_MAX_FRAMES ? EXACT : SHORT;
	return chain_includes(want, got) ? SKIPPED : INVENTED;
}

static struct place *find_place(pid_t tid, u64 ip, enum verdict verdict)
{
	struct maps maps = {};
	struct place *place;

	for (place = places; place < places + nr_places; place++)
		if (place->ip == ip && place->verdict == verdict)
			return place;
	if (nr_places == MAX_PLACES)
		return NULL;
	nr_places++;
	place->ip = ip;
	place->verdict = verdict;
	maps_read(&maps, tid);
	maps_place(&maps, ip, place->name);
	maps_free(&maps);
	return place;
}

void verdict_add(pid_t tid, const struct chain *got, const struct chain *want)
{
	enum verdict verdict = classify(got, want);
	struct miss *miss = &recent[steps++ % RECENT];
	struct place *place;

	counts[verdict]++;
	miss->place = NULL;
	if (verdict == EXACT)
		return;
	place = find_place(tid, want->ip[0], verdict);
	if (!place)
		return;
	place->count++;
	if (!got)
		return;
	miss->place = place;
	miss->got = *got;
	if (place->count == 1 && to_show) {
		to_show--;
		chain_print(names[verdict], got, tid);
		chain_print("true stack", want, tid);
	}
}

void verdict_arrived(const struct chain *destination)
{
	for (struct miss *miss = recent; miss < recent + RECENT; miss++) {
		if (!miss->place || miss->got.nr != destination->nr + 1 ||
		    memcmp(miss->got.ip + 1, destination->ip, destination->nr * sizeof(u64)))
			continue;
		counts[miss->place->verdict]--;
		counts[EXACT]++;
		arrivals++;
		miss->place->count--;
		miss->place = NULL;
	}
}

unsigned long verdict_count(enum verdict verdict)
{
	return counts[verdict];
}

unsigned long verdict_misses_in(const char *prefix)
{
	unsigned long misses = 0;

	for (unsigned int i = 0; i < nr_places; i++)
		if (!strncmp(places[i].name, prefix, strlen(prefix)))
			misses += places[i].count;
	return misses;
}

unsigned long verdict_steps(void)
{
	return steps;
}

static int most_first(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return (a->ip > b->ip) - (a->ip < b->ip);
}

void verdict_print(void)
{
	qsort(places, nr_places, sizeof(*places), most_first);
	for (unsigned int i = 0; i < nr_places && places[i].count; i++) {
		if (i == PLACES_PRINTED) {
			printf("#   and more\n");
			break;
		}
		printf("#   %6lu %-14s %s\n", places[i].count, names[places[i].verdict],
		       places[i].name);
	}
	if (arrivals)
		printf("#   %lu exact chains show where a jump was about to land\n", arrivals);
	printf("# steps %lu", steps);
	for (int verdict = 0; verdict < NR_VERDICTS; verdict++)
		printf(" %s %lu", names[verdict], counts[verdict]);
	printf(" (%.2f%% exact)\n", steps ? 100.0 * counts[EXACT] / steps : 0);
}
