// SPDX-License-Identifier: GPL-2.0
/* Telling apart the functions of one binary that LLVM knows by the same name. */
#include <nettle/md5.h>
#include <sys/param.h>
#include <zlib.h>

#include "format/namesakes.h"
#include "lib/dict.h"
#include "lib/path.h"
#include "lib/text.h"

#define SEPARATOR	"\1"
#define MOST_PACKING	1032	/* zlib's greatest ratio */

/* In __llvm_covfun. Its regions follow, and padding to 8 bytes. */
struct mapping_record {
	__u64 name;
	__u32 size;
	__u64 flow;
	__u64 files;
} __packed;

/* A record of a mapping or of a raw profile. Each starts with the hash of its name. */
struct named {
	__u64 name;
	__u64 flow;		/* the hash of its control flow */
	void *record;
	__u64 new_name;
};

static __u64 hash_name(const char *name)
{
	struct md5_ctx state;
	uint8_t digest[MD5_DIGEST_SIZE];
	__u64 hash;

	md5_init(&state);
	md5_update(&state, strlen(name), (const uint8_t *)name);
	md5_digest(&state, sizeof(digest), digest);
	memcpy(&hash, digest, sizeof(hash));
	return hash;
}

/* What llvm-profdata tells functions apart by. */
static int compare_keys(const struct named *x, const struct named *y)
{
	return COMPARE(x->name, y->name) ?: COMPARE(x->flow, y->flow);
}

static int compare_named(const void *a, const void *b)
{
	const struct named *x = *(void **)a, *y = *(void **)b;

	return compare_keys(x, y) ?: COMPARE(x->record, y->record);
}

static void add_named(struct vec *list, struct arena *arena, struct named named)
{
	vec_add(list, arena_copy(arena, &named, sizeof(named)));
}

/* Fill @found's list from the section @records. Return false if that is damaged. */
static bool find_namesakes(struct namesakes *found, struct blob records)
{
	struct vec all __scoped_vec = {};
	const struct named *named;

	for (size_t at = 0; at < records.size;) {
		struct mapping_record *record = (void *)(records.data + at);

		if (records.size - at < sizeof(*record) ||
		    records.size - at - sizeof(*record) < record->size)
			return false;
		add_named(&all, &found->arena,
			  (struct named){ record->name, record->flow, record });
		at += roundup(sizeof(*record) + record->size, sizeof(__u64));
	}
	vec_sort(&all, compare_named);
	vec_for_each(named, &all) {
		const struct named *before = i_named ? all.at[i_named - 1] : NULL;
		const struct named *next = all.at[i_named + 1];

		if ((before && before->name == named->name) || (next && next->name == named->name))
			vec_add(&found->functions, named);
	}
	return true;
}

