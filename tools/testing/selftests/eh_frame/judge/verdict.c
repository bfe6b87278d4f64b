// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "known.h"
#include "verdict.h"

#define KERNEL_MAX_FRAMES	510
#define PLACES_PRINTED		60
#define RECENT			32

static const char *const names[NR_VERDICTS] = {
	"exact", "short", "skipped-caller", "invented", "absent",
};

/* How a chain that is not exact compares with that of frame pointers alone. */
enum comparison {
	NO_WORSE,
	FEWER,		/* both go wrong, and it has fewer true frames in all */
	WORSE,		/* it goes wrong or ends where the other is still true */
};

static const char *const comparison_names[] = { "", ", fewer frames", ", WORSE" };

/* The misses of one kind that have the same last true address. */
static struct place {
	u64 ip;
	bool innermost, after_guess;
	enum verdict verdict;
	enum comparison comparison;

	unsigned long count;
	struct site site;
	const char *excuse;
	bool is_known_error;
} *places;

/* The misses of the last RECENT steps. An empty chain marks a free slot. */
static struct miss {
	unsigned int place;
	struct chain got;
} recent[RECENT];

static unsigned long steps, arrivals, frame_pointer_verdicts[NR_VERDICTS];
static unsigned int nr_places, to_show;
static bool show_excused, excuse_missing_tables;

void verdict_show(unsigned int nr)
{
	to_show = nr;
}

void verdict_show_excused(void)
{
	show_excused = true;
}

void verdict_excuse_missing_tables(void)
{
	excuse_missing_tables = true;
}

static enum verdict classify(const struct chain *got, const struct chain *want)
{
	if (!got->nr)
		return ABSENT;
	if (chain_starts_with(want, got))
		return got->nr == want->nr || got->nr >= KERNEL_MAX_FRAMES ? EXACT : SHORT;
	return chain_includes(want, got) ? SKIPPED : INVENTED;
}

/* How many frames @got has before its first mistake. */
static unsigned int true_prefix(const struct chain *got, const struct chain *want)
{
	unsigned int nr = 0;

	while (nr < got->nr && nr < want->nr && got->ip[nr] == want->ip[nr])
		nr++;
	return nr;
}

/* How many it has before the first that is invented. Callers may be left out. */
static unsigned int true_frames(const struct chain *got, const struct chain *want)
{
	unsigned int nr = 0;

	for (unsigned int i = 0; i < want->nr && nr < got->nr; i++)
		nr += got->ip[nr] == want->ip[i];
	return nr;
}

/*
 * Debian's x86 libc keeps no frame pointers, so hardly any chain of theirs is
 * exact. They are taken to be right as far as they are true.
 */
static enum comparison compare(const struct step *step)
{
	const struct chain *on = step->got, *off = step->frame_pointers, *want = step->want;

	if (classify(off, want) == EXACT || true_prefix(off, want) > true_prefix(on, want))
		return WORSE;
	return true_frames(off, want) > true_frames(on, want) ? FEWER : NO_WORSE;
}

/* A return address can lie just past the end of its function. */
static bool frame_has_fde(const struct step *step, unsigned int frame)
{
	struct site site = site_at(step->tid, step->want->ip[frame] - !!frame);

	return site_has_fde(&site);
}

/* The functions of odd/wrong_rows.c have rows that fail, so the frame pointer is used. */
static bool frame_has_wrong_row(const struct step *step, unsigned int frame)
{
	struct site site = site_at(step->tid, step->want->ip[frame] - !!frame);
	u64 distance;

	return !fnmatch("wrong_*", site_symbol(&site, &distance) ?: "", 0);
}

/*
 * Did the walk lose the stack pointer, which most rows need, on its way to @frame?
 * An arm64 frame record can be anywhere in its frame, and i386's main() makes its
 * own after it has aligned the stack.
 */
static bool is_after_guess(const struct step *step, unsigned int frame)
{
	if (!excuse_missing_tables || !strcmp(step->abi, "x86_64"))
		return false;
	while (frame--)
		if (!frame_has_fde(step, frame) || frame_has_wrong_row(step, frame))
			return true;
	return false;
}

static void find_excuse(const struct step *step, struct place *place, unsigned int frame)
{
	static const unsigned int kinds[NR_VERDICTS] = {
		[SHORT] = MISS_SHORT, [SKIPPED] = MISS_SKIPPED, [INVENTED] = MISS_INVENTED,
	};
	unsigned int misses = kinds[place->verdict] | (place->comparison == WORSE ? MISS_WORSE : 0);

	if (place->verdict == ABSENT)
		return;
	if (excuse_missing_tables && !(misses & (MISS_INVENTED | MISS_WORSE)) &&
	    (place->after_guess || !frame_has_fde(step, frame))) {
		place->excuse = "no FDE";
		return;
	}
	place->excuse = known_error(step->abi, &place->site, place->innermost, misses);
	place->is_known_error = place->excuse;
}

static void show(const struct step *step, const struct place *place)
{
	if (!to_show || (place->excuse && !show_excused))
		return;
	to_show--;
	chain_print(names[place->verdict], step->got, step->tid);
	if (step->frame_pointers->nr)
		chain_print("frame pointers alone", step->frame_pointers, step->tid);
	chain_print("true stack", step->want, step->tid);
}

