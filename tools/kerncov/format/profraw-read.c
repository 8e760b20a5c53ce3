// SPDX-License-Identifier: GPL-2.0
/* Read raw profiles, ours or compiler-rt's, into a form that is the same for every run. */
#include <sys/param.h>

#include "format/profraw.h"
#include "lib/error.h"
#include "lib/text.h"

#define WORD		sizeof(__u64)
#define MAX_SLOTS	0x1000000UL	/* in all sites */

struct bytes {
	const char *start;
	size_t at;
	size_t size;
	bool overrun;
};

struct vtable {
	__u64 name;
	__u64 address;
	__u32 size;
};

struct reader {
	struct bytes in;
	struct profraw *profile;
	struct profraw_target *functions;
	struct profraw_target *vtables;		/* "name" is the index */
};

/* Pass over @count items, and return the first. */
static const void *take(struct bytes *in, __u64 count, size_t size)
{
	const char *first = in->start + in->at;

	if (count > (in->size - in->at) / size)
		in->overrun = true;
	else
		in->at += count * size;
	return first;
}

/* Copy @count items, and pass over the @padding behind them. */
static void *take_copy(struct bytes *in, __u64 count, size_t size, __u64 padding)
{
	const void *first = take(in, count, size);

	take(in, padding, 1);
	return in->overrun ? NULL : xcopy(first, count * size);
}

static __u32 take_u32(struct bytes *in)
{
	const void *at = take(in, 1, sizeof(__u32));
	__u32 value = 0;

	if (!in->overrun)
		memcpy(&value, at, sizeof(value));
	return value;
}

static int compare_targets(const void *a, const void *b)
{
	const struct profraw_target *x = a, *y = b;

	return COMPARE(x->address, y->address);
}

/* Note where functions and vtables were, before the records lose their addresses. */
static void list_targets(struct reader *rd)
{
	const struct profraw_shape *shape = &rd->profile->shape;
	const struct vtable *vtables = shape->vtables;
	size_t count = 0;

	rd->functions = xcalloc(shape->nr_records, sizeof(*rd->functions));
	profraw_for_each_record(record, shape) {
		rd->functions[count].address = *(__u64 *)(record + shape->layout->function_at);
		rd->functions[count++].name = *(__u64 *)record;
	}
	qsort(rd->functions, count, sizeof(*rd->functions), compare_targets);

	rd->vtables = xcalloc(shape->nr_vtables, sizeof(*rd->vtables));
	for (size_t i = 0; i < shape->nr_vtables; i++)
		rd->vtables[i] = (struct profraw_target){ vtables[i].address, i };
	qsort(rd->vtables, shape->nr_vtables, sizeof(*rd->vtables), compare_targets);
}

/* Every run puts vtable number @index here. */
static __u64 vtable_place(size_t index)
{
	return (__u64)(index + 1) << 32;
}

