// SPDX-License-Identifier: GPL-2.0
/* A capture that brings no new unit, profile or test leaves only its receipt in memory. */
#include <linux/kerncov_capture.h>

#include "capture/counts.h"
#include "capture/ledger.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"

struct adding {
	struct captures *all;
	const struct capture *capture;
	struct manifest manifest;
	struct counts counts;
	struct dict owners;	/* struct owner, by the name that the manifest has */
	bool repeats;		/* the sum has its runs already */
	bool window;		/* and it is one for add_window_counts() */
	struct addition **additions;	/* NULL if tests' counts are not kept */
};

/* A build whose counts a member holds. */
struct owner {
	const char *id;
	struct owner *next;
};

/* Nothing is said twice, although an input may be read twice. */
void captures_omit(struct captures *all, bool fails, const char *fmt, ...)
{
	char *text __scoped = NULL;
	va_list args;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	if (dict_get(&all->ledger->said, text))
		return;
	dict_put(&all->ledger->said, text, all);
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
	const size_t before = ad->all->binaries.len;
	struct seen_binary *binary = captures_binary(ad->all, fact->id, name);
	struct owner owner = { binary->id };

	binary->only_in_tests = ad->capture->place == TEST_OF_RUN &&
				(binary->only_in_tests || ad->all->binaries.len > before);
	binary->continuous |= fact->kind == FACT_CONTINUOUS;
	if (fact->kind == FACT_LOST && !ad->repeats)
		add_count(&binary->lost, strtoull(fact->value, NULL, 10));
	if (fact->kind != FACT_MEMBER)
		return;
	owner.next = dict_get(&ad->owners, fact->value);
	dict_put(&ad->owners, fact->value, arena_copy(&ad->manifest.arena, &owner, sizeof(owner)));
	if (!owner.next && !find_member(ad->capture, fact->value))
		refuse(ad->all, "%s lacks %s, which its manifest lists", ad->capture->name,
		       fact->value);
}

