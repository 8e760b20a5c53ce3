// SPDX-License-Identifier: GPL-2.0
/*
 * Notice captures that hold the same runs. Two overlap if they have the same
 * boot and generation, unless they are of different windows or different parts.
 */
#include "capture/capture.h"
#include "lib/error.h"
#include "lib/text.h"

/* In a key, for a run that is of no one window or part, and for any run at all. */
#define WHOLE	"\001"
#define ANY	"\002"

static char *key_of(const struct run *run, const char *window, const char *part)
{
	return format("%s\n%s\n%s\n%s", run->boot, run->generation, window, part);
}

/* The first input that had such a run, or NULL. */
static const char *first_input(const struct captures *all, const struct run *run,
			       const char *window, const char *part)
{
	char *key __scoped = key_of(run, window, part);

	return dict_get(&all->run_index, key);
}

/* An earlier input that overlaps @run. A sum was warned of when it was made, so not @input. */
static const char *find_overlap(const struct captures *all, const struct run *run,
				const char *input)
{
	const char *const windows[] = { run->window ?: ANY, WHOLE };
	const char *const parts[] = { run->part ?: ANY, WHOLE };

	for (int i = 0; i < 4; i++) {
		const char *other = first_input(all, run, windows[i / 2], parts[i % 2]);

		if (other && strcmp(other, input))
			return other;
	}
	return NULL;
}

static void keep_run(struct captures *all, const struct run *run, const char *input)
{
	const char *const windows[] = { run->window ?: WHOLE, ANY };
	const char *const parts[] = { run->part ?: WHOLE, ANY };
	struct arena *arena = &all->arena;
	const struct run copy = {
		arena_text(arena, run->boot), arena_text(arena, run->generation),
		arena_text(arena, run->window), arena_text(arena, run->part),
	};

	vec_add(&all->runs, arena_copy(arena, &copy, sizeof(copy)));
	input = arena_text(arena, input);
	for (int i = 0; i < 4; i++) {
		char *key __scoped = key_of(run, windows[i / 2], parts[i % 2]);

		if (!dict_get(&all->run_index, key))
			dict_put(&all->run_index, key, input);
	}
}

/* Record a copy of @run, and warn if another input had some of the same. */
void captures_run(struct captures *all, const struct run *run, const char *input)
{
	const char *same, *overlap;

	/* A boot that gave no capture has an ID of zeros, and nothing can overlap with it. */
	if (!run->boot[strspn(run->boot, "0-")])
		return;
	same = first_input(all, run, run->window ?: WHOLE, run->part ?: WHOLE);
	overlap = all->quiet ? NULL : same ?: find_overlap(all, run, input);
	if (overlap)
		notice("%s and %s are from one boot with no reset between, so some runs count twice",
		       overlap, input);
	if (!same)
		keep_run(all, run, input);
}
