// SPDX-License-Identifier: GPL-2.0
/* The reader of raw profiles: pair each with its build, and put what it counts in the model. */
#include "coverage/draft.h"
#include "coverage/import/profiles.h"
#include "lib/path.h"
#include "lib/text.h"

/* The state while the functions of one profile are visited. */
struct profile_reader {
	struct coverage *cov;
	const struct profile *profile;
	struct region_copies *copies;	/* for the sum of all tests */
	struct vec *reached;		/* for one test's counts */
	bool clang_decisions;		/* the build has no others */
	size_t nr_missed;		/* functions that ran by the profile alone */
	const char *missed;		/* the name of the first */
};

/* The body is the first region of the first file that is no macro's. */
static bool place_function(struct placed_function *placed, const struct profile_reader *reader,
			   const struct mapped_function *function)
{
	const struct mapped_list *regions = &function->regions;

	*placed = (struct placed_function){ function, regions->at };
	for (size_t i = 0; i < regions->len; i++) {
		if (!function->callers[regions->at[i].file]) {
			placed->body = &regions->at[i];
			break;
		}
	}
	placed->source = profile_source(reader->cov, reader->profile,
					function->files[placed->body->file]);
	return placed->source;
}

/* Whether the arcs have this function, and say that it never ran. */
static bool arcs_missed(const struct placed_function *placed)
{
	const struct function *fn =
		dict_get(&placed->source->draft->functions, placed->mapped->name);
	bool missed = fn;

	for (; fn; fn = fn->next)
		missed &= !fn->count;
	return missed;
}

static void add_function(void *context, const struct mapped_function *function)
{
	struct profile_reader *reader = context;
	struct arena arena __scoped_arena = {};
	struct placed_function placed;
	struct outline outline;

	if (!place_function(&placed, reader, function))
		return;
	if (reader->profile->gives_lines) {
		const __u64 *counts = derive_outline(&outline, &placed, &arena);

		add_copy(&reader->profile->origin, &outline, counts, function->negative);
	} else if (function->count && arcs_missed(&placed)) {
		if (!reader->nr_missed++)
			reader->missed = arena_text(&reader->cov->arena, function->name);
	}
	if (reader->cov->selection->lines_only)
		return;
	add_regions(reader->copies, &placed);
	if (reader->clang_decisions)
		add_clang_decisions(reader->profile, reader->copies, &placed);
}

/* @text starts with a path. */
static void note_unmeasured(struct coverage *cov, const char *text)
{
	char *moved __scoped = moved_path(cov->selection, text);

	if (!vec_has(&cov->unmeasured, moved))
		vec_add(&cov->unmeasured, arena_text(&cov->arena, moved));
}

static int read_mapped(struct coverage *cov, const struct profile *profile,
		       struct region_copies *copies)
{
	struct profile_reader reader = { cov, profile, copies };
	const struct build *build = profile->origin.build;
	char *data __scoped = NULL;
	struct blob raw = {};
	const char *text;
	ssize_t nr_mixed;

	vec_for_each(text, &build->unmeasured)
		note_unmeasured(cov, text);
	if (dict_get(&cov->described, build->id))
		return 0;
	if (!cov->selection->lines_only) {
		cov->has[REGIONS] = true;
		cov->has[CONDITIONS] |= build->mode->decisions;
	} else if (!profile->gives_lines) {
		return 0;
	}
	if (build->mode->decisions && !cov->selection->lines_only) {
		const int described = add_decisions(cov, profile, copies);

		if (described < 0)
			return -1;
		reader.clang_decisions = !described;
	}
	if (reader.clang_decisions)
		note_clangs_limits(cov, profile, copies);
	if (profile->raw)
		raw = profraw_bytes(profile->raw);
	data = raw.data;
	nr_mixed = export_profile(profile, (struct blob){ data, raw.size }, add_function, &reader);
	if (nr_mixed < 0)
		return -1;
	if (nr_mixed)
		leave_out(cov, false,
			  "in the raw profile of %s, %zd functions may have the counts of others of the same name",
			  build->name, nr_mixed);
	if (reader.nr_missed)
		leave_out(cov, false,
			  "%zu functions of %s, such as %s, ran only by its raw profile, and are shown as never run; they ran in noinstr code, during a reset or a capture, or in an input without .gcda files, which needs a report of its own",
			  reader.nr_missed, build->name, reader.missed);
	return 0;
}

