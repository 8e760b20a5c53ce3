// SPDX-License-Identifier: GPL-2.0
/* A capture that brings no new unit, profile or test leaves nothing in memory. */
#include <linux/kerncov_capture.h>

#include "capture/sum.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"

#define ALL_EMPTY \
	"has only empty files: the kernel's own debugfs states size 0, so tar stores nothing; " \
	"use 'kerncov collect'"

struct adding {
	struct captures *all;
	const struct capture *capture;
	struct manifest manifest;
	struct dict owners;	/* struct owner, by the name that the manifest has */
	struct test *test;	/* NULL if portions are not kept */
};

/* A build whose counts a member holds. */
struct owner {
	const char *id;
	struct owner *next;
};

void captures_omit(struct captures *all, bool fails, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	note_omission(&all->omissions, fails, fmt, args);
	va_end(args);
}

/* The member that the manifest calls @name, or NULL. */
static struct member *find_member(const struct capture *capture, const char *name)
{
	char *whole __scoped = format("%s%s", capture->top, name);

	return dict_get(&capture->input->index, whole);
}

static void add_fact(struct adding *ad, const struct binary_fact *fact)
{
	const char *name = fact->kind == FACT_BINARY ? fact->value : NULL;
	struct seen_binary *binary = captures_binary(ad->all, fact->id, name);
	struct owner owner = { binary->id };

	binary->continuous |= fact->kind == FACT_CONTINUOUS;
	if (fact->kind == FACT_LOST)
		add_count(&binary->lost, strtoull(fact->value, NULL, 10));
	if (fact->kind != FACT_MEMBER)
		return;
	owner.next = dict_get(&ad->owners, fact->value);
	dict_put(&ad->owners, fact->value, arena_copy(&ad->manifest.arena, &owner, sizeof(owner)));
	if (!owner.next && !find_member(ad->capture, fact->value))
		refuse(ad->all, "%s lacks %s, which its manifest lists", ad->capture->name,
		       fact->value);
}

static const char *add_manifest(struct adding *ad)
{
	struct member *member = find_member(ad->capture, CAPTURE_MANIFEST);
	const struct manifest *manifest = &ad->manifest;
	struct captures *all = ad->all;
	const struct binary_fact *fact;
	const char *problem, *text;
	const struct run *run;

	if (!member)
		return "is cut short: its manifest is missing";
	problem = member_load(member) ?: manifest_parse(&ad->manifest, member->blob.data);
	if (problem)
		return problem;

	vec_for_each(text, &manifest->releases)
		vec_add_new(&all->releases, text);
	vec_for_each(text, &manifest->compilers)
		vec_add_new(&all->compilers, text);
	vec_for_each(text, &manifest->tests) {
		captures_name_test(all, text);
		captures_outcome(all, text, dict_get(&manifest->outcomes, text));
	}
	vec_for_each(run, &manifest->runs)
		captures_run(all, run, ad->capture->name);
	vec_for_each(fact, &manifest->facts)
		add_fact(ad, fact);
	add_count(&all->nr_runs, manifest->nr_runs);
	all->windowed |= manifest->windowed;
	all->recovered |= manifest->recovered;
	all->partial |= manifest->partial;
	if (manifest->partial && !all->quiet)
		captures_omit(all, true, "%s is partial: the runtime dropped some data, or a crash did; the kernel's log or 'kerncov recover' said which",
			      ad->capture->name);
	return NULL;
}

/* The name that the compiler gave the unit that is stored as @name. */
static char *unit_path(const char *name, const char *link)
{
	const char *rest = strstr(name, "/" CAPTURE_BUILDS);
	char *beside __scoped = NULL;

	rest = rest ? strstr(rest + strlen(CAPTURE_BUILDS), "/" CAPTURE_GCOV_DIR "/") : NULL;
	if (rest)
		return path_clean(rest + strlen("/" CAPTURE_GCOV_DIR));
	rest = strstr(name, "/" CAPTURE_GCOV);
	if (rest)
		return path_clean(rest + strlen(CAPTURE_GCOV));
	/* A copied folder may start anywhere in the tree, but its links are whole. */
	beside = link ? path_suffix(link, ".gcda") : NULL;
	return path_clean(beside ?: path_below(name, "/" CAPTURE_GCOV_DIR) ?: name);
}

static void list_owners(const struct adding *ad, const struct member *member, struct vec *ids)
{
	const char *top = ad->capture->top;
	const struct owner *owner = top ? dict_get(&ad->owners, member->name + strlen(top)) : NULL;

	for (; owner; owner = owner->next) {
		if (!vec_has(ids, owner->id))
			vec_add(ids, owner->id);
	}
	vec_sort_texts(ids);
}

/* Tell a new @unit where its notes and sources may be. @notes is its loaded .gcno, or NULL. */
static void place_unit(struct captures *all, struct unit *unit, const struct member *member,
		       const struct member *notes)
{
	char *dir __scoped = member->path ? path_dir(member->path) : NULL;

	if (dir)
		unit->dir = arena_keep(&all->arena, realpath(dir, NULL));
	if (notes && notes->blob.data) {
		unit->notes_data.data = arena_copy(&all->arena, notes->blob.data, notes->blob.size);
		unit->notes_data.size = notes->blob.size;
	}
}

