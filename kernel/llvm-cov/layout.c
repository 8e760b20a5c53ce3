// SPDX-License-Identifier: GPL-2.0
/* The versions of the raw profile. This is freestanding, and is compiled into the tool as well. */
#include <linux/kerncov_profraw.h>

#define FIELD(name)	(1U << PROFRAW_##name)
#define SINCE_11	(FIELD(UNIFORM_COUNTERS) | FIELD(PAD_AFTER_UNIFORM) | FIELD(UNIFORM_DELTA))
#define SINCE_10	(SINCE_11 | FIELD(VTABLES) | FIELD(VTABLE_NAMES_SIZE))
#define SINCE_9		(SINCE_10 | FIELD(BITMAP_SIZE) | FIELD(PAD_AFTER_BITMAP) | \
			 FIELD(BITMAP_DELTA))

static const struct profraw_layout layouts[PROFRAW_NEWEST - PROFRAW_OLDEST + 1] = {
	{
		.absent = SINCE_9, .kinds = 2, .record_size = 48,
		.function_at = 24, .values_at = 32, .sites_at = 44,
	}, {
		.absent = SINCE_10, .kinds = 2, .record_size = 64, .bitmap_at = 24,
		.function_at = 32, .values_at = 40, .sites_at = 52, .bitmap_size_at = 56,
	}, {
		.absent = SINCE_11, .kinds = 3, .record_size = 64, .bitmap_at = 24,
		.function_at = 32, .values_at = 40, .sites_at = 52, .bitmap_size_at = 60,
	}, {
		.kinds = 3, .record_size = 72, .bitmap_at = 32,
		.function_at = 40, .values_at = 48, .sites_at = 60, .bitmap_size_at = 68,
	},
};

/* The layout of @version, whose upper half holds flags, or a null pointer if it is unknown. */
const struct profraw_layout *kerncov_profraw_layout(__u64 version)
{
	__u32 number = (__u32)version;

	if (number < PROFRAW_OLDEST || number > PROFRAW_NEWEST)
		return (void *)0;
	return &layouts[number - PROFRAW_OLDEST];
}

static int has_field(const struct profraw_layout *layout, int field)
{
	return !(layout->absent >> field & 1);
}

unsigned int kerncov_profraw_header_size(const struct profraw_layout *layout)
{
	unsigned int size = 0;

	for (int i = 0; i < PROFRAW_FIELDS; i++)
		size += has_field(layout, i) * sizeof(__u64);
	return size;
}

/* Write those of the PROFRAW_FIELDS @fields that the version has. */
void kerncov_profraw_put_header(const struct profraw_layout *layout, const __u64 *fields,
				__u64 *out)
{
	for (int i = 0; i < PROFRAW_FIELDS; i++) {
		if (has_field(layout, i))
			*out++ = fields[i];
	}
}

/* The reverse, with 0 for the others. */
void kerncov_profraw_get_header(const struct profraw_layout *layout, const __u64 *in, __u64 *fields)
{
	for (int i = 0; i < PROFRAW_FIELDS; i++)
		fields[i] = has_field(layout, i) ? *in++ : 0;
}

/* The number of @record's value sites of one @kind. */
unsigned int kerncov_profraw_sites(const struct profraw_layout *layout, const void *record,
				   unsigned int kind)
{
	const __u16 *sites = record + layout->sites_at;

	return kind < layout->kinds ? sites[kind] : 0;
}

unsigned int kerncov_profraw_all_sites(const struct profraw_layout *layout, const void *record)
{
	unsigned int sites = 0;

	for (int kind = 0; kind < PROFRAW_KINDS; kind++)
		sites += kerncov_profraw_sites(layout, record, kind);
	return sites;
}
