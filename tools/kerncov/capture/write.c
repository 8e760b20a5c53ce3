// SPDX-License-Identifier: GPL-2.0
/* Write captures. The result does not depend on the order in which its inputs were added. */
#include <linux/kerncov_capture.h>

#include "capture/capture.h"
#include "capture/tar.h"
#include "lib/path.h"
#include "lib/text.h"

struct writer {
	struct captures *all;
	const char *id;		/* the one binary to write, or NULL */
	struct tar tar;
	struct manifest manifest;
	struct dict conflicts;	/* how often each "ID name" has been used */
};

static bool is_wanted(const struct writer *wr, const char *id)
{
	return !wr->id || !strcmp(wr->id, id);
}

/* The member for the file @name of @dir. One build can have several files of one name. */
static const char *member_name(struct writer *wr, const char *dir, const char *id, const char *name,
			       bool conflict)
{
	char *key __scoped = format("%s %s", id, name);
	unsigned int *uses = dict_get(&wr->conflicts, key);
	char folder[CAPTURE_FOLDER_MAX];

	if (conflict && !uses) {
		uses = arena_alloc(&wr->manifest.arena, 1, sizeof(*uses));
		dict_put(&wr->conflicts, key, uses);
	}
	return arena_format(&wr->manifest.arena, "%s%s",
			    capture_folder(folder, dir, id, conflict ? ++*uses : 0), name);
}

/* Add a file, and free its data. */
static void write_member(struct writer *wr, const char *name, struct blob blob)
{
	tar_add(&wr->tar, name, NULL, blob);
	free(blob.data);
}

static const char *first_id(const struct unit *unit)
{
	return unit->ids.len ? unit->ids.at[0] : "";
}

static void write_unit(struct writer *wr, const struct unit *unit, bool conflict)
{
	const char *name =
		member_name(wr, CAPTURE_GCOV_DIR, first_id(unit), unit->path + 1, conflict);
	char *notes __scoped = path_suffix(name, ".gcno");
	const char *id;

	write_member(wr, name, gcda_bytes(&unit->gcda));
	/* A link's target can match only one of several conflicting builds. */
	if (unit->notes_data.data)
		tar_add(&wr->tar, notes, NULL, unit->notes_data);
	else if (!conflict)
		tar_add(&wr->tar, notes, unit->notes, (struct blob){});
	vec_for_each(id, &unit->ids)
		manifest_add_fact(&wr->manifest, FACT_MEMBER, id, name);
}

static int compare_units(const void *a, const void *b)
{
	const struct unit *x = *(struct unit **)a, *y = *(struct unit **)b;
	int order = strcmp(x->path, y->path);

	for (size_t i = 0; !order && i < x->ids.len && i < y->ids.len; i++)
		order = strcmp(x->ids.at[i], y->ids.at[i]);
	return order ?: COMPARE(x->ids.len, y->ids.len) ?:
	       COMPARE(x->gcda.table->stamp, y->gcda.table->stamp);
}

/* An object that several binaries share goes with the first. */
static void write_units(struct writer *wr)
{
	struct vec units __scoped_vec = {};
	const struct unit *unit;

	vec_for_each(unit, &wr->all->units) {
		if (is_wanted(wr, first_id(unit)))
			vec_add(&units, unit);
	}
	vec_sort(&units, compare_units);
	for (size_t i = 0; i < units.len; i++) {
		const struct unit *before = i ? units.at[i - 1] : NULL, *next = units.at[i + 1];

		unit = units.at[i];
		write_unit(wr, unit, (before && !strcmp(before->path, unit->path)) ||
			   (next && !strcmp(next->path, unit->path)));
	}
}

static const char *profile_name(struct captures *all, const struct profraw *raw)
{
	const char *name = path_base(captures_binary(all, raw->shape.id, NULL)->name);

	return *name ? name : "default";
}

static int compare_profiles(const void *a, const void *b)
{
	const struct profraw_shape *x = &(*(struct profraw **)a)->shape;
	const struct profraw_shape *y = &(*(struct profraw **)b)->shape;

	return strcmp(x->id, y->id) ?: COMPARE(x->version, y->version) ?:
	       COMPARE(x->nr_records, y->nr_records) ?:
	       memcmp(x->records, y->records, x->nr_records * x->layout->record_size);
}