/* Returns an index in places[]. */
static unsigned int place_at(const struct step *step, enum verdict verdict, unsigned int frame)
{
	struct place *place, key = {
		.ip = step->want->ip[frame],
		.innermost = !frame,
		.after_guess = is_after_guess(step, frame),
		.verdict = verdict,
		.comparison = compare(step),
	};

	for (place = places; place < places + nr_places; place++)
		if (place->ip == key.ip && place->innermost == key.innermost &&
		    place->after_guess == key.after_guess && place->verdict == key.verdict &&
		    place->comparison == key.comparison)
			return place - places;

	key.site = site_at(step->tid, key.ip);
	find_excuse(step, &key, frame);
	places = reallocarray(places, nr_places + 1, sizeof(key));
	if (!places)
		err(2, "realloc");
	places[nr_places] = key;
	return nr_places++;
}

/*
 * The step from the last true address is the one that failed. But a wrong row can
 * give the right return address with the wrong registers, and fail the next step.
 */
static unsigned int place_to_blame(const struct step *step, enum verdict verdict)
{
	unsigned int frame = (true_prefix(step->got, step->want) ?: 1) - 1;
	unsigned int last = place_at(step, verdict, frame), callee;

	if (places[last].excuse || !frame)
		return last;
	/* Where a function calls itself, one frame too few shows only at the end of the run. */
	while (frame > 1 && step->want->ip[frame - 1] == step->want->ip[frame])
		frame--;
	callee = place_at(step, verdict, frame - 1);
	return places[callee].is_known_error ? callee : last;
}

void verdict_add(const struct step *step)
{
	enum verdict verdict = classify(step->got, step->want);
	struct miss *miss = &recent[steps++ % RECENT];

	frame_pointer_verdicts[classify(step->frame_pointers, step->want)]++;
	miss->got.nr = 0;
	if (verdict == EXACT)
		return;
	miss->place = place_to_blame(step, verdict);
	miss->got = *step->got;
	if (!places[miss->place].count++)
		show(step, &places[miss->place]);
}

void verdict_arrived(const struct chain *destination)
{
	for (struct miss *miss = recent; miss < recent + RECENT; miss++) {
		if (miss->got.nr != destination->nr + 1 ||
		    memcmp(miss->got.ip + 1, destination->ip, destination->nr * sizeof(u64)))
			continue;
		arrivals++;
		places[miss->place].count--;
		miss->got.nr = 0;
	}
}

struct totals verdict_totals(void)
{
	struct totals totals = {
		.steps = steps,
		.verdicts[EXACT] = steps,
		.compared = steps - frame_pointer_verdicts[ABSENT],
	};

	for (const struct place *place = places; place < places + nr_places; place++) {
		totals.verdicts[EXACT] -= place->count;
		totals.verdicts[place->verdict] += place->count;
		if (place->excuse)
			continue;
		totals.misses += place->count;
		totals.invented += place->verdict == INVENTED ? place->count : 0;
		totals.worse += place->comparison == WORSE ? place->count : 0;
	}
	return totals;
}

unsigned long verdict_misses_in(const char *prefix)
{
	unsigned long misses = 0;

	for (unsigned int i = 0; i < nr_places; i++)
		if (!strncmp(site_object(&places[i].site), prefix, strlen(prefix)))
			misses += places[i].count;
	return misses;
}

unsigned long verdict_steps(void)
{
	return steps;
}

/* Those with no excuse come first, and then those with the most misses. */
static int worst_first(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	if (!a->excuse != !b->excuse)
		return a->excuse ? 1 : -1;
	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return (a->ip > b->ip) - (a->ip < b->ip);
}

static void print_place(const struct place *place)
{
	u64 distance;
	const char *symbol = site_symbol(&place->site, &distance);

	printf("#   %6lu %s%s %s %s+%#jx", place->count, names[place->verdict],
	       comparison_names[place->comparison], place->innermost ? "at" : "under",
	       site_object(&place->site), place->site.offset);
	if (symbol)
		printf(" %s+%#jx", symbol, distance);
	if (place->excuse)
		printf(" (%s)", place->excuse);
	putchar('\n');
}

static void print_places(void)
{
	unsigned int printed = 0;

	qsort(places, nr_places, sizeof(*places), worst_first);
	for (unsigned int i = 0; i < nr_places; i++) {
		if (!places[i].count)
			continue;
		if (printed++ == PLACES_PRINTED) {
			printf("#   and more\n");
			break;
		}
		print_place(&places[i]);
	}
}

static void print_verdicts(const char *title, unsigned long nr, const unsigned long *counts)
{
	printf("# %ssteps %lu", title, nr);
	for (int verdict = 0; verdict < NR_VERDICTS; verdict++)
		printf(" %s %lu", names[verdict], counts[verdict]);
	printf(" (%.2f%% exact)\n", nr ? 100.0 * counts[EXACT] / nr : 0);
}

void verdict_print(void)
{
	struct totals totals = verdict_totals();
	unsigned long compared[WORSE + 1] = {};

	for (unsigned int i = 0; i < nr_places; i++)
		compared[places[i].comparison] += places[i].count;
	print_places();
	if (arrivals)
		printf("#   %lu exact chains show where a jump was about to land\n", arrivals);
	if (totals.compared) {
		print_verdicts("frame pointers alone: ", steps, frame_pointer_verdicts);
		printf("# against them: worse %lu fewer-frames %lu\n", compared[WORSE],
		       compared[FEWER]);
	}
	if (totals.misses)
		printf("# with no excuse: misses %lu invented %lu worse %lu\n", totals.misses,
		       totals.invented, totals.worse);
	print_verdicts("", steps, totals.verdicts);
}
