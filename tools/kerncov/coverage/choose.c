// SPDX-License-Identifier: GPL-2.0
/* Decide which builds a report is of, and pair each of their units with its notes. */
#include "coverage/draft.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"

/* Conflicting builds never add up, so the one of the highest rank is reported. */
enum rank { UNKNOWN, KNOWN, LATEST, WANTED };

struct candidate {
	struct reported_build binary;
	const struct seen_binary *seen;
	enum rank rank;
	size_t nr_present;	/* of its units */
};

struct chooser {
	struct coverage *cov;
	struct vec candidates;	/* struct candidate */
	struct dict chosen;	/* the same, by ID */
	struct dict latest;	/* struct origin, by unit: among the latest builds */
	struct dict present;	/* by "ID path" */
	struct dict without_id;	/* by ID: latest builds of which a unit came that names no build */
};

static struct work *work_at(const struct chooser *ch, size_t index)
{
	return ch->cov->selection->works.at[index];
}

static enum rank rank_of(const struct chooser *ch, const struct reported_build *binary)
{
	const struct build *latest;
	const char *start;

	vec_for_each(start, &ch->cov->selection->builds) {
		if (after(binary->id, start))
			return WANTED;
	}
	if (!binary->build)
		return UNKNOWN;
	latest = work_latest(work_at(ch, binary->work), binary->name);
	return latest && !strcmp(latest->id, binary->id) ? LATEST : KNOWN;
}

/* A build belongs to the first work folder that has it, unless it is another's latest. */
static void add_candidate(struct chooser *ch, const struct seen_binary *seen)
{
	struct candidate *best = arena_alloc(&ch->cov->arena, 1, sizeof(*best));

	*best = (struct candidate){ { seen->id, seen->name }, seen };
	best->rank = rank_of(ch, &best->binary);
	for (size_t i = 0; *seen->id && i < ch->cov->selection->works.len; i++) {
		const struct build *build = work_build(work_at(ch, i), seen->id);
		struct reported_build binary;

		if (!build)
			continue;
		/* A bare raw profile states no name. */
		binary = (struct reported_build){ seen->id, build->name, build, i };
		if (!best->binary.build || rank_of(ch, &binary) > best->rank)
			*best = (struct candidate){ binary, seen, rank_of(ch, &binary) };
	}
	vec_add(&ch->candidates, best);
}

/* Builds of one name conflict, unless different work folders have them. */
static struct candidate **best_of_name(struct dict *best, struct arena *arena,
				       const struct reported_build *binary)
{
	char *key __scoped = format("%zu %s", binary->work, binary->name);

	if (!dict_get(best, key))
		dict_put(best, key, arena_alloc(arena, 1, sizeof(struct candidate *)));
	return dict_get(best, key);
}

static void take_build(struct chooser *ch, struct candidate *one)
{
	const struct reported_build *binary = &one->binary;

	dict_put(&ch->chosen, binary->id, one);
	vec_add(&ch->cov->builds, binary);
}

static void skip_build(struct coverage *cov, const struct candidate *one,
		       const struct candidate *best)
{
	const struct reported_build *binary = &one->binary;

	if (best->rank == LATEST && one->seen->only_in_tests) {
		vec_add(&cov->outdated, binary->id);
		leave_out(cov, false,
			  "%s: some tests have not run since it was rebuilt, so their counts of build %s are left out",
			  binary->name, binary->id);
		return;
	}
	leave_out(cov, best->rank != WANTED, "%s: reporting build %s and skipping build %s%s",
		  binary->name, best->binary.id, binary->id,
		  best->rank == WANTED ? "" : "; --build chooses");
}

static int compare_builds(const void *a, const void *b)
{
	const struct reported_build *x = *(void **)a, *y = *(void **)b;

	return strcmp(x->name, y->name) ?: COMPARE(x->work, y->work);
}

