// SPDX-License-Identifier: GPL-2.0
/* The .profraw encoder. It is freestanding, and is compiled into the tool as well. */
#include <linux/kerncov_profraw.h>

#define WORD	sizeof(__u64)

/**
 * kerncov_profraw_clean_records() - take every address out of the records, and count their sites
 * @shape: with a copy of the records
 * @counters_delta: from the first record to the first counter
 * @bitmap_delta: likewise, to the bitmap
 *
 * A function's address becomes the hash of its name. Distances become those that
 * they would be if records, counters and bitmap all started at one address.
 */
void kerncov_profraw_clean_records(struct profraw_shape *shape, __u64 counters_delta,
				   __u64 bitmap_delta)
{
	const struct profraw_layout *layout = shape->layout;

	shape->nr_sites = 0;
	profraw_for_each_record(record, shape) {
		__u64 *function = record + layout->function_at;
		__u64 *bitmap = record + layout->bitmap_at;

		*(__u64 *)(record + PROFRAW_COUNTERS_AT) -= counters_delta;
		if (layout->bitmap_at && *(__u32 *)(record + layout->bitmap_size_at))
			*bitmap -= bitmap_delta;
		else if (layout->bitmap_at)
			*bitmap = 0;
		*function = *function ? *(__u64 *)record : 0;
		*(__u64 *)(record + layout->values_at) = 0;
		shape->nr_sites += kerncov_profraw_all_sites(layout, record);
	}
}

/* Look among @targets, sorted by address. LLVM's tools take 0 for a function of another binary. */
__u64 kerncov_profraw_name_at(const struct profraw_target *targets, unsigned long count,
			      __u64 address)
{
	while (count && address) {
		const struct profraw_target *middle = targets + count / 2;

		if (middle->address == address)
			return middle->name;
		if (middle->address < address) {
			targets = middle + 1;
			count--;
		}
		count /= 2;
	}
	return 0;
}

/* Add to a value's count, saturating. Return 0 if the site has no room for it. */
int kerncov_profraw_add_value(struct profraw_value *site, unsigned int slots, __u64 value,
			      __u64 count)
{
	struct profraw_value *found = (void *)0;

	for (struct profraw_value *slot = site; slot < site + slots; slot++) {
		if (slot->count ? slot->value == value : !found)
			found = slot;
	}
	if (!found)
		return 0;
	found->value = value;
	found->count = found->count + count < count ? ~0ULL : found->count + count;
	return 1;
}

/* The place to write to. With no @out, bytes are only counted. */
struct cursor {
	void *out;
	unsigned long at;
};

static void put(struct cursor *to, const void *data, unsigned long size)
{
	if (to->out && size)
		__builtin_memcpy(to->out + to->at, data, size);
	to->at += size;
}

static void put_u32(struct cursor *to, __u32 value)
{
	put(to, &value, sizeof(value));
}

static void put_padded(struct cursor *to, const void *data, unsigned long size)
{
	static const __u64 zero;

	put(to, data, size);
	put(to, &zero, -to->at % WORD);
}

static __u8 hex_digit(char c)
{
	return c <= '9' ? c - '0' : c - 'a' + 10;
}

/* All that comes before the counters. */
static void put_front(struct cursor *to, const struct profraw_shape *shape)
{
	const struct profraw_layout *layout = shape->layout;
	__u64 header[PROFRAW_FIELDS], id_size = 0;
	__u8 id[PROFRAW_ID_MAX];
	/* The deltas stay 0, as kerncov_profraw_clean_records() made them. */
	__u64 fields[PROFRAW_FIELDS] = {
		[PROFRAW_MAGIC_WORD] = PROFRAW_MAGIC,
		[PROFRAW_VERSION] = shape->version,
		[PROFRAW_RECORDS] = shape->nr_records,
		[PROFRAW_COUNTERS] = shape->nr_counters,
		[PROFRAW_PAD_AFTER_COUNTERS] = -profraw_counters_size(shape) % WORD,
		[PROFRAW_BITMAP_SIZE] = shape->bitmap_size,
		[PROFRAW_PAD_AFTER_BITMAP] = -shape->bitmap_size % WORD,
		[PROFRAW_NAMES_SIZE] = shape->names_size,
		[PROFRAW_VTABLES] = shape->nr_vtables,
		[PROFRAW_VTABLE_NAMES_SIZE] = shape->vtable_names_size,
		[PROFRAW_LAST_KIND] = layout->kinds - 1,
	};

	for (const char *hex = shape->id; hex[0] && hex[1] && id_size < sizeof(id); hex += 2)
		id[id_size++] = hex_digit(hex[0]) << 4 | hex_digit(hex[1]);
	fields[PROFRAW_IDS_SIZE] = id_size ? WORD + id_size + -id_size % WORD : 0;
	kerncov_profraw_put_header(layout, fields, header);
	put(to, header, kerncov_profraw_header_size(layout));
	if (id_size) {
		put(to, &id_size, sizeof(id_size));
		put_padded(to, id, id_size);
	}
	put(to, shape->records, shape->nr_records * layout->record_size);
}

static void put_sites(struct cursor *to, const struct profraw_value *values, __u32 nr_sites,
		      unsigned long slots)
{
	put_u32(to, nr_sites);
	for (__u32 site = 0; site < nr_sites; site++) {
		__u8 used = 0;

		for (unsigned long i = 0; i < slots; i++)
			used += !!values[site * slots + i].count;
		put(to, &used, 1);
	}
	put_padded(to, values, 0);

	for (unsigned long i = 0; i < nr_sites * slots; i++) {
		if (values[i].count)
			put(to, &values[i], sizeof(*values));
	}
}

/* One block for each function that has sites, even if they are empty. */
static void put_values(struct cursor *to, const struct profraw_shape *shape,
		       const struct profraw_value *values)
{
	const unsigned long slots = values ? shape->slots : 0;

	profraw_for_each_record(record, shape) {
		struct cursor start = *to;
		__u32 kinds = 0;

		if (!kerncov_profraw_all_sites(shape->layout, record))
			continue;
		to->at += 2 * sizeof(__u32);
		for (__u32 kind = 0; kind < PROFRAW_KINDS; kind++) {
			__u32 nr_sites = kerncov_profraw_sites(shape->layout, record, kind);

			if (!nr_sites)
				continue;
			put_u32(to, kind);
			put_sites(to, values, nr_sites, slots);
			kinds++;
			if (values)
				values += nr_sites * slots;
		}
		put_u32(&start, to->at - start.at);
		put_u32(&start, kinds);
	}
}

/* Where the counters are in the file. The bitmap follows them. */
unsigned long kerncov_profraw_counters_at(const struct profraw_shape *shape)
{
	struct cursor to = {};

	put_front(&to, shape);
	return to.at;
}

/* Write a raw profile to @out, unless that is a null pointer. Return its size, a multiple of 8. */
unsigned long kerncov_profraw_encode(const struct profraw_shape *shape,
				     const struct profraw_counts *counts, void *out)
{
	struct cursor to = { out };

	put_front(&to, shape);
	put_padded(&to, counts->counters, profraw_counters_size(shape));
	put_padded(&to, counts->bitmap, shape->bitmap_size);
	put_padded(&to, shape->names, shape->names_size);
	put(&to, shape->vtables, shape->nr_vtables * PROFRAW_VTABLE_SIZE);
	put_padded(&to, shape->vtable_names, shape->vtable_names_size);
	if (shape->nr_sites)
		put_values(&to, shape, counts->values);
	return to.at;
}
