// SPDX-License-Identifier: GPL-2.0
/*
 * A test that ran no function which has changed would run as it did, and two functions with one
 * fingerprint have the same counters. So that test's counts hold for the new build too. Nothing
 * shows which tests have used some data, so a change to that concerns them all.
 */
#include "analysis/edits.h"
#include "format/fingerprints.h"
#include "lib/file.h"
#include "lib/text.h"

/* One build of a unit. Zeroed, that build lacks it. */
struct compiled {
	struct gcno gcno;
	struct fingerprints prints;
	size_t *starts;		/* each function's first counter, and then their number */
};

struct edited_unit {
	struct compiled old, new;
	/* For each old function, the new one that is the same, or NULL. */
	const struct gcno_function **twins;
};

/* From an earlier build to the latest of its name. */
struct edit {
	const struct build *new;
	const char *of_all;	/* why it may affect any test, or NULL */
	struct dict by_path;	/* struct edited_unit */
	struct vec units;
	struct dict added;	/* by the names of new functions, which may override weak ones */
};

static bool read_unit(struct edits *edits, struct compiled *unit, const struct build *build,
		      const char *path)
{
	char *name __scoped = work_notes(edits->work, build, path);
	struct blob notes;

	if (try_read_file(name, &notes))
		return false;
	arena_keep(&edits->arena, notes.data);
	if (gcno_parse(&unit->gcno, notes) ||
	    !fingerprints_parse(&unit->prints, &unit->gcno, &edits->arena))
		return false;
	unit->starts = arena_alloc(&edits->arena, unit->gcno.nr_functions + 1, sizeof(size_t));
	for (size_t i = 0; i < unit->gcno.nr_functions; i++)
		unit->starts[i + 1] = unit->starts[i] + unit->gcno.functions[i].key.nr_counters;
	return true;
}

/* Return false if one of them has no fingerprints. */
static bool read_units(struct edits *edits, struct edit *edit, const struct build *build)
{
	const char *path;

	vec_for_each(path, &build->units) {
		struct edited_unit *unit = dict_get(&edit->by_path, path);
		struct compiled *side;

		if (!unit) {
			unit = arena_alloc(&edits->arena, 1, sizeof(*unit));
			dict_put(&edit->by_path, path, unit);
			vec_add(&edit->units, unit);
		}
		side = build == edit->new ? &unit->new : &unit->old;
		if (!side->starts && !read_unit(edits, side, build, path))
			return false;
	}
	return true;
}

/* The name of one of @a's data that @b has otherwise, or lacks although that matters. Or NULL. */
static const char *other_datum(const struct fingerprints *a, const struct fingerprints *b)
{
	struct dict others __scoped_dict = {};

	for (size_t i = 0; i < b->nr_data; i++)
		dict_put(&others, b->data[i].name, &b->data[i]);
	for (const struct datum *datum = a->data; datum < a->data + a->nr_data; datum++) {
		const struct datum *other = dict_get(&others, datum->name);

		if (other ? other->print != datum->print : datum->acts)
			return datum->name;
	}
	return NULL;
}

#define twin_key(unit, i) \
	path_of("%llx %x %s", (unit)->prints.functions[i], \
		(unit)->gcno.functions[i].key.nr_counters, (unit)->gcno.functions[i].name)

static void match_functions(struct edits *edits, struct edit *edit, struct edited_unit *unit)
{
	struct dict twins __scoped_dict = {}, names __scoped_dict = {};
	const struct gcno *old = &unit->old.gcno, *new = &unit->new.gcno;

	for (size_t i = 0; i < old->nr_functions; i++)
		dict_put(&names, old->functions[i].name, unit);
	for (size_t i = 0; i < new->nr_functions; i++) {
		const struct gcno_function *fn = &new->functions[i];

		dict_put(&twins, twin_key(&unit->new, i), fn);
		if (!dict_get(&names, fn->name) && ends_with(new->files.at[fn->file], ".c"))
			dict_put(&edit->added, fn->name, fn);
	}
	unit->twins = arena_alloc(&edits->arena, old->nr_functions, sizeof(void *));
	for (size_t i = 0; i < old->nr_functions; i++)
		unit->twins[i] = dict_get(&twins, twin_key(&unit->old, i));
}

/* Return why the edit may affect any test, or NULL. */
static const char *compare(struct edits *edits, struct edit *edit, const struct build *old)
{
	const struct build *new = edit->new;
	struct arena *arena = &edits->arena;
	struct edited_unit *unit;

	if (!strcmp(new->name, "vmlinux") ||
	    strcmp(old->evidence.config ?: "", new->evidence.config ?: ""))
		return "the kernel has changed";
	if (old->mode->raw || new->mode->raw)
		return arena_format(arena, "%s has changed, and its raw profile cannot be carried over",
				    new->name);
	if (strcmp(old->evidence.compiler ?: "", new->evidence.compiler ?: ""))
		return "the compiler has changed";
	if (!old->rest || !new->rest || !read_units(edits, edit, old) ||
	    !read_units(edits, edit, new))
		return arena_format(arena, "%s has changed, and one of its builds does not say how",
				    new->name);
	if (strcmp(old->rest, new->rest))
		return arena_format(arena, "a part of %s that is not measured has changed",
				    new->name);
	vec_for_each(unit, &edit->units) {
		const struct fingerprints *a = &unit->old.prints, *b = &unit->new.prints;
		const char *datum = other_datum(a, b) ?: other_datum(b, a);

		if (unit->old.starts && unit->new.starts && a->flags != b->flags)
			return arena_format(arena, "the compiler's flags for %s have changed",
					    new->name);
		if (datum)
			return arena_format(arena, "`%s` in %s has changed, and any test may use it",
					    datum, new->name);
		match_functions(edits, edit, unit);
	}
	return NULL;
}