static void choose_builds(struct chooser *ch)
{
	struct dict conflicts __scoped_dict = {};
	struct candidate *one, *best, **slot;

	vec_for_each(one, &ch->candidates) {
		slot = best_of_name(&conflicts, &ch->cov->arena, &one->binary);
		if (!*slot || one->rank > (*slot)->rank)
			*slot = one;
	}
	vec_for_each(one, &ch->candidates) {
		best = *best_of_name(&conflicts, &ch->cov->arena, &one->binary);
		if (best == one)
			take_build(ch, one);
		else
			skip_build(ch->cov, one, best);
	}
	vec_sort(&ch->cov->builds, compare_builds);
}

static int check_wanted(const struct coverage *cov)
{
	const struct seen_binary *binary;
	const char *start;

	vec_for_each(start, &cov->selection->builds) {
		bool found = false;

		vec_for_each(binary, &cov->captures->binaries)
			found |= !!after(binary->id, start);
		if (!found)
			return fail("--build %s: no capture has that build", start);
	}
	return 0;
}

static struct origin origin_of(const struct chooser *ch, const struct reported_build *binary)
{
	const struct work *work = binary->build ? work_at(ch, binary->work) : NULL;

	return (struct origin){ binary, binary->build, work, binary->work };
}

static void list_latest_units(struct chooser *ch, size_t index)
{
	const struct work *work = work_at(ch, index);
	const struct build *build;
	const char *path;

	vec_for_each(build, &work->latest) {
		const struct origin origin = { NULL, build, work, index };
		const void *kept = arena_copy(&ch->cov->arena, &origin, sizeof(origin));

		vec_for_each(path, &build->units)
			dict_put(&ch->latest, path, kept);
	}
}

/* The runtime takes two modules' objects for one if they differ only in, say, a constant. */
static bool have_other_sources(const struct origin *a, const struct origin *b)
{
	char *x __scoped = work_source(a->work, a->build, a->build->source);
	char *y __scoped = work_source(b->work, b->build, b->build->source);

	return files_differ(x, y);
}

static void take_unit(struct coverage *cov, struct origin origin, const struct unit *unit)
{
	struct chosen_unit *chosen = arena_alloc(&cov->arena, 1, sizeof(*chosen));

	origin.unit = unit;
	origin.object = arena_keep(&cov->arena, path_suffix(unit->path, ".o"));
	chosen->origin = origin;
	if (origin.build)
		chosen->notes = arena_keep(&cov->arena,
					   work_notes(origin.work, origin.build, unit->path));
	else if (!unit->notes_data.data)
		chosen->notes = arena_keep(&cov->arena, moved_path(cov->selection, unit->notes));
	vec_add(&cov->units, chosen);
}

static void choose_unit(struct chooser *ch, const struct unit *unit)
{
	const struct origin *latest = dict_get(&ch->latest, unit->path);
	struct origin origin = {};
	bool mixed = false;
	const char *id;

	vec_for_each(id, &unit->ids) {
		char *key __scoped = format("%s %s", id, unit->path);
		struct candidate *one = dict_get(&ch->chosen, id);
		struct origin other;

		dict_put(&ch->present, key, unit);
		mixed |= !one;
		if (!one)
			continue;
		one->nr_present++;
		other = origin_of(ch, &one->binary);
		if (!origin.build)
			origin = other;
		else if (other.build)
			mixed |= have_other_sources(&origin, &other);
	}

	if (!unit->ids.len && latest)
		dict_put(&ch->without_id, latest->build->id, unit);
	if (unit->ids.len && !origin.binary)
		return;
	if (mixed)
		leave_out(ch->cov, true, "%s is left out: its counts are summed with another build's",
			  unit->path);
	/* The notes at its path are the latest build's, and the stamp could match all the same. */
	else if (unit->ids.len && !origin.build && latest)
		leave_out(ch->cov, true,
			  "%s is from another build (%s) than the work folder has (%s); use the work folder of that build",
			  unit->path, origin.binary->id, latest->build->id);
	else
		take_unit(ch->cov, !origin.build && latest ? *latest : origin, unit);
}

