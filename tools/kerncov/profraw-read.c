// SPDX-License-Identifier: GPL-2.0
/* Find where each raw profile in a file ends, and whose it is. llvm-profdata reads the counts. */
#include <linux/kerncov_profraw.h>

#include "profraw-read.h"

#define WORD		sizeof(__u64)
#define VTABLE_SIZE	24

struct bytes {
	const char *start;
	size_t at;
	size_t size;
	bool overrun;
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

static void take_padded(struct bytes *in, __u64 size)
{
	take(in, size, 1);
	take(in, -size % WORD, 1);
}

static const char *first_id(const unsigned char *ids, __u64 size)
{
	__u64 len = size >= WORD ? *(const __u64 *)ids : 0;
	char *id;

	if (len > 64 || (len && len > size - WORD))
		return NULL;
	id = xcalloc(2 * len + 1, 1);
	for (size_t i = 0; i < len; i++)
		sprintf(id + 2 * i, "%02x", ids[WORD + i]);
	return id;
}

/* Each function that has value sites has a block, which starts with its size. */
static const char *take_values(struct bytes *in, const struct profraw_layout *layout,
			       const char *record, __u64 count)
{
	for (; count && !in->overrun; count--, record += layout->record_size) {
		unsigned int sites = 0;
		const void *block;
		__u32 size;

		for (int kind = 0; kind < PROFRAW_KINDS; kind++)
			sites += profraw_sites(layout, record, kind);
		block = take(in, !!sites, WORD);
		if (!sites || in->overrun)
			continue;
		memcpy(&size, block, sizeof(size));
		if (size < WORD || size % WORD)
			return "is damaged";
		take(in, size - WORD, 1);
	}
	return NULL;
}

static const char *take_profile(struct bytes *in, struct profraw *profile)
{
	const __u64 *header = take(in, 2, WORD);
	const struct profraw_layout *layout;
	__u64 fields[PROFRAW_FIELDS];
	const char *records, *problem;
	const void *ids;

	if (in->overrun)
		return "is cut short";
	if (header[PROFRAW_MAGIC_WORD] != PROFRAW_MAGIC)
		return "is not a raw profile of a 64-bit, little-endian machine";
	profile->version = header[PROFRAW_VERSION];
	layout = profraw_layout(profile->version);
	if (!layout)
		return format("has raw version %u, and kerncov knows %d to %d",
			      (__u32)profile->version, PROFRAW_OLDEST, PROFRAW_NEWEST);
	take(in, profraw_header_size(layout) - 2 * WORD, 1);
	if (in->overrun)
		return "is cut short";
	profraw_get_header(layout, header, fields);
	if (fields[PROFRAW_IDS_SIZE] % WORD)
		return "is damaged";

	ids = take(in, fields[PROFRAW_IDS_SIZE], 1);
	records = take(in, fields[PROFRAW_RECORDS], layout->record_size);
	take(in, fields[PROFRAW_PAD_BEFORE_COUNTERS], 1);
	take(in, fields[PROFRAW_COUNTERS], profile->version & PROFRAW_FLAG_BYTES ? 1 : WORD);
	take(in, fields[PROFRAW_PAD_AFTER_COUNTERS], 1);
	take(in, fields[PROFRAW_BITMAP_SIZE], 1);
	take(in, fields[PROFRAW_PAD_AFTER_BITMAP], 1);
	take_padded(in, fields[PROFRAW_NAMES_SIZE]);
	take(in, fields[PROFRAW_VTABLES], VTABLE_SIZE);
	take_padded(in, fields[PROFRAW_VTABLE_NAMES_SIZE]);
	problem = take_values(in, layout, records, fields[PROFRAW_RECORDS]);
	if (problem || in->overrun)
		return problem ?: "is cut short";

	profile->id = first_id(ids, fields[PROFRAW_IDS_SIZE]);
	return profile->id ? NULL : "is damaged";
}

/* Add a struct profraw for each profile in @blob, which they point into. Return NULL, or why not. */
const char *profraw_split(struct vec *profiles, struct blob blob)
{
	struct bytes in = { .start = blob.data, .size = blob.size };

	do {
		struct profraw *profile = xcalloc(1, sizeof(*profile));
		size_t start = in.at;
		const char *problem = start % WORD ? "is damaged" : take_profile(&in, profile);

		if (problem)
			return problem;
		profile->blob = (struct blob){ blob.data + start, in.at - start };
		vec_add(profiles, profile);
		while (in.at < in.size && !in.start[in.at])
			in.at++;
	} while (in.at < in.size);
	return NULL;
}