/* NULL if the build @id is the latest, or is none of the work folder's. */
static const struct edit *edit_from(struct edits *edits, const char *id)
{
	const struct build *old = work_build(edits->work, id);
	const struct build *new = old ? work_latest(edits->work, old->name) : NULL;
	struct edit *edit = dict_get(&edits->by_id, id);

	if (edit || !new || !strcmp(new->id, id))
		return edit;
	edit = arena_alloc(&edits->arena, 1, sizeof(*edit));
	edit->new = new;
	dict_put(&edits->by_id, id, edit);
	vec_add(&edits->all, edit);
	edit->of_all = compare(edits, edit, old);
	return edit;
}

/* Why no test that had the build @id loaded can be carried over, or NULL. */
const char *edit_of_all(struct edits *edits, const char *id)
{
	const struct edit *edit = edit_from(edits, id);

	return edit ? edit->of_all : NULL;
}

/* NULL unless the counts of @unit are of a build that has been edited, and fit that. */
static const struct edited_unit *edited_unit(struct edits *edits, const struct unit *unit,
					     const struct edit **edit)
{
	const struct edited_unit *edited;
	const char *id;

	*edit = NULL;
	vec_for_each(id, &unit->ids) {
		if (!*edit)
			*edit = edit_from(edits, id);
	}
	edited = *edit && !(*edit)->of_all ? dict_get(&(*edit)->by_path, unit->path) : NULL;
	return edited && gcno_matches(&edited->old.gcno, unit->gcda.table) ? edited : NULL;
}

/* The name of a function that has changed since it ran in @counts, or NULL. */
const char *edited_function(struct edits *edits, const struct addition *counts)
{
	const struct edit *edit = NULL;
	const struct edited_unit *unit = counts->unit ? edited_unit(edits, counts->unit, &edit) :
							NULL;
	size_t index = 0;

	if (!unit)
		return edit ? edit->new->name : NULL;
	for (size_t i = 0; i < counts->counters.len; i++) {
		const char *name;

		while (counts->counters.words[i].index >= unit->old.starts[index + 1])
			index++;
		name = unit->old.gcno.functions[index].name;
		if (!unit->twins[index] || dict_get(&edit->added, name))
			return name;
	}
	return NULL;
}

static struct gcda carried_counts(const struct edited_unit *unit, const __u64 *old)
{
	const struct gcno *new = &unit->new.gcno;
	const size_t nr_counters = unit->new.starts[new->nr_functions];
	const struct gcda gcda = {
		xcalloc(1,
			sizeof(*gcda.table) + new->nr_functions * sizeof(*gcda.table->functions)),
		xcalloc(nr_counters, sizeof(*old)),
	};

	*gcda.table =
		(struct gcda_table){ new->version, new->stamp, new->nr_functions, nr_counters };
	for (size_t i = 0; i < new->nr_functions; i++)
		gcda.table->functions[i] = new->functions[i].key;
	for (size_t i = 0; i < unit->old.gcno.nr_functions; i++) {
		const struct gcno_function *twin = unit->twins[i];

		if (twin)
			add_counts(gcda.counts + unit->new.starts[twin - new->functions],
				   old + unit->old.starts[i], twin->key.nr_counters);
	}
	return gcda;
}

static const char *latest_id(struct edits *edits, const char *id)
{
	const struct edit *edit = edit_from(edits, id);

	return edit ? edit->new->id : id;
}

/* Make @capture, which no edit affects, one of the latest builds. It can then only be written. */
void carry_over(struct edits *edits, struct captures *capture)
{
	struct vec units __scoped_vec = capture->units;
	struct seen_binary *binary;
	struct unit *unit;

	capture->units = (struct vec){};
	vec_for_each(unit, &units) {
		const struct edit *edit;
		const struct edited_unit *edited = edited_unit(edits, unit, &edit);
		struct gcda old = unit->gcda;

		for (size_t i = 0; i < unit->ids.len; i++)
			unit->ids.at[i] = (char *)latest_id(edits, unit->ids.at[i]);
		vec_sort_texts(&unit->ids);
		if (edited && edited->new.starts)
			unit->gcda = carried_counts(edited, old.counts);
		if (!edit || unit->gcda.table != old.table)
			vec_add(&capture->units, unit);
		else
			vec_release(&unit->ids);
		if (edit)
			gcda_free(&old);
	}
	vec_for_each(binary, &capture->binaries)
		binary->id = latest_id(edits, binary->id);
}

void edits_free(struct edits *edits)
{
	struct edited_unit *unit;
	struct edit *edit;

	vec_for_each(edit, &edits->all) {
		vec_for_each(unit, &edit->units) {
			gcno_free(&unit->old.gcno);
			gcno_free(&unit->new.gcno);
		}
		vec_release(&edit->units);
		dict_free(&edit->by_path);
		dict_free(&edit->added);
	}
	vec_release(&edits->all);
	dict_free(&edits->by_id);
	arena_free(&edits->arena);
}
