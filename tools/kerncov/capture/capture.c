// SPDX-License-Identifier: GPL-2.0
/*
 * Make sense of an input's members, and add its counts to those of the others.
 * An input that brings nothing new leaves nothing in memory.
 */
#include <linux/kerncov_capture.h>

#include "capture/capture.h"
#include "capture/input.h"
#include "lib/legacy.h"

#define ALL_EMPTY \
	"has only empty files: the kernel's own debugfs states size 0, so tar stores nothing; " \
	"use 'kerncov collect'"

struct reading {
	struct captures *all;
	struct input input;
	struct manifest manifest;
	size_t top;		/* the length of what comes before CAPTURE_ROOT in member names */
	const char *sharer;	/* NULL if shares are not kept */
};

static void complain(struct reading *rd, const char *problem)
{
	warnx("%s %s", escape(rd->input.name), problem);
	rd->all->refused = true;
}

static void complain_of(struct reading *rd, const struct member *member, const char *problem)
{
	complain(rd, format("has %s, which %s", escape(member->name + 1), problem));
}

static const char *find_manifest(struct reading *rd)
{
	const struct member *member, *found = NULL;
	const char *problem, *listed;
	bool marked = false;

	vec_for_each(member, &rd->input.members) {
		marked |= ends_with(member->name, "/" CAPTURE_MARK);
		if (!ends_with(member->name, "/" CAPTURE_MANIFEST))
			continue;
		if (found)
			return "holds several captures; unpack it and name the folder";
		found = member;
	}
	if (!found)
		return marked ? "is cut short: its manifest is missing" : NULL;

	rd->top = strlen(found->name) - strlen(CAPTURE_MANIFEST);
	problem = manifest_read(rd->all, &rd->manifest, rd->input.name, found->blob.data);
	vec_for_each(listed, &rd->manifest.members) {
		char *name __scoped = format("%.*s%s", (int)rd->top, found->name, listed);

		if (!problem && !dict_get(&rd->input.index, name))
			complain(rd, format("lacks %s, which its manifest lists", escape(listed)));
	}
	return problem;
}

/* The name that the compiler gave the unit that is stored as @name. */
static char *unit_path(const char *name, const char *link)
{
	char *beside __scoped = NULL;
	const char *rest = strstr(name, "/" CAPTURE_BUILDS);

	rest = rest ? strstr(rest + strlen(CAPTURE_BUILDS), "/gcov/") : NULL;
	if (rest)
		return path_clean(rest + strlen("/gcov"));
	rest = strstr(name, "/" CAPTURE_GCOV);
	if (rest)
		return path_clean(rest + strlen(CAPTURE_GCOV));
	/* A copied folder may start anywhere in the tree, but its links are whole. */
	beside = link ? path_suffix(link, ".gcda") : NULL;
	return path_clean(beside ?: path_below(name, "/gcov") ?: name);
}

static void keep_unit_share(struct unit *unit, const char *test, const struct gcda *gcda)
{
	size_t nr_counts = 0;
	struct share *share;

	for (size_t i = 0; i < gcda->table->nr_counters; i++)
		nr_counts += !!gcda->counts[i];
	share = xcalloc(1, sizeof(*share) + nr_counts * sizeof(*share->counts));
	share->test = test;
	for (size_t i = 0; i < gcda->table->nr_counters; i++) {
		struct share_count count = { i, gcda->counts[i] };

		if (count.count)
			share->counts[share->nr_counts++] = count;
	}
	vec_add(&unit->shares, share);
}

/* What the sharer @test added to @unit, with the unit's own table. No counts if it had no part. */
struct gcda unit_share(const struct unit *unit, const char *test)
{
	struct gcda gcda = { unit->gcda.table };
	const struct share *share;

	vec_for_each(share, &unit->shares) {
		if (share->test != test)
			continue;
		gcda.counts = gcda.counts ?: xcalloc(gcda.table->nr_counters, sizeof(__u64));
		for (size_t i = 0; i < share->nr_counts; i++)
			add_counts(&gcda.counts[share->counts[i].index], &share->counts[i].count,
				   1);
	}
	return gcda;
}

static struct unit *new_unit(const struct member *member, const struct member *notes,
			     const char *path, const struct vec *ids)
{
	struct unit *unit = xcalloc(1, sizeof(*unit));

	unit->path = format("%s", path);
	unit->notes = notes && notes->link ? format("%s", notes->link) : path_suffix(path, ".gcno");
	unit->dir = member->dir ? format("%s", member->dir) : NULL;
	if (notes && notes->blob.data)
		unit->notes_data = (struct blob){ xcopy(notes->blob.data, notes->blob.size),
						  notes->blob.size };
	vec_add_list(&unit->ids, (const char *const *)ids->at);
	return unit;
}