static void add_manifest(struct adding *ad)
{
	const struct manifest *manifest = &ad->manifest;
	struct captures *all = ad->all;
	const struct binary_fact *fact;
	const struct finding *finding;
	const struct run *run;
	const char *text;

	vec_for_each(text, &manifest->releases)
		vec_add_new(&all->releases, text);
	vec_for_each(text, &manifest->compilers)
		vec_add_new(&all->compilers, text);
	vec_for_each(fact, &manifest->facts)
		add_fact(ad, fact);
	vec_for_each(finding, &manifest->findings)
		captures_finding(all, finding);
	/* A total does not become a test's because it has that test's window. */
	if (ad->repeats && !ad->additions)
		return;
	vec_for_each(text, &manifest->tests) {
		if (manifest_is_of_faults(manifest))
			break;
		captures_name_test(all, text);
		captures_outcome(all, text, dict_get(&manifest->outcomes, text));
	}
	if (ad->repeats)
		return;
	vec_for_each(run, &manifest->runs)
		vec_add(&all->runs, run_copy(&all->arena, run));
	add_count(&all->nr_runs, manifest->nr_runs);
	all->windowed |= manifest->windowed;
	all->recovered |= manifest->recovered;
	all->partial |= manifest->partial;
	if (manifest->partial && !all->quiet && !all->nr_partial++)
		all->first_partial = arena_text(&all->arena, ad->capture->name);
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

/* Take the @len @counts of a capture that repeats out of what is to be added to @sum. */
static void leave_out_counts(const struct adding *ad, __u64 *sum, __u64 *counts, size_t len)
{
	if (ad->window)
		add_window_counts(ad->all, sum, counts, len);
	memset(counts, 0, len * sizeof(*counts));
}

/* The first counts of a unit become its sum. */
static void add_to_unit(const struct adding *ad, const struct unit *sum, const struct gcda *gcda)
{
	if (ad->additions)
		add_unit_addition(ad->all, ad->additions, sum, gcda);
	if (ad->repeats)
		leave_out_counts(ad, sum->gcda.counts, gcda->counts, gcda->table->nr_counters);
	else if (gcda != &sum->gcda)
		add_counts(sum->gcda.counts, gcda->counts, gcda->table->nr_counters);
}

/* This may take over @gcda. Return NULL, or why it is left out. */
static const char *add_unit(struct adding *ad, const struct member *member, struct gcda *gcda)
{
	char *notes_name __scoped = path_suffix(member->name, ".gcno");
	struct member *notes = dict_get(&ad->capture->input->index, notes_name);
	const char *link = notes ? notes->link : NULL, *problem;
	char *path __scoped = unit_path(member->name, link);
	char *owners __scoped = NULL, *key __scoped = NULL, *beside __scoped = NULL;
	struct vec ids __scoped_vec = {};
	struct captures *all = ad->all;
	struct unit *sum;

	list_owners(ad, member, &ids);
	owners = vec_join(&ids, ",");
	key = format("%s %x %s", owners, gcda->table->stamp, path);
	sum = dict_get(&all->unit_index, key);
	if (sum && !kerncov_gcda_same_shape(sum->gcda.table, gcda->table))
		return "has other functions than in an earlier input";
	if (sum) {
		add_to_unit(ad, sum, gcda);
		return NULL;
	}

	problem = notes ? member_load(notes) : NULL;
	if (problem)
		return problem_text("has a .gcno that %s", problem);
	beside = path_suffix(path, ".gcno");
	sum = captures_new_unit(all, path, link ?: beside, *gcda);
	*gcda = (struct gcda){};
	vec_add_list(&sum->ids, (const char *const *)ids.at);
	place_unit(all, sum, member, notes);
	dict_put(&all->unit_index, key, sum);
	if (notes)
		member_unload(notes);
	add_to_unit(ad, sum, &sum->gcda);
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

/* Bits, and counters of one byte, are the same however often they are added. */
static void leave_out_profile(const struct adding *ad, struct profraw *sum, struct profraw *raw)
{
	if (!(raw->shape.version & PROFRAW_FLAG_BYTES))
		leave_out_counts(ad, sum->counts.counters, raw->counts.counters,
				 raw->shape.nr_counters);
	raw->shape.slots = 0;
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
	if (!problem && ad->additions)
		add_profile_addition(ad->all, ad->additions, sum ?: raw, raw);
	if (!problem && ad->repeats)
		leave_out_profile(ad, sum ?: raw, raw);
	if (!problem && sum)
		problem = add_to_profile(ad->all, sum, raw);
	if (problem || sum) {
		profraw_free(raw);
		return problem;
	}
	vec_add(&ad->all->profiles, raw);
	captures_binary(ad->all, raw->shape.id, NULL);
	return NULL;
}

static void add_members(struct adding *ad)
{
	struct member_counts *one;

	vec_for_each(one, &ad->counts.members) {
		const char *problem =
			one->gcda.table ? add_unit(ad, one->member, &one->gcda) : NULL;

		for (size_t i = 0; !problem && i < one->profiles.len; i++)
			problem = add_profile(ad, steal(one->profiles.at[i]));
		if (problem)
			refuse_member(ad->all, ad->capture, one->member, problem);
	}
}

static struct test *choose_test(const struct adding *ad)
{
	const struct capture *capture = ad->capture;
	const struct run *run;

	if (manifest_is_of_faults(&ad->manifest)) {
		vec_for_each(run, &ad->manifest.runs)
			dict_put(&ad->all->fault_boots, run->boot, ad->all);
		ad->all->faults = captures_test(ad->all, FAULTS_TEST);
		return ad->all->faults;
	}
	if (ad->all->keep == KEEP_SUM)
		return NULL;
	if (ad->manifest.tests.len == 1)
		return captures_test(ad->all, ad->manifest.tests.at[0]);
	return captures_test(ad->all, ad->all->keep == KEEP_BY_INPUT &&
				      capture->place != WHOLE_RUN ? capture->name : "");
}

/* Settle how the capture counts. Return false if there is nothing to add. */
static bool enter(struct adding *ad)
{
	const struct summand summand = {
		ad->capture->name, ad->manifest.runs, ad->counts.weight,
		ad->manifest.tests.len == 1 || manifest_is_of_faults(&ad->manifest),
	};
	struct receipt *receipt = NULL;
	struct test *test;

	/* Counts from a pipe that name no boot cannot be told from any others. */
	if (summand.runs.len) {
		receipt = ledger_enter(ad->all, &summand, &ad->manifest.tests);
		if (!receipt)
			return false;
		ad->repeats = receipt->read_as == REPEATS;
		ad->window = ad->repeats && is_new_window(ad->all, &summand.runs);
	}
	test = choose_test(ad);
	if (test)
		ad->additions = receipt ? &receipt->additions : &test->additions;
	if (receipt) {
		receipt->test = test;
		receipt->additions = NULL;
	}
	return !ad->repeats || ad->window || test;
}

void add_capture(struct captures *all, const struct capture *capture)
{
	struct adding ad = { all, capture };
	const char *problem = !capture->top ? NULL :
			      load_manifest(&ad.manifest, find_member(capture, CAPTURE_MANIFEST));

	problem = problem ?: read_counts(&ad.counts, all, capture);
	if (problem) {
		refuse(all, "%s %s", capture->name, problem);
	} else if (capture->top || ad.counts.members.len) {
		ad.manifest.nr_runs += !capture->top;
		complete_runs(&ad.manifest, capture, &ad.counts);
		if (enter(&ad)) {
			add_manifest(&ad);
			add_members(&ad);
		}
	}
	counts_free(&ad.counts);
	dict_free(&ad.owners);
	manifest_free(&ad.manifest);
}
