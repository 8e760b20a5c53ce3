// SPDX-License-Identifier: GPL-2.0
/* What one sum has beyond another of the same boot. */
#include "capture/capture.h"
#include "lib/path.h"

static void subtract_counts(__u64 *counts, const __u64 *less, size_t len)
{
	for (size_t i = 0; i < len; i++)
		subtract_count(&counts[i], less[i]);
}

#define unit_key(unit) \
	path_of("%s %x %s", (unit)->ids.len ? (char *)(unit)->ids.at[0] : "", \
		(unit)->gcda.table->stamp, (unit)->path)

/* Take the counts of @less out of @all. A raw profile's bitmaps keep their bits. */
void captures_subtract(struct captures *all, const struct captures *less)
{
	struct dict units __scoped_dict = {};
	const struct profraw *raw, *other;
	const struct unit *unit;

	vec_for_each(unit, &less->units)
		dict_put(&units, unit_key(unit), &unit->gcda);
	vec_for_each(unit, &all->units) {
		const struct gcda *known = dict_get(&units, unit_key(unit));

		if (known && kerncov_gcda_same_shape(known->table, unit->gcda.table))
			subtract_counts(unit->gcda.counts, known->counts,
					known->table->nr_counters);
	}
	vec_for_each(raw, &all->profiles) {
		vec_for_each(other, &less->profiles) {
			if (profraw_same_shape(raw, other) &&
			    !(raw->shape.version & PROFRAW_FLAG_BYTES))
				subtract_counts(raw->counts.counters, other->counts.counters,
						raw->shape.nr_counters);
		}
	}
}