/* Whether a build that the captures have nothing of is one that did not run. */
static bool is_idle(const struct captures *all, const char *id)
{
	const struct seen_binary *binary;

	vec_for_each(binary, &all->binaries) {
		if (!strcmp(binary->id, id))
			return all->windowed && !binary->lost;
	}
	return false;
}

static bool has_arcs(const struct captures *all, const struct build *build)
{
	const struct unit *unit;

	vec_for_each(unit, &all->units) {
		if (vec_has(&unit->ids, build->id))
			return true;
	}
	return build->units.len && is_idle(all, build->id);
}

static void add_profile(struct coverage *cov, const struct reported_build *binary,
			const struct profraw *raw)
{
	struct profile *profile = arena_alloc(&cov->arena, 1, sizeof(*profile));
	const struct build *build = binary->build;

	profile->origin = (struct origin){ binary, build, .object = binary->name };
	profile->raw = raw;
	if (build) {
		profile->origin.work = cov->selection->works.at[binary->work];
		profile->origin.work_index = binary->work;
		profile->gives_lines = build->mode->mapped && !has_arcs(cov->captures, build);
	}
	vec_add(&cov->profiles, profile);
}

static void choose_profiles(struct coverage *cov)
{
	const struct reported_build *binary;
	const struct profraw *raw;

	vec_for_each(binary, &cov->builds) {
		const size_t before = cov->profiles.len;

		vec_for_each(raw, &cov->captures->profiles) {
			if (!strcmp(raw->shape.id, binary->id))
				add_profile(cov, binary, raw);
		}
		if (cov->profiles.len > before || !binary->build || !binary->build->mode->mapped)
			continue;
		if (is_idle(cov->captures, binary->id))
			add_profile(cov, binary, NULL);
		else if (!cov->selection->lines_only && !dict_get(&cov->described, binary->id))
			leave_out(cov, false,
				  "%s has no raw profile, so it has no regions or decisions",
				  binary->name);
	}
}

int read_profiles(struct coverage *cov)
{
	struct region_copies copies = {};
	const struct profile *profile;
	int err = 0;

	choose_profiles(cov);
	vec_for_each(profile, &cov->profiles) {
		const struct build *build = profile->origin.build;

		if (build && build->mode->mapped)
			err = read_mapped(cov, profile, &copies);
		else if (!cov->selection->pgo_saved && build)
			leave_out(cov, true,
				  "%s has a profile for the optimiser, not coverage; --profdata saves it",
				  build->name);
		else if (!cov->selection->pgo_saved)
			leave_out(cov, true,
				  "a raw profile is left out: the work folder does not have its build (%s)",
				  *profile->raw->shape.id ? profile->raw->shape.id :
							    "it has no build ID");
		if (err)
			break;
	}
	sum_regions(&copies);
	list_skipped(&copies);
	vec_release(&copies.regions);
	vec_release(&copies.skipped);
	dict_free(&copies.decisions);
	dict_free(&copies.texts);
	arena_free(&copies.arena);
	return err;
}

static void add_test_function(void *context, const struct mapped_function *function)
{
	const struct profile_reader *reader = context;
	struct arena arena __scoped_arena = {};
	struct placed_function placed;
	const struct variant *variant;
	struct outline outline;
	const __u64 *counts;
	__u64 any = 0;

	if (!place_function(&placed, reader, function))
		return;
	counts = derive_outline(&outline, &placed, &arena);
	for (size_t i = 0; i < nr_counts(&outline); i++)
		any |= counts[i];
	variant = any ? find_variant(&outline) : NULL;
	if (variant)
		add_to_test(reader->reached, variant, counts);
}

int add_test_profiles(struct coverage *cov, const struct test *test, struct vec *reached)
{
	const struct profile *profile;

	vec_for_each(profile, &cov->profiles) {
		struct profile_reader reader = { cov, profile, .reached = reached };
		char *data __scoped = NULL;
		struct blob raw;

		if (!profile->gives_lines || !profile->raw)
			continue;
		raw = test_profile(test, profile->raw);
		data = raw.data;
		if (data && export_profile(profile, raw, add_test_function, &reader) < 0)
			return -1;
	}
	return 0;
}

void free_profiles(struct coverage *cov)
{
	vec_release(&cov->profiles);
}
