// SPDX-License-Identifier: GPL-2.0
/*
 * Windows that are inside a total add nothing to the sum. But a total lacks what
 * was erased before it was read, as by a write to one .gcda file, and the windows
 * still have that. So their own sum is kept, as the least that each count can be.
 */
#include "capture/sum.h"
#include "lib/path.h"

struct floor {
	__u64 *sum;
	size_t len;
	__u64 counts[];
};

/* Whether the capture with these @runs is a whole window, and the first to be that one. */
bool is_new_window(struct captures *all, const struct vec *runs)
{
	const struct run *run = runs->at[0];
	const char *key = path_of("%s %s %s", run->boot, run->generation, run->window ?: "");

	if (runs->len > 1 || !run->window || run->part || dict_get(&all->floor_index, key))
		return false;
	dict_put(&all->floor_index, key, all);
	return true;
}

/* Note a window's @len @counts, of the unit or the profile whose own are at @sum. */
void add_window_counts(struct captures *all, __u64 *sum, const __u64 *counts, size_t len)
{
	char key[sizeof("0x") + 2 * sizeof(sum)];
	struct floor *floor;

	snprintf(key, sizeof(key), "%p", sum);
	floor = dict_get(&all->floor_index, key);
	if (!floor) {
		floor = arena_alloc(&all->arena, 1, sizeof(*floor) + len * sizeof(*counts));
		floor->sum = sum;
		floor->len = len;
		dict_put(&all->floor_index, key, floor);
		vec_add(&all->floors, floor);
	}
	add_counts(floor->counts, counts, len);
}

/* Return whether any count was too low. */
bool raise_to_windows(struct captures *all)
{
	const struct floor *floor;
	bool raised = false;

	vec_for_each(floor, &all->floors) {
		for (size_t i = 0; i < floor->len; i++) {
			if (floor->sum[i] >= floor->counts[i])
				continue;
			floor->sum[i] = floor->counts[i];
			raised = true;
		}
	}
	return raised;
}
