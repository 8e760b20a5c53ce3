// SPDX-License-Identifier: GPL-2.0
/* The .profraw encoder. */
#include <linux/align.h>
#include <linux/string.h>

#include "profile.h"

#define WORD	sizeof(u64)

/* The place to write to. With no @out, bytes are only counted. */
struct cursor {
	void *out;
	size_t at;
};

static void put(struct cursor *to, const void *data, size_t size)
{
	if (to->out)
		memcpy(to->out + to->at, data, size);
	to->at += size;
}

static void put_u32(struct cursor *to, u32 value)
{
	put(to, &value, sizeof(value));
}

static void put_u64(struct cursor *to, u64 value)
{
	put(to, &value, sizeof(value));
}

static void pad(struct cursor *to)
{
	static const u64 zero;

	put(to, &zero, -to->at % WORD);
}

static void put_header(struct cursor *to, const struct llvm_profile *profile, size_t id_size)
{
	const struct profraw_layout *layout = profile->layout;
	const u64 fields[PROFRAW_FIELDS] = {
		[PROFRAW_MAGIC_WORD] = PROFRAW_MAGIC,
		[PROFRAW_VERSION] = profile->version,
		[PROFRAW_IDS_SIZE] = WORD + ALIGN(id_size, WORD),
		[PROFRAW_RECORDS] = profile->nr_records,
		[PROFRAW_COUNTERS] = profile->nr_counters,
		[PROFRAW_BITMAP_SIZE] = profile->bitmap_size,
		[PROFRAW_PAD_AFTER_BITMAP] = -profile->bitmap_size % WORD,
		[PROFRAW_NAMES_SIZE] = profile->names_size,
		[PROFRAW_LAST_KIND] = layout->kinds - 1,
	};
	u64 header[PROFRAW_FIELDS];

	/* The deltas stay 0: the records were copied as if all sections started at one address. */
	profraw_put_header(layout, fields, header);
	put(to, header, profraw_header_size(layout));
}

static void put_build_id(struct cursor *to, const char *id, size_t size)
{
	put_u64(to, size);
	for (size_t i = 0; i < size; i++) {
		u8 byte = 0;

		sscanf(id + 2 * i, "%2hhx", &byte);
		put(to, &byte, 1);
	}
	pad(to);
}

static void put_sites(struct cursor *to, u32 kind, const struct saved_site *sites, u32 nr_sites)
{
	put_u32(to, kind);
	put_u32(to, nr_sites);
	for (u32 i = 0; i < nr_sites; i++) {
		u8 used = 0;

		for (int slot = 0; slot < SITE_VALUES; slot++)
			used += !!sites[i].counts[slot];
		put(to, &used, 1);
	}
	pad(to);

	for (u32 i = 0; i < nr_sites; i++) {
		for (int slot = 0; slot < SITE_VALUES; slot++) {
			if (!sites[i].counts[slot])
				continue;
			put_u64(to, sites[i].values[slot]);
			put_u64(to, sites[i].counts[slot]);
		}
	}
}

/* One block for each function that has sites, even if they are empty. */
static void put_values(struct cursor *to, const struct llvm_profile *profile,
		       const struct saved_site *sites)
{
	for_each_record(record, profile) {
		struct cursor start = *to;
		u32 kinds = 0;

		if (!sites_in(profile, record))
			continue;
		to->at += 2 * sizeof(u32);
		for (u32 kind = 0; kind < PROFRAW_KINDS; kind++) {
			u32 nr_sites = profraw_sites(profile->layout, record, kind);

			if (nr_sites)
				put_sites(to, kind, sites, nr_sites);
			kinds += !!nr_sites;
			sites += nr_sites;
		}
		put_u32(&start, to->at - start.at);
		put_u32(&start, kinds);
	}
}

static size_t encode(const struct llvm_profile *profile, const struct tally *tally, void *out)
{
	const size_t id_size = strlen(profile->binary->id) / 2;
	struct cursor to = { out };

	put_header(&to, profile, id_size);
	put_build_id(&to, profile->binary->id, id_size);
	put(&to, profile->records, profile->nr_records * profile->layout->record_size);
	put(&to, tally->counters, profile->nr_counters * sizeof(u64));
	put(&to, tally->bitmap, profile->bitmap_size);
	pad(&to);
	put(&to, profile->names, profile->names_size);
	pad(&to);
	if (profile->nr_sites)
		put_values(&to, profile, tally->sites);
	return to.at;
}

/* The exact number of bytes that profile_encode() writes: a multiple of 8. */
size_t profile_size(const struct llvm_profile *profile, const struct tally *tally)
{
	return encode(profile, tally, NULL);
}

void profile_encode(const struct llvm_profile *profile, const struct tally *tally, void *out)
{
	encode(profile, tally, out);
}