/* Return NULL, or why it is left out. */
static const char *add_unit(struct adding *ad, const struct member *member)
{
	char *notes_name __scoped = path_suffix(member->name, ".gcno");
	struct member *notes = dict_get(&ad->capture->input->index, notes_name);
	const char *link = notes ? notes->link : NULL, *problem;
	char *path __scoped = unit_path(member->name, link);
	char *owners __scoped = NULL, *key __scoped = NULL, *beside __scoped = NULL;
	struct gcda gcda __cleanup(gcda_free) = {};
	struct vec ids __scoped_vec = {};
	struct captures *all = ad->all;
	struct unit *sum;

	problem = gcda_parse(&gcda, member->blob);
	if (problem)
		return problem;
	list_owners(ad, member, &ids);
	owners = vec_join(&ids, ",");
	key = format("%s %x %s", owners, gcda.table->stamp, path);
	sum = dict_get(&all->unit_index, key);
	if (sum && !kerncov_gcda_same_shape(sum->gcda.table, gcda.table))
		return "has other functions than in an earlier input";
	if (sum) {
		add_counts(sum->gcda.counts, gcda.counts, gcda.table->nr_counters);
		if (ad->test)
			test_add_unit(all, ad->test, sum, &gcda);
		return NULL;
	}

	problem = notes ? member_load(notes) : NULL;
	if (problem)
		return problem_text("has a .gcno that %s", problem);
	beside = path_suffix(path, ".gcno");
	sum = captures_new_unit(all, path, link ?: beside, gcda);
	gcda = (struct gcda){};
	vec_add_list(&sum->ids, (const char *const *)ids.at);
	place_unit(all, sum, member, notes);
	dict_put(&all->unit_index, key, sum);
	if (notes)
		member_unload(notes);
	if (ad->test)
		test_add_unit(all, ad->test, sum, &sum->gcda);
	return NULL;
}

static const char *add_to_profile(struct captures *all, struct profraw *sum,
				  const struct profraw *raw)
{
	const bool dropped = sum->values_dropped;
	const char *problem = profraw_add(sum, raw);

	if (sum->values_dropped && !dropped)
		captures_omit(all, false, "a value site has more than the %d values that the format holds; the rarest are dropped",
			      PROFRAW_MOST_VALUES);
	return problem;
}

/* Take over @raw. Return NULL, or why it is left out. */
static const char *add_profile(struct adding *ad, struct profraw *raw)
{
	struct profraw *sum = NULL, *other;
	const char *problem = NULL;

	/* Profiles with no build ID go by their shape alone. */
	vec_for_each(other, &ad->all->profiles) {
		if (profraw_same_shape(other, raw))
			sum = other;
		else if (*raw->shape.id && !strcmp(other->shape.id, raw->shape.id))
			problem = "has other functions than an earlier profile with its build ID";
	}
	if (!problem && sum)
		problem = add_to_profile(ad->all, sum, raw);
	if (!problem && ad->test)
		test_add_profile(ad->all, ad->test, sum ?: raw, raw);
	if (problem || sum) {
		profraw_free(raw);
		return problem;
	}
	vec_add(&ad->all->profiles, raw);
	captures_binary(ad->all, raw->shape.id, NULL);
	return NULL;
}

static const char *add_profiles(struct adding *ad, const struct member *member)
{
	struct vec found __scoped_vec = {};
	const char *problem = profraw_parse(&found, member->blob);
	struct profraw *raw;

	vec_for_each(raw, &found) {
		if (problem)
			profraw_free(raw);
		else
			problem = add_profile(ad, raw);
	}
	return problem;
}

static bool has_counts(const struct member *member)
{
	return ends_with(member->name, ".gcda") || is_profraw_name(member->name);
}

/* Return false if no member has counts. Else set *@empty if none of those has a byte. */
static bool find_counts(const struct capture *capture, bool *empty)
{
	struct member *member;

	*empty = false;
	vec_for_each(member, &capture->members) {
		if (!has_counts(member))
			continue;
		*empty = !member_load(member) && !member->blob.size;
		if (!*empty)
			return true;
	}
	return *empty;
}

static struct test *choose_test(const struct adding *ad)
{
	if (ad->all->keep == PORTIONS_NONE)
		return NULL;
	if (ad->manifest.tests.len == 1)
		return captures_test(ad->all, ad->manifest.tests.at[0]);
	return captures_test(ad->all, ad->all->keep == PORTIONS_BY_INPUT ? ad->capture->name : "");
}

static void add_members(struct adding *ad)
{
	struct member *member;
	const char *problem;

	ad->test = choose_test(ad);
	vec_for_each(member, &ad->capture->members) {
		if (!has_counts(member))
			continue;
		problem = member_load(member) ?:
			  (is_profraw_name(member->name) ? add_profiles : add_unit)(ad, member);
		if (problem)
			refuse(ad->all, "%s has %s, which %s", ad->capture->name, member->name + 1,
			       problem);
		member_unload(member);
	}
}

void add_capture(struct captures *all, const struct capture *capture)
{
	struct adding ad = { all, capture };
	bool empty, any = find_counts(capture, &empty);
	const char *problem = capture->top ? add_manifest(&ad) : NULL;

	if (problem || empty)
		refuse(all, "%s %s", capture->name, problem ?: ALL_EMPTY);
	else if (any)
		add_members(&ad);
	all->nr_runs += any && !capture->top;
	dict_free(&ad.owners);
	manifest_free(&ad.manifest);
}