static bool take_uleb(struct blob *in, unsigned long *value)
{
	*value = 0;
	for (unsigned int shift = 0; in->size && shift < 64; shift += 7) {
		const unsigned char byte = *in->data++;

		in->size--;
		*value |= (byte & 0x7fUL) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

static void put_uleb(FILE *out, unsigned long value)
{
	for (; value > 0x7f; value >>= 7)
		fputc((int)(value & 0x7f) | 0x80, out);
	fputc((int)value, out);
}

/*
 * The names of the next unit, or NULL if @in is damaged. They have their size, and
 * their size after zlib or 0 if they are plain. The caller frees them.
 */
static char *take_names(struct blob *in)
{
	unsigned long size, packed, stored;
	char *text __scoped = NULL;

	if (!take_uleb(in, &size) || !take_uleb(in, &packed))
		return NULL;
	stored = packed ?: size;
	if (stored > in->size || size > stored * MOST_PACKING)
		return NULL;
	text = packed ? xcalloc(size + 1, 1) : xcopy(in->data, size);
	if (packed && uncompress((Bytef *)text, &size, (const Bytef *)in->data, packed) != Z_OK)
		return NULL;
	in->data += stored;
	in->size -= stored;
	return steal(text);
}

/* Replace each value of @texts by the name whose hash is its key. */
static bool look_up_names(struct dict *texts, struct blob names, struct arena *arena)
{
	while (names.size) {
		char *unit __scoped = NULL, *rest, *name;

		/* A linker may pad between units. */
		if (!*names.data) {
			names = (struct blob){ names.data + 1, names.size - 1 };
			continue;
		}
		unit = take_names(&names);
		if (!unit)
			return false;
		for (rest = unit; (name = strsep(&rest, SEPARATOR));) {
			const char *key = path_of("%llx", hash_name(name));

			if (dict_get(texts, key))
				dict_put(texts, key, arena_text(arena, name));
		}
	}
	return true;
}

/* Keep @names, followed by @more as one more unit's. */
static void join_names(struct namesakes *found, struct blob names, const struct vec *more)
{
	char *text __scoped = vec_join(more, SEPARATOR);
	FILE *out = blob_open(&found->names);

	fwrite(names.data, 1, names.size, out);
	put_uleb(out, strlen(text));
	put_uleb(out, 0);
	fputs(text, out);
	blob_close(out);
}

/*
 * Rename the namesakes in @records, a binary's __llvm_covfun, which must be aligned.
 * @names is its __llvm_prf_names. Return NULL, or what is wrong with them.
 */
const char *namesakes_rename_mapping(struct namesakes *found, struct blob records,
				     struct blob names)
{
	struct vec new_names __scoped_items = {};
	struct dict texts __scoped_dict = {};
	struct named *named;

	if (!find_namesakes(found, records))
		return "has a record that is cut short";
	if (!found->functions.len)
		return NULL;
	vec_for_each(named, &found->functions)
		dict_put(&texts, path_of("%llx", named->name), "");
	if (!look_up_names(&texts, names, &found->arena))
		return "has damaged names";
	vec_for_each(named, &found->functions) {
		const char *text = dict_get(&texts, path_of("%llx", named->name));

		if (!*text)
			return "has a function without a name";
		vec_add(&new_names, format("%zu:%s", i_named, text));
		named->new_name = hash_name(new_names.at[i_named]);
		*(__u64 *)named->record = named->new_name;
	}
	join_names(found, names, &new_names);
	return NULL;
}

/* How many of @list, from @first on, have @like's keys. */
static size_t count_alike(const struct vec *list, size_t first, const struct named *like)
{
	size_t end = first;

	while (end < list->len && !compare_keys(list->at[end], like))
		end++;
	return end - first;
}

/*
 * Give @profile's records the names that their mappings now have. Where the two
 * differ in number, the first mapping gets all counts. Return how often that is.
 */
size_t namesakes_rename_profile(const struct namesakes *found, struct profraw *profile)
{
	struct profraw_shape *shape = &profile->shape;
	struct arena arena __scoped_arena = {};
	struct vec records __scoped_vec = {};
	size_t at = 0, nr_mixed = 0;

	profraw_for_each_record(record, shape) {
		const __u64 *words = record;

		add_named(&records, &arena, (struct named){ words[0], words[1], record });
	}
	vec_sort(&records, compare_named);
	for (size_t first = 0, nr_mapped; first < found->functions.len; first += nr_mapped) {
		struct named **mapped = (struct named **)found->functions.at + first;
		size_t nr_counted;

		while (at < records.len && compare_keys(records.at[at], *mapped) < 0)
			at++;
		nr_mapped = count_alike(&found->functions, first, *mapped);
		nr_counted = count_alike(&records, at, *mapped);
		nr_mixed += nr_counted && nr_counted != nr_mapped;
		for (size_t i = 0; i < nr_counted; i++) {
			const struct named *counted = records.at[at + i];
			const struct named *own = mapped[nr_counted == nr_mapped ? i : 0];

			*(__u64 *)counted->record = own->new_name;
		}
	}
	free(shape->names);
	shape->names = xcopy(found->names.data, found->names.size);
	shape->names_size = found->names.size;
	return nr_mixed;
}

void namesakes_free(struct namesakes *found)
{
	vec_release(&found->functions);
	free(found->names.data);
	arena_free(&found->arena);
}
