// SPDX-License-Identifier: GPL-2.0
/* Add raw profiles up. */
#include <sys/param.h>

#include "format/gcda.h"
#include "format/profraw.h"

bool profraw_same_shape(const struct profraw *a, const struct profraw *b)
{
	const struct profraw_shape *x = &a->shape, *y = &b->shape;

	return !strcmp(x->id, y->id) && x->version == y->version &&
	       x->nr_records == y->nr_records && x->nr_counters == y->nr_counters &&
	       x->bitmap_size == y->bitmap_size && x->names_size == y->names_size &&
	       x->nr_vtables == y->nr_vtables &&
	       same_bytes(x->records, y->records, x->nr_records * x->layout->record_size) &&
	       same_bytes(x->names, y->names, x->names_size) &&
	       same_bytes(x->vtables, y->vtables, x->nr_vtables * PROFRAW_VTABLE_SIZE);
}

/* The commonest first, so that the order of the inputs does not show. */
static int compare_values(const void *a, const void *b)
{
	const struct profraw_value *x = a, *y = b;

	return COMPARE(y->count, x->count) ?: COMPARE(x->value, y->value);
}

/* Put the sum of site number @index in @site, and return the number of its values. */
static size_t sum_site(struct profraw_value *site, const struct profraw *const both[2],
		       size_t index)
{
	size_t used = 0;

	for (int i = 0; i < 2; i++) {
		const size_t slots = both[i]->shape.slots;
		const struct profraw_value *from = both[i]->counts.values + index * slots;

		for (size_t slot = 0; slot < slots; slot++) {
			if (!from[slot].count)
				continue;
			site[used].count = 0;
			kerncov_profraw_add_value(site, used + 1, from[slot].value,
						  from[slot].count);
			used += !!site[used].count;
		}
	}
	qsort(site, used, sizeof(*site), compare_values);
	return used;
}

static void add_values(struct profraw *sum, const struct profraw *more)
{
	const struct profraw *const both[] = { sum, more };
	struct profraw_value site[2 * PROFRAW_MOST_VALUES], *values;
	size_t slots = 0;

	for (size_t i = 0; i < sum->shape.nr_sites; i++) {
		size_t used = sum_site(site, both, i);

		slots = MAX(slots, used);
	}
	sum->values_dropped |= slots > PROFRAW_MOST_VALUES;
	slots = MIN(slots, PROFRAW_MOST_VALUES);

	values = xcalloc(sum->shape.nr_sites * slots, sizeof(*values));
	for (size_t i = 0; i < sum->shape.nr_sites; i++) {
		size_t used = sum_site(site, both, i);

		memcpy(values + i * slots, site, MIN(used, slots) * sizeof(*site));
	}
	free(sum->counts.values);
	sum->counts.values = values;
	sum->shape.slots = slots;
}

/* Add a profile of the same shape. Return NULL, or why not. */
const char *profraw_add(struct profraw *sum, const struct profraw *more)
{
	const struct profraw_shape *shape = &sum->shape;

	if (shape->version & PROFRAW_FLAG_TEMPORAL)
		return "is a temporal profile, and times do not add up";

	/* A counter of one byte starts at 0xff, and becomes 0. */
	for (size_t i = 0; (shape->version & PROFRAW_FLAG_BYTES) && i < shape->nr_counters; i++)
		((__u8 *)sum->counts.counters)[i] &= ((__u8 *)more->counts.counters)[i];
	if (!(shape->version & PROFRAW_FLAG_BYTES))
		add_counts(sum->counts.counters, more->counts.counters, shape->nr_counters);
	for (size_t i = 0; i < shape->bitmap_size; i++)
		sum->counts.bitmap[i] |= more->counts.bitmap[i];
	add_values(sum, more);
	return NULL;
}

/* The file. The caller frees its data. */
struct blob profraw_bytes(const struct profraw *profile)
{
	struct blob blob = { .size = kerncov_profraw_encode(&profile->shape, &profile->counts,
							    NULL) };

	blob.data = xcalloc(blob.size + 1, 1);
	kerncov_profraw_encode(&profile->shape, &profile->counts, blob.data);
	return blob;
}

void profraw_free(struct profraw *profile)
{
	free((char *)profile->shape.id);
	free(profile->shape.records);
	free(profile->shape.names);
	free(profile->shape.vtables);
	free(profile->shape.vtable_names);
	free(profile->counts.values);
	free(profile->counts.counters);
	free(profile->counts.bitmap);
	free(profile);
}