static __u64 vtable_at(const struct reader *rd, __u64 address)
{
	const struct vtable *vtables = rd->profile->shape.vtables;
	size_t low = 0, high = rd->profile->shape.nr_vtables;
	const struct profraw_target *found;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (rd->vtables[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	found = low ? &rd->vtables[low - 1] : NULL;
	return found && address - found->address < vtables[found->name].size ?
	       vtable_place(found->name) : 0;
}

/* Read one kind's sites into @site on, or with none, only find the slots that they need. */
static bool take_sites(struct reader *rd, struct bytes *in, __u32 kind, __u32 nr_sites,
		       struct profraw_value *site)
{
	struct profraw_shape *shape = &rd->profile->shape;
	const __u8 *used;

	if (take_u32(in) != kind || take_u32(in) != nr_sites)
		return false;
	used = take(in, nr_sites, 1);
	take(in, -nr_sites % WORD, 1);
	for (size_t i = 0; i < nr_sites && !in->overrun; i++) {
		const char *pairs = take(in, used[i], sizeof(*site));

		shape->slots = MAX(shape->slots, used[i]);
		for (int n = 0; site && n < used[i]; n++) {
			struct profraw_value pair;

			memcpy(&pair, pairs + n * sizeof(pair), sizeof(pair));
			if (kind == PROFRAW_CALL)
				pair.value = kerncov_profraw_name_at(rd->functions,
								     shape->nr_records, pair.value);
			else if (kind == PROFRAW_VTABLE)
				pair.value = vtable_at(rd, pair.value);
			if (pair.count)
				kerncov_profraw_add_value(site + i * shape->slots, shape->slots,
							  pair.value, pair.count);
		}
	}
	return true;
}

/* Each function that has value sites has a block, which starts with its size. */
static const char *take_values(struct reader *rd, struct bytes *in, struct profraw_value *site)
{
	const struct profraw_shape *shape = &rd->profile->shape;

	profraw_for_each_record(record, shape) {
		size_t start = in->at, size;
		bool good = true;

		if (!kerncov_profraw_all_sites(shape->layout, record))
			continue;
		size = take_u32(in);
		take_u32(in);
		for (__u32 kind = 0; good && kind < PROFRAW_KINDS; kind++) {
			size_t nr_sites = kerncov_profraw_sites(shape->layout, record, kind);

			good = !nr_sites || take_sites(rd, in, kind, nr_sites, site);
			if (site)
				site += nr_sites * shape->slots;
		}
		if (in->overrun)
			return "is cut short";
		if (!good || in->at - start != size)
			return "is damaged";
	}
	return NULL;
}

static const char *take_header(struct bytes *in, struct profraw_shape *shape, __u64 *fields)
{
	const __u64 *header = take(in, 2, WORD), *ids;
	__u64 size;

	if (in->overrun)
		return "is cut short";
	if (header[PROFRAW_MAGIC_WORD] != PROFRAW_MAGIC)
		return "is not a raw profile of a 64-bit, little-endian machine";
	shape->version = header[PROFRAW_VERSION];
	shape->layout = kerncov_profraw_layout(shape->version);
	if (!shape->layout)
		return problem_text("has raw version %u, and kerncov knows %d to %d",
				    (__u32)shape->version, PROFRAW_OLDEST, PROFRAW_NEWEST);
	take(in, kerncov_profraw_header_size(shape->layout) - 2 * WORD, 1);
	if (in->overrun)
		return "is cut short";
	kerncov_profraw_get_header(shape->layout, header, fields);
	if (fields[PROFRAW_UNIFORM_COUNTERS] || fields[PROFRAW_PAD_AFTER_UNIFORM])
		return "has the uniform counters of a GPU, which kerncov does not read";

	ids = take(in, fields[PROFRAW_IDS_SIZE], 1);
	if (in->overrun)
		return "is cut short";
	size = fields[PROFRAW_IDS_SIZE];
	if (size % WORD || (size && *ids > MIN(size - WORD, PROFRAW_ID_MAX)))
		return "has a damaged build ID, or one of over 32 bytes";
	shape->id = size ? hex(ids + 1, *ids) : hex("", 0);
	return NULL;
}

static const char *take_profile(struct reader *rd)
{
	struct profraw_shape *shape = &rd->profile->shape;
	struct profraw_counts *counts = &rd->profile->counts;
	struct bytes *in = &rd->in, again;
	__u64 fields[PROFRAW_FIELDS] = {};
	const char *problem = take_header(in, shape, fields);

	if (problem)
		return problem;
	shape->nr_records = fields[PROFRAW_RECORDS];
	shape->nr_counters = fields[PROFRAW_COUNTERS];
	shape->bitmap_size = fields[PROFRAW_BITMAP_SIZE];
	shape->names_size = fields[PROFRAW_NAMES_SIZE];
	shape->nr_vtables = fields[PROFRAW_VTABLES];
	shape->vtable_names_size = fields[PROFRAW_VTABLE_NAMES_SIZE];

	shape->records = take_copy(in, shape->nr_records, shape->layout->record_size,
				   fields[PROFRAW_PAD_BEFORE_COUNTERS]);
	counts->counters = take_copy(in, shape->nr_counters,
				     shape->version & PROFRAW_FLAG_BYTES ? 1 : WORD,
				     fields[PROFRAW_PAD_AFTER_COUNTERS]);
	counts->bitmap = take_copy(in, shape->bitmap_size, 1, fields[PROFRAW_PAD_AFTER_BITMAP]);
	shape->names = take_copy(in, shape->names_size, 1, -shape->names_size % WORD);
	shape->vtables = take_copy(in, shape->nr_vtables, PROFRAW_VTABLE_SIZE, 0);
	shape->vtable_names = take_copy(in, shape->vtable_names_size, 1,
					-shape->vtable_names_size % WORD);
	if (in->overrun)
		return "is cut short";

	list_targets(rd);
	kerncov_profraw_clean_records(shape, fields[PROFRAW_COUNTERS_DELTA],
				      fields[PROFRAW_BITMAP_DELTA]);
	for (size_t i = 0; i < shape->nr_vtables; i++)
		((struct vtable *)shape->vtables)[i].address = vtable_place(i);

	again = *in;
	problem = take_values(rd, in, NULL);
	if (problem)
		return problem;
	if (shape->nr_sites * shape->slots > MAX_SLOTS)
		return problem_text("needs room for more than the limit of %lu values", MAX_SLOTS);
	counts->values = xcalloc(shape->nr_sites * shape->slots, sizeof(*counts->values));
	return take_values(rd, &again, counts->values);
}

/* Add a struct profraw for each profile in @blob. Return NULL, or why the last is not whole. */
const char *profraw_parse(struct vec *profiles, struct blob blob)
{
	struct reader rd = { .in = { .start = blob.data, .size = blob.size } };
	const char *problem;

	do {
		rd = (struct reader){ rd.in, xcalloc(1, sizeof(*rd.profile)) };
		vec_add(profiles, rd.profile);
		problem = rd.in.at % WORD ? "is damaged" : take_profile(&rd);
		free(rd.functions);
		free(rd.vtables);
		while (rd.in.at < rd.in.size && !rd.in.start[rd.in.at])
			rd.in.at++;
	} while (!problem && rd.in.at < rd.in.size);
	return problem;
}