static void add_unit(struct reading *rd, const struct member *member)
{
	char *notes_name __scoped = path_suffix(member->name, ".gcno");
	char *path __scoped = NULL, *owners __scoped = NULL, *key __scoped = NULL;
	const struct member *notes = dict_get(&rd->input.index, notes_name);
	struct vec none = {}, *ids = NULL;
	const char *problem;
	struct unit *sum;
	struct gcda gcda;

	path = unit_path(member->name, notes ? notes->link : NULL);
	if (strlen(member->name) > rd->top)
		ids = dict_get(&rd->manifest.owners, member->name + rd->top);
	ids = ids ?: &none;
	vec_sort_texts(ids);
	owners = vec_join(ids, ",");

	problem = gcda_parse(&gcda, member->blob);
	key = format("%s %x %s", owners, gcda.table->stamp, path);
	sum = dict_get(&rd->all->unit_index, key);
	if (!problem && sum && !kerncov_gcda_same_shape(sum->gcda.table, gcda.table))
		problem = "has other functions than in an earlier input";
	if (problem) {
		complain_of(rd, member, problem);
		gcda_free(&gcda);
		return;
	}

	if (!sum) {
		sum = new_unit(member, notes, path, ids);
		vec_add(&rd->all->units, sum);
		dict_put(&rd->all->unit_index, format("%s", key), sum);
	}
	if (rd->sharer)
		keep_unit_share(sum, rd->sharer, &gcda);
	if (!sum->gcda.table) {
		sum->gcda = gcda;
		return;
	}
	add_counts(sum->gcda.counts, gcda.counts, gcda.table->nr_counters);
	gcda_free(&gcda);
}

static void keep_profile_share(struct reading *rd, struct profraw *sum, const struct profraw *raw)
{
	struct share *share = xcalloc(1, sizeof(*share));
	struct blob blob = profraw_bytes(raw);
	static size_t files;

	rd->all->share_dir = rd->all->share_dir ?: make_temp_dir();
	share->test = rd->sharer;
	share->file = format("%s/%zu.profraw", rd->all->share_dir, files++);
	write_file(share->file, blob.data, blob.size);
	free(blob.data);
	vec_add(&sum->shares, share);
}

/* Take over @raw. Return NULL, or why it is left out. */
static const char *add_profile(struct reading *rd, struct profraw *raw)
{
	struct profraw *sum = NULL, *other;
	const char *problem = NULL;

	/* Profiles with no build ID go by their shape alone. */
	vec_for_each(other, &rd->all->profiles) {
		if (profraw_same_shape(other, raw))
			sum = other;
		else if (*raw->shape.id && !strcmp(other->shape.id, raw->shape.id))
			problem = "has other functions than an earlier profile with its build ID";
	}
	if (!problem && sum)
		problem = profraw_add(sum, raw);
	if (!problem && rd->sharer)
		keep_profile_share(rd, sum ?: raw, raw);
	if (problem || sum) {
		profraw_free(raw);
		return problem;
	}
	vec_add(&rd->all->profiles, raw);
	captures_binary(rd->all, raw->shape.id, NULL);
	return NULL;
}

static void add_profiles(struct reading *rd, const struct member *member)
{
	struct vec found = {};
	const char *problem = profraw_parse(&found, member->blob);
	struct profraw *raw;

	vec_for_each(raw, &found) {
		if (problem)
			profraw_free(raw);
		else
			problem = add_profile(rd, raw);
	}
	free(found.at);
	if (problem)
		complain_of(rd, member, problem);
}

/* The number of data files in @input, and in *@empty how many of them have no bytes. */
static size_t count_data(const struct input *input, size_t *empty)
{
	const struct member *member;
	size_t count = 0;

	*empty = 0;
	vec_for_each(member, &input->members) {
		if (ends_with(member->name, ".gcda") || is_profraw_name(member->name)) {
			count++;
			*empty += !member->blob.size;
		}
	}
	return count;
}

static const char *choose_sharer(const struct reading *rd)
{
	const char *name = rd->all->keep == SHARES_BY_INPUT ? rd->input.name : "", *known;

	if (rd->manifest.tests.len == 1)
		name = rd->manifest.tests.at[0];
	vec_for_each(known, &rd->all->sharers) {
		if (!strcmp(known, name))
			return known;
	}
	known = format("%s", name);
	vec_add(&rd->all->sharers, known);
	return known;
}

/* Add and free @rd's input, unless reading it gave a @problem. */
static void add_input(struct reading *rd, const char *problem)
{
	size_t empty, count = count_data(&rd->input, &empty);
	struct captures *all = rd->all;
	const struct member *member;
	const char *nested;

	problem = problem ?: find_manifest(rd);
	if (!problem && count && empty == count)
		problem = ALL_EMPTY;
	if (!problem && !count && !rd->top && !rd->input.nested.len)
		problem = "holds no coverage data";
	if (problem)
		complain(rd, problem);
	if (!problem && count && all->keep != SHARES_NONE)
		rd->sharer = choose_sharer(rd);
	all->nr_runs += count && !rd->top;

	vec_for_each(member, &rd->input.members) {
		if (!problem && ends_with(member->name, ".gcda"))
			add_unit(rd, member);
		else if (!problem && is_profraw_name(member->name))
			add_profiles(rd, member);
	}
	manifest_free(&rd->manifest);
	vec_for_each(nested, &rd->input.nested) {
		if (all->skip && same_file(nested, all->skip))
			warnx("%s is the output, so it is not read as part of its folder",
			      escape(nested));
		else
			captures_add(all, nested);
	}
	input_free(&rd->input);
}

/* Add an archive, a folder or a single file. What is wrong is named, and left out. */
void captures_add(struct captures *all, const char *path)
{
	struct reading rd = { all };

	check_interrupted();
	add_input(&rd, input_read(&rd.input, path));
}

/* Likewise for an archive in memory. */
void captures_add_blob(struct captures *all, const char *name, struct blob blob)
{
	struct reading rd = { all };

	add_input(&rd, input_read_blob(&rd.input, name, blob));
}
