// SPDX-License-Identifier: GPL-2.0
/* What a sum of captures holds. */
#include "capture/ledger.h"
#include "capture/sum.h"
#include "lib/error.h"
#include "lib/text.h"

/* Find or add a binary. @name may be NULL. */
struct seen_binary *captures_binary(struct captures *all, const char *id, const char *name)
{
	struct seen_binary *binary = dict_get(&all->binary_index, id);

	if (!binary) {
		binary = arena_alloc(&all->arena, 1, sizeof(*binary));
		binary->id = dict_put(&all->binary_index, id, binary);
		binary->name = binary->id;
		vec_add(&all->binaries, binary);
	}
	if (name && binary->name == binary->id && strcmp(name, id))
		binary->name = arena_text(&all->arena, name);
	return binary;
}

/* Add a unit that belongs to no build yet. It takes over @gcda, and copies the texts. */
struct unit *captures_new_unit(struct captures *all, const char *path, const char *notes,
			       struct gcda gcda)
{
	struct unit *unit = arena_alloc(&all->arena, 1, sizeof(*unit));

	unit->index = all->units.len;
	unit->path = arena_text(&all->arena, path);
	unit->notes = arena_text(&all->arena, notes);
	unit->gcda = gcda;
	vec_add(&all->units, unit);
	return unit;
}

void captures_name_test(struct captures *all, const char *name)
{
	if (!dict_get(&all->test_name_index, name))
		vec_add(&all->test_names, dict_put(&all->test_name_index, name, all));
}

/* Keep a copy of @outcome, which may be NULL, unless @test has had a worse one. */
void captures_outcome(struct captures *all, const char *test, const struct outcome *outcome)
{
	const struct outcome *worst = dict_get(&all->outcomes, test);
	struct outcome *copy;

	if (!outcome || (worst && !outcome_is_worse(outcome, worst)))
		return;
	copy = arena_copy(&all->arena, outcome, sizeof(*outcome));
	copy->line = arena_text(&all->arena, outcome->line);
	copy->complaint = arena_text(&all->arena, outcome->complaint);
	copy->setting = arena_text(&all->arena, outcome->setting);
	copy->carried = arena_text(&all->arena, outcome->carried);
	dict_put(&all->outcomes, test, copy);
}

/* Whether "kerncov run --changed" has kept the counts of @test, and not run it. */
bool is_carried(const struct captures *all, const char *test)
{
	const struct outcome *outcome = dict_get(&all->outcomes, test);

	return outcome && outcome->carried;
}

/* Say that something is left out, and add it to @omissions, which owns its items. */
void note_omission(struct vec *omissions, bool fails, const char *fmt, va_list args)
{
	char *text __scoped = vformat(fmt, args);
	struct omission *omission = xcalloc(1, sizeof(*omission) + strlen(text) + 1);

	omission->fails = fails;
	memcpy(omission->text, text, strlen(text));
	vec_add(omissions, omission);
	notice("%s", text);
}

/* Forget all that has been added up, but not the inputs, or what has been said of them. */
void captures_clear(struct captures *all)
{
	struct profraw *raw;
	struct unit *unit;

	vec_for_each(unit, &all->units) {
		gcda_free(&unit->gcda);
		vec_release(&unit->ids);
	}
	vec_for_each(raw, &all->profiles)
		profraw_free(raw);
	vec_release(&all->units);
	vec_release(&all->profiles);
	vec_release(&all->binaries);
	vec_release(&all->runs);
	vec_release(&all->test_names);
	vec_release(&all->tests);
	vec_release(&all->findings);
	vec_free(&all->releases);
	vec_free(&all->compilers);
	vec_release(&all->floors);
	dict_free(&all->outcomes);
	dict_free(&all->unit_index);
	dict_free(&all->binary_index);
	dict_free(&all->test_name_index);
	dict_free(&all->test_index);
	dict_free(&all->file_index);
	dict_free(&all->fault_boots);
	dict_free(&all->finding_index);
	dict_free(&all->floor_index);
	arena_free(&all->arena);
	*all = (struct captures){
		all->keep, all->output, all->quiet,
		.omissions = all->omissions, .refused = all->refused, .ledger = all->ledger,
	};
}

void captures_free(struct captures *all)
{
	captures_clear(all);
	vec_free(&all->omissions);
	if (all->ledger) {
		free_given_inputs(&all->ledger->inputs);
		ledger_free(all->ledger);
	}
	*all = (struct captures){};
}