/* Deal with the units of a build that the captures do not have. */
static void choose_absent(struct chooser *ch, const struct candidate *one)
{
	const struct build *build = one->binary.build;
	/* A window leaves out a unit that did not run. */
	const bool idle = ch->cov->captures->windowed && !one->seen->lost;
	const char *path;

	/* Then its raw profile is all that there is, as in a .profraw file. */
	if (build->mode->raw && !one->nr_present && !idle)
		return;
	vec_for_each(path, &build->units) {
		char *key __scoped = format("%s %s", build->id, path);

		if (dict_get(&ch->present, key))
			continue;
		if (idle)
			take_unit(ch->cov, origin_of(ch, &one->binary),
				  arena_copy(&ch->cov->arena, &(struct unit){ .path = path },
					     sizeof(struct unit)));
		else
			leave_out(ch->cov, true,
				  "%s of %s has no data: the runtime dropped it, or it was discarded",
				  path, build->name);
	}
}

static void add_untested(struct coverage *cov, const struct build *build, bool has_old_counts)
{
	struct untested_build untested = { build, has_old_counts };
	const char *path;

	vec_for_each(path, &build->units) {
		const struct unit unit = { .path = path };
		const struct origin origin = { .build = build, .unit = &unit };
		char *dir __scoped = unit_source_dir(&origin);
		char *name __scoped = path_suffix(path_base(path), ".c");
		const char *source = path_of("%s/%s", dir ?: build->source, name);

		vec_add(&untested.sources,
			arena_keep(&cov->arena, moved_path(cov->selection, source)));
	}
	arena_keep(&cov->arena, untested.sources.at);
	vec_add(&cov->untested, arena_copy(&cov->arena, &untested, sizeof(untested)));
	if (has_old_counts)
		leave_out(cov, false,
			  "%s has been rebuilt, and its latest build never ran; these counts are of an earlier one",
			  build->name);
	else
		leave_out(cov, false,
			  "%s has no data: it was not loaded, or its counts were discarded",
			  build->name);
}

/* Name what was built and is not in the captures, so that it is not taken for unmeasured or 0%. */
static void name_untested(struct chooser *ch, size_t index)
{
	const struct candidate *one;
	const struct build *build;

	vec_for_each(build, &work_at(ch, index)->latest) {
		bool ran = dict_get(&ch->without_id, build->id), has_old_counts = false;

		vec_for_each(one, &ch->candidates) {
			ran |= !strcmp(one->binary.id, build->id);
			has_old_counts |= one->binary.work == index &&
					  !strcmp(one->binary.name, build->name);
		}
		if (!ran && (has_old_counts || build->units.len || build->mode->raw))
			add_untested(ch->cov, build, has_old_counts);
	}
}

static int compare_units(const void *a, const void *b)
{
	const struct chosen_unit *x = *(void **)a, *y = *(void **)b;

	return strcmp(x->origin.object, y->origin.object);
}

/* Fill in @cov's builds and units. */
int choose_units(struct coverage *cov)
{
	const size_t nr_works = cov->selection->works.len;
	const struct seen_binary *binary;
	const struct candidate *one;
	struct chooser ch = { cov };
	const struct unit *unit;

	if (check_wanted(cov))
		return -1;
	vec_for_each(binary, &cov->captures->binaries)
		add_candidate(&ch, binary);
	choose_builds(&ch);

	/* Backwards, so that the first work folder has the last word. */
	for (size_t i = nr_works; i--;)
		list_latest_units(&ch, i);
	vec_for_each(unit, &cov->captures->units)
		choose_unit(&ch, unit);
	vec_for_each(one, &ch.candidates) {
		if (one->binary.build && dict_get(&ch.chosen, one->binary.id))
			choose_absent(&ch, one);
	}
	for (size_t i = 0; i < nr_works; i++)
		name_untested(&ch, i);
	vec_sort(&cov->units, compare_units);

	vec_release(&ch.candidates);
	dict_free(&ch.chosen);
	dict_free(&ch.latest);
	dict_free(&ch.present);
	dict_free(&ch.without_id);
	return 0;
}
