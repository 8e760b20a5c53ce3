// SPDX-License-Identifier: GPL-2.0
/* Decisions as clang's own MC/DC has them, for a build without kerncov's plugin. */
#include <ctype.h>

#include "coverage/import/profiles.h"
#include "lib/file.h"
#include "lib/text.h"

#define LAST_TO_SKIP_NEGATED	19
#define NEGATED_GROUP		"it may have a negated group, which clang's own MC/DC gets wrong"

/* Remove the last ":FIELD" of @text, and return the field. */
static const char *cut_field(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon)
		return "";
	*colon = '\0';
	return colon + 1;
}

/* The build has kept clang's warnings, each as "PATH:LINE:COLUMN: REASON". */
void note_clangs_limits(struct coverage *cov, const struct profile *profile,
			struct region_copies *copies)
{
	const char *text;

	leave_out(cov, false,
		  "%s has only clang's own MC/DC, which passes over some decisions and gives no test vectors; build it again, with clang's headers installed",
		  profile->origin.build->name);
	vec_for_each(text, &profile->origin.build->skipped) {
		char *path __scoped = xstrdup(text);
		struct skipped_decision skipped = { .reason = cut_field(path) };
		struct source *source;

		skipped.reason += strspn(skipped.reason, " ");
		skipped.column = strtoul(cut_field(path), NULL, 10);
		skipped.line = strtoul(cut_field(path), NULL, 10);
		skipped.last_line = skipped.line;
		source = find_source(cov, &profile->origin, path);
		if (source)
			skip_decision(copies, text, source, skipped);
	}
}

/*
 * Count those that are not constant. Older releases export no branch for one
 * that is. Newer ones do, and only its file tells that it is an option's value.
 */
static size_t count_conditions(const struct mapped_function *function,
			       const struct mapped *decision)
{
	size_t count = 0;

	for (size_t i = 0; i < function->branches.len; i++) {
		const struct mapped *branch = &function->branches.at[i];

		count += branch->kind == MAPPED_CONDITION &&
			 !ends_with(function->files[branch->file], "/linux/kconfig.h") &&
			 mapped_within(function, branch, decision);
	}
	return count;
}

static struct decision *clangs_decision(struct source *source, const struct mapped *place,
					size_t nr_conditions)
{
	struct decision *decision = arena_alloc(&source->arena, 1, sizeof(*decision));

	*decision = (struct decision){
		place->line, place->column, place->last_line, place->end_column,
		.text = "",
		.conditions = arena_alloc(&source->arena, nr_conditions, sizeof(struct condition)),
		.nr_conditions = nr_conditions,
		.order = source->decisions.len,
	};
	for (size_t i = 0; i < nr_conditions; i++) {
		decision->conditions[i] = (struct condition){
			.line = place->line,
			.column = place->column,
			.text = arena_format(&source->arena, "condition %zu of %zu", i + 1,
					     nr_conditions),
		};
	}
	vec_add(&source->decisions, decision);
	return decision;
}

/* The export tells how many conditions are constant, but not which of those not shown. */
static void add_conditions(struct decision *decision, const struct mapped *item, size_t variable)
{
	size_t constant = variable < item->nr_conditions ? item->nr_conditions - variable : 0;

	for (size_t i = 0; i < item->nr_conditions; i++) {
		struct condition *condition = &decision->conditions[i];

		condition->shown |= item->shown[i];
		condition->constant = !condition->shown && constant;
		constant -= condition->constant;
	}
}

/* The lines of @source, or NULL. They are read once, as a file can have many decisions. */
static const struct vec *lines_of(struct region_copies *copies, const struct source *source)
{
	const char *path = source_text(source);
	struct vec *lines = path ? dict_get(&copies->texts, path) : NULL;
	struct blob file;
	char *line;

	if (lines || !path || try_read_file(path, &file))
		return lines;
	lines = arena_alloc(&copies->arena, 1, sizeof(*lines));
	for (char *rest = arena_keep(&copies->arena, file.data); (line = cut_line(&rest));)
		vec_add(lines, line);
	arena_keep(&copies->arena, lines->at);
	dict_put(&copies->texts, path, lines);
	return lines;
}

/*
 * clang 22 takes "a && !(b || c)" for "a && (b || c)", and so gives credit that
 * was not earned. A negated group needs a third condition beside it, and a "!"
 * that starts no condition, or a macro to hide in. Earlier releases skip these.
 */
static bool may_have_negated_group(struct region_copies *copies,
				   const struct placed_function *function,
				   const struct mapped *decision)
{
	const struct mapped_function *mapped = function->mapped;
	const struct vec *lines;

	if (decision->nr_conditions < 3)
		return false;
	lines = lines_of(copies, function->source);
	if (decision->file != function->body->file || !lines)
		return true;
	for (size_t i = 0; i < mapped->branches.len; i++) {
		const struct mapped *branch = &mapped->branches.at[i];

		if (branch->file != decision->file && mapped_within(mapped, branch, decision))
			return true;
	}
	for (size_t i = decision->line - 1; i < decision->last_line && i < lines->len; i++) {
		for (const char *not = lines->at[i]; (not = strchr(not, '!'));) {
			not += strspn(not, "! \t");
			if (!isalpha((unsigned char)*not) && *not != '_' && *not != '=')
				return true;
		}
	}
	return false;
}

void add_clang_decisions(const struct profile *profile, struct region_copies *copies,
			 const struct placed_function *function)
{
	const struct mapped_function *mapped = function->mapped;

	for (size_t i = 0; i < mapped->decisions.len; i++) {
		const struct mapped *item = &mapped->decisions.at[i];
		const bool placed = item->file < mapped->nr_files;
		const struct mapped *place =
			placed ? place_in_body(function, item) : function->body;
		char *key __scoped = format("%p %u:%u %zu %zu", function->source, place->line,
					    place->column, i, item->nr_conditions);
		struct decision *decision = dict_get(&copies->decisions, key);

		if (profile->origin.build->clang > LAST_TO_SKIP_NEGATED &&
		    may_have_negated_group(copies, function, item)) {
			skip_decision(copies, key, function->source,
				      (struct skipped_decision){ place->line, place->column,
								 place->last_line, NEGATED_GROUP });
			continue;
		}
		if (!decision) {
			decision = clangs_decision(function->source, place, item->nr_conditions);
			dict_put(&copies->decisions, key, decision);
		}
		add_conditions(decision, item,
			       placed ? count_conditions(mapped, item) : item->nr_conditions);
	}
}
