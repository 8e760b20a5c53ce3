// SPDX-License-Identifier: GPL-2.0
#include "capture/counts.h"
#include "lib/file.h"
#include "lib/text.h"

#define ALL_EMPTY \
	"has only empty files: the kernel's own debugfs states size 0, so tar stores nothing; " \
	"use 'kerncov collect'"

void refuse_member(struct captures *all, const struct capture *capture, const struct member *member,
		   const char *problem)
{
	refuse(all, "%s has %s, which %s", capture->name, member->name + 1, problem);
}

static bool has_counts(const struct member *member)
{
	return ends_with(member->name, ".gcda") || is_profraw_name(member->name);
}

/* Whether some members should have counts, and none of those has a byte. */
static bool is_empty(const struct capture *capture)
{
	struct member *member;
	bool any = false;

	vec_for_each(member, &capture->members) {
		if (!has_counts(member))
			continue;
		if (member_load(member) || member->blob.size)
			return false;
		any = true;
	}
	return any;
}

static void weigh(__u64 *weight, const __u64 *counters, size_t len)
{
	for (size_t i = 0; i < len; i++)
		add_count(weight, counters[i]);
}

static void weigh_profile(__u64 *weight, const struct profraw *raw)
{
	const bool bytes = raw->shape.version & PROFRAW_FLAG_BYTES;

	for (size_t i = 0; bytes && i < raw->shape.nr_counters; i++)
		add_count(weight, !((__u8 *)raw->counts.counters)[i]);
	weigh(weight, raw->counts.counters, bytes ? 0 : raw->shape.nr_counters);
}

static void free_member(struct member_counts *one)
{
	gcda_free(&one->gcda);
	for (size_t i = 0; i < one->profiles.len; i++) {
		if (one->profiles.at[i])
			profraw_free(one->profiles.at[i]);
	}
	vec_release(&one->profiles);
	free(one);
}

/* Return NULL, or why it is left out. */
static const char *read_member(struct counts *counts, struct member *member)
{
	struct member_counts *one = xcalloc(1, sizeof(*one));
	const char *problem = member_load(member);
	const struct profraw *raw;

	one->member = member;
	if (!problem && is_profraw_name(member->name))
		problem = profraw_parse(&one->profiles, member->blob);
	else if (!problem)
		problem = gcda_parse(&one->gcda, member->blob);
	member_unload(member);
	if (problem) {
		free_member(one);
		return problem;
	}
	if (one->gcda.table)
		weigh(&counts->weight, one->gcda.counts, one->gcda.table->nr_counters);
	vec_for_each(raw, &one->profiles)
		weigh_profile(&counts->weight, raw);
	vec_add(&counts->members, one);
	return NULL;
}

/* A loose file may be in several inputs, as in a folder and in the folder around that. */
static bool was_read(struct captures *all, const struct capture *capture,
		     const struct member *member)
{
	char *key __scoped = member->path && !capture->top ? file_identity(member->path) : NULL;
	const bool known = key && dict_get(&all->file_index, key);

	if (key)
		dict_put(&all->file_index, key, all);
	return known;
}

/* Fill the zeroed @counts, and refuse bad members. Return NULL, or why there are none. */
const char *read_counts(struct counts *counts, struct captures *all, const struct capture *capture)
{
	struct member *member;
	const char *problem;

	if (is_empty(capture))
		return ALL_EMPTY;
	vec_for_each(member, &capture->members) {
		if (!has_counts(member) || was_read(all, capture, member))
			continue;
		problem = read_member(counts, member);
		if (problem)
			refuse_member(all, capture, member, problem);
	}
	return NULL;
}

/* The run that stands for counts which name no boot, or NULL. */
static struct run *run_of_files(struct arena *arena, const struct capture *capture,
				const struct counts *counts)
{
	__u64 origin = capture->file || !capture->within ? ANY_ORIGIN : NO_ORIGIN;
	const struct member_counts *one;

	if (capture->file)
		origin = mix_origin(mix_origin(add_origin(origin, capture->file), capture->within),
				    capture->top ?: "");
	vec_for_each(one, &counts->members) {
		if (!capture->file && origin != NO_ORIGIN)
			origin = add_origin(origin, one->member->path);
	}
	if (origin == NO_ORIGIN)
		return NULL;
	return run_copy(arena, &(struct run){
		arena_format(arena, "file-%016llx-%llx", origin, counts->weight), "0",
	});
}

/* Make @manifest's runs account for all of @counts, and say what it leaves unsaid of them. */
void complete_runs(struct manifest *manifest, const struct capture *capture,
		   const struct counts *counts)
{
	struct vec stated __scoped_vec = manifest->runs;
	struct run *run;

	manifest->runs = (struct vec){};
	vec_for_each(run, &stated) {
		if (run_has_boot(run))
			vec_add(&manifest->runs, run);
	}
	if (counts->members.len &&
	    (!manifest->runs.len || manifest->runs.len < manifest->nr_runs)) {
		run = run_of_files(&manifest->arena, capture, counts);
		if (run)
			vec_add(&manifest->runs, run);
	}
	vec_for_each(run, &manifest->runs) {
		if (!run->window && !run->edges &&
		    (manifest->recovered || capture->place == WHOLE_RUN))
			run->edges = ALL_EDGES;
		if (run->weighed)
			continue;
		run->weight = counts->weight;
		run->weighed = WEIGHED_WITH_OTHERS;
		if (manifest->runs.len == 1 && manifest->nr_runs <= 1)
			run->weighed = WEIGHED_ALONE;
	}
}

void counts_free(struct counts *counts)
{
	struct member_counts *one;

	vec_for_each(one, &counts->members)
		free_member(one);
	vec_release(&counts->members);
}