static void write_profile(struct writer *wr, const struct profraw *raw)
{
	const char *own = profile_name(wr->all, raw), *name;
	char *file __scoped = format("%s.profraw", own);
	const struct profraw *other;
	bool conflict = false;

	vec_for_each(other, &wr->all->profiles)
		conflict |= !wr->id && other != raw && !strcmp(own, profile_name(wr->all, other));
	name = member_name(wr, CAPTURE_PROFILES_DIR, raw->shape.id, file, conflict);
	write_member(wr, name, profraw_bytes(raw));
	if (*raw->shape.id)
		manifest_add_fact(&wr->manifest, FACT_MEMBER, raw->shape.id, name);
}

static int compare_binaries(const void *a, const void *b)
{
	return strcmp((*(struct seen_binary **)a)->id, (*(struct seen_binary **)b)->id);
}

static int compare_findings(const void *a, const void *b)
{
	const struct finding *x = *(struct finding **)a, *y = *(struct finding **)b;

	return strcmp(x->file, y->file) ?: COMPARE(x->line, y->line) ?: strcmp(x->call, y->call) ?:
	       strcmp(x->text, y->text) ?: strcmp(x->replay, y->replay);
}

static void copy_sorted(struct vec *to, const struct vec *texts)
{
	vec_add_list(to, (const char *const *)texts->at);
	vec_sort_texts(to);
}

/* Fill in the manifest, but for the members. */
static void describe(struct writer *wr)
{
	struct manifest *manifest = &wr->manifest;
	const struct seen_binary *binary;
	struct captures *all = wr->all;
	const char *test;
	struct run *run;

	copy_sorted(&manifest->releases, &all->releases);
	copy_sorted(&manifest->compilers, &all->compilers);
	copy_sorted(&manifest->tests, &all->test_names);
	vec_for_each(test, &all->test_names)
		dict_put(&manifest->outcomes, test, dict_get(&all->outcomes, test));
	vec_add_list(&manifest->findings, (const char *const *)all->findings.at);
	vec_sort(&manifest->findings, compare_findings);
	manifest->nr_runs = all->nr_runs;
	manifest->partial = all->partial;
	manifest->recovered = all->recovered;
	vec_for_each(run, &all->runs) {
		struct run *copy = arena_copy(&manifest->arena, run, sizeof(*run));

		/* Whoever reads a part weighs it. */
		copy->part = copy->part ?: wr->id;
		copy->weighed = wr->id ? NOT_WEIGHED : copy->weighed;
		vec_add(&manifest->runs, copy);
	}
	vec_sort(&manifest->runs, compare_runs);

	vec_sort(&all->binaries, compare_binaries);
	vec_for_each(binary, &all->binaries) {
		if (!*binary->id || !is_wanted(wr, binary->id))
			continue;
		manifest_add_fact(manifest, FACT_BINARY, binary->id, binary->name);
		if (binary->continuous)
			manifest_add_fact(manifest, FACT_CONTINUOUS, binary->id, "1");
		if (binary->lost)
			manifest_add_fact(manifest, FACT_LOST, binary->id,
					  arena_format(&manifest->arena, "%llu", binary->lost));
	}
}

/* One capture of all, or with @id, of that binary. */
struct blob captures_encode(struct captures *all, const char *id)
{
	char *manifest __scoped = NULL;
	struct writer wr = { all, id };
	const struct profraw *raw;

	describe(&wr);
	tar_start(&wr.tar);
	tar_add(&wr.tar, CAPTURE_MARK, NULL,
		(struct blob){ CAPTURE_MARK_TEXT, strlen(CAPTURE_MARK_TEXT) });
	write_units(&wr);
	vec_sort(&all->profiles, compare_profiles);
	vec_for_each(raw, &all->profiles) {
		if (is_wanted(&wr, raw->shape.id))
			write_profile(&wr, raw);
	}
	manifest = manifest_text(&wr.manifest);
	manifest_free(&wr.manifest);
	dict_free(&wr.conflicts);
	return tar_finish(&wr.tar, manifest);
}

/* The raw profiles one after another, as llvm-profdata takes them. */
struct blob captures_encode_bare(struct captures *all)
{
	const struct profraw *raw;
	struct blob blob;
	FILE *out = blob_open(&blob);

	vec_sort(&all->profiles, compare_profiles);
	vec_for_each(raw, &all->profiles) {
		struct blob one = profraw_bytes(raw);

		fwrite(one.data, 1, one.size, out);
		free(one.data);
	}
	blob_close(out);
	return blob;
}
