// SPDX-License-Identifier: GPL-2.0
/* Decide which builds a report is of, and pair each of their units with its notes. */
#include "coverage/coverage.h"
#include "lib/legacy.h"

struct chooser {
	struct coverage *cov;
	const struct captures *all;
	struct dict builds;	/* struct build, by ID: those that are chosen and known */
	struct dict chosen;	/* struct seen_binary, by ID */
	struct dict unit_builds;	/* struct build, by unit: among the latest builds */
	struct dict present;	/* struct unit, by "ID path" */
};

static bool is_wanted(const struct vec *wanted, const char *id)
{
	const char *start;

	vec_for_each(start, wanted) {
		if (after(id, start))
			return true;
	}
	return false;
}

/* Rival builds never add up, so one of them is preferred. */
enum { UNKNOWN, KNOWN, LATEST, WANTED };

static int rank(const struct work *work, const struct vec *wanted, const struct seen_binary *binary)
{
	const struct build *latest = work_latest(work, binary->name);

	if (is_wanted(wanted, binary->id))
		return WANTED;
	if (latest && !strcmp(latest->id, binary->id))
		return LATEST;
	return work_build(work, binary->id) ? KNOWN : UNKNOWN;
}

static void choose_builds(struct chooser *ch, const struct vec *wanted)
{
	const struct work *work = ch->cov->work;
	struct seen_binary *binary, *best;
	struct dict best_of = {};
	const char *start;

	vec_for_each(binary, &ch->all->binaries) {
		const struct build *build = work_build(work, binary->id);

		/* A bare raw profile states no name. */
		binary->name = build ? build->name : binary->name;
		best = dict_get(&best_of, binary->name);
		if (!best || rank(work, wanted, binary) > rank(work, wanted, best))
			dict_put(&best_of, binary->name, binary);
	}

	vec_for_each(binary, &ch->all->binaries) {
		best = dict_get(&best_of, binary->name);
		if (best != binary) {
			warnx("%s: reporting build %s and skipping build %s%s",
			      escape(binary->name), escape(best->id), escape(binary->id),
			      is_wanted(wanted, best->id) ? "" : "; --build chooses");
			dict_put(&ch->cov->skipped_builds, binary->id, binary);
			continue;
		}
		if (rank(work, wanted, binary) == KNOWN && work_latest(work, binary->name))
			warnx("%s has been rebuilt since this data was captured; 'kerncov run' tests the new build",
			      escape(binary->name));
		dict_put(&ch->chosen, binary->id, binary);
		dict_put(&ch->builds, binary->id, work_build(work, binary->id));
	}

	vec_for_each(start, wanted) {
		bool found = false;

		vec_for_each(binary, &ch->all->binaries)
			found |= !!after(binary->id, start);
		if (!found)
			errx(1, "--build %s: no capture has that build", escape(start));
	}
}

/* The runtime takes two modules' objects for one if they differ only in, say, a constant. */
static bool sums_other_sources(const struct chooser *ch, const struct unit *unit,
			       const struct build *first)
{
	const struct work *work = ch->cov->work;
	const char *id;

	vec_for_each(id, &unit->ids) {
		const struct build *other = dict_get(&ch->builds, id);

		if (other && other != first &&
		    files_differ(work_source(work, first, first->source),
				 work_source(work, other, other->source)))
			return true;
	}
	return false;
}

static struct choice *choose_unit(struct chooser *ch, struct unit *unit)
{
	const struct build *latest = dict_get(&ch->unit_builds, unit->path), *build = NULL;
	struct choice *choice;
	size_t chosen = 0;
	const char *id;

	vec_for_each(id, &unit->ids) {
		dict_put(&ch->present, format("%s %s", id, unit->path), unit);
		chosen += !!dict_get(&ch->chosen, id);
		build = build ?: dict_get(&ch->builds, id);
	}
	if (unit->ids.len && !chosen)
		return NULL;
	if (chosen < unit->ids.len || sums_other_sources(ch, unit, build)) {
		warnx("%s is left out: its counts are summed with another build's",
		      escape(unit->path));
		ch->cov->incomplete = true;
		return NULL;
	}
	/* The notes at its path are the latest build's, and the stamp could match all the same. */
	if (unit->ids.len && !build && latest) {
		warnx("%s is from another build (%s) than the work folder has (%s); use the work folder of that build",
		      escape(unit->path), escape(unit->ids.at[0]), latest->id);
		ch->cov->incomplete = true;
		return NULL;
	}

	choice = xcalloc(1, sizeof(*choice));
	choice->unit = unit;
	choice->build = build ?: latest;
	if (choice->build)
		choice->notes = work_notes(ch->cov->work, choice->build, unit->path);
	else if (!unit->notes_data.data)
		choice->notes = apply_maps(ch->cov, unit->notes);
	return choice;
}

/* A window leaves out a unit that did not run. */
static struct choice *choose_untouched(const struct work *work, const struct build *build,
				       const char *path)
{
	struct choice *choice = xcalloc(1, sizeof(*choice));

	choice->unit = xcalloc(1, sizeof(*choice->unit));
	choice->unit->path = path;
	choice->build = build;
	choice->notes = work_notes(work, build, path);
	return choice;
}

/* Name what was built and is not in the captures, so that it is not taken for unmeasured or 0%. */
static void name_absent(struct chooser *ch, struct vec *choices)
{
	const struct seen_binary *binary;
	const struct build *build;
	const char *unit;

	vec_for_each(binary, &ch->all->binaries) {
		build = dict_get(&ch->builds, binary->id);
		if (!build)
			continue;
		vec_for_each(unit, &build->units) {
			if (dict_get(&ch->present, format("%s %s", build->id, unit)))
				continue;
			if (ch->all->windowed && !binary->lost)
				vec_add(choices, choose_untouched(ch->cov->work, build, unit));
			else
				warnx("%s of %s has no data: the runtime dropped it, or it was discarded",
				      escape(unit), escape(build->name));
		}
	}

	vec_for_each(build, &ch->cov->work->latest) {
		bool seen = (!build->units.len && !build->mode->raw) || !ch->all->binaries.len;

		vec_for_each(binary, &ch->all->binaries)
			seen |= !strcmp(binary->name, build->name);
		if (!seen)
			warnx("%s has no data: it was not loaded, or its counts were discarded",
			      escape(build->name));
	}
}

/* Return a struct choice for each unit to report. @wanted are starts of build IDs. */
struct vec choose_units(struct coverage *cov, const struct captures *all, const struct vec *wanted)
{
	struct chooser ch = { .cov = cov, .all = all };
	struct vec choices = {};
	struct build *build;
	struct unit *unit;
	const char *path;

	vec_for_each(build, &cov->work->latest) {
		vec_for_each(path, &build->units)
			dict_put(&ch.unit_builds, path, build);
	}
	choose_builds(&ch, wanted);

	vec_for_each(unit, &all->units) {
		struct choice *choice = choose_unit(&ch, unit);

		if (choice)
			vec_add(&choices, choice);
	}
	name_absent(&ch, &choices);
	return choices;
}
