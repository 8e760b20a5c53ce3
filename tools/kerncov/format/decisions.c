// SPDX-License-Identifier: GPL-2.0
/* Read the compiler plugin's description of decisions: fields that each end with a NUL. */
#include <ctype.h>
#include <stdint.h>

#include "format/decisions.h"
#include "lib/dict.h"
#include "lib/text.h"

struct fields {
	const char *at;
	const char *end;
	bool damaged;
};

static const char *next_field(struct fields *fields)
{
	const char *field = fields->at, *end = memchr(field, '\0', fields->end - field);

	fields->damaged |= !end;
	fields->at = end ? end + 1 : fields->end;
	return end ? field : "";
}

static __u64 as_number(struct fields *fields, const char *field, __u64 most)
{
	char *end;
	__u64 number = strtoull(field, &end, 10);

	fields->damaged |= !isdigit((unsigned char)*field) || *end || number > most;
	return fields->damaged ? 0 : number;
}

static __u32 next_number(struct fields *fields)
{
	return as_number(fields, next_field(fields), INT32_MAX);
}

/* The length of a list, which cannot be more than the bytes that are left. */
static size_t next_length(struct fields *fields)
{
	const char *field = next_field(fields);

	return as_number(fields, field, fields->end - fields->at);
}

static void read_condition(struct fields *fields, struct noted_decision *decision, size_t index)
{
	struct noted_condition *condition = &decision->conditions[index];

	condition->line = next_number(fields);
	condition->column = next_number(fields);
	condition->text = next_field(fields);
	condition->matters = true;
	for (int value = 0; value < 2; value++) {
		const char *step = next_field(fields);

		if (!strcmp(step, "-")) {
			condition->matters = false;
		} else if (!strcmp(step, "T") || !strcmp(step, "F")) {
			condition->next[value] = *step == 'T' ? ENDS_TRUE : ENDS_FALSE;
		} else {
			condition->next[value] =
				(int)as_number(fields, step, decision->nr_conditions - 1);
			fields->damaged |= (size_t)condition->next[value] <= index;
		}
	}
}

static size_t vectors_from(const struct noted_decision *decision, int step)
{
	return step < 0 ? 1 : decision->conditions[step].nr_vectors;
}

/* Return false if the steps cannot be right. The first condition that matters is the first step. */
bool count_vectors(struct noted_decision *decision)
{
	for (size_t i = decision->nr_conditions; i--;) {
		struct noted_condition *condition = &decision->conditions[i];

		if (!condition->matters)
			continue;
		for (int value = 0; value < 2; value++) {
			if (!vectors_from(decision, condition->next[value]))
				return false;
			condition->nr_vectors += vectors_from(decision, condition->next[value]);
		}
		if (condition->nr_vectors > MAX_VECTORS)
			return false;
		decision->nr_vectors = condition->nr_vectors;
	}
	return true;
}

static void read_decision(struct fields *fields, struct noted_decision *decision,
			  struct arena *arena)
{
	decision->file = next_field(fields);
	decision->line = next_number(fields);
	decision->column = next_number(fields);
	decision->last_line = next_number(fields);
	decision->end_column = next_number(fields);
	decision->identity = next_field(fields);
	decision->text = next_field(fields);
	decision->unmeasured = next_field(fields);
	decision->first_counter = next_number(fields);
	decision->nr_files = next_length(fields);
	decision->written_in = arena_alloc(arena, decision->nr_files, sizeof(const char *));
	for (size_t i = 0; i < decision->nr_files; i++)
		decision->written_in[i] = next_field(fields);
	decision->nr_conditions = next_length(fields);
	decision->conditions = arena_alloc(arena, decision->nr_conditions,
					   sizeof(*decision->conditions));
	for (size_t i = 0; i < decision->nr_conditions; i++)
		read_condition(fields, decision, i);
	fields->damaged = fields->damaged || !count_vectors(decision) ||
			  !*decision->unmeasured == !decision->nr_conditions;
}

/*
 * Add each struct noted_decision to @decisions. They are in @arena, and point
 * into @section. A unit that is there twice counts once. Return NULL, or what is wrong.
 */
const char *decisions_parse(struct vec *decisions, struct blob section, struct arena *arena)
{
	struct fields fields = { section.data, section.data + section.size };
	struct dict units __scoped_dict = {};
	const char *unit = NULL;
	bool repeated = false;

	while (fields.at < fields.end && !fields.damaged) {
		const char *kind = next_field(&fields);
		struct noted_decision *decision;

		if (!strcmp(kind, "unit 1")) {
			unit = next_field(&fields);
			repeated = dict_get(&units, unit);
			dict_put(&units, unit, unit);
			continue;
		}
		if (after(kind, "unit "))
			return "are described by a newer kerncov";
		if (!unit || strcmp(kind, "decision"))
			return "have a damaged description";
		decision = arena_alloc(arena, 1, sizeof(*decision));
		decision->unit = as_number(&fields, unit, UINT64_MAX);
		read_decision(&fields, decision, arena);
		if (!repeated)
			vec_add(decisions, decision);
	}
	return fields.damaged ? "have a damaged description" : NULL;
}

/*
 * Give each condition's value in the vector @number as 'T', 'F', or '-' if it
 * has no part in it, and return the outcome. Those with a false come first.
 */
bool vector_values(const struct noted_decision *decision, size_t number, char *values)
{
	int step = 0;

	memset(values, '-', decision->nr_conditions);
	while (!decision->conditions[step].matters)
		step++;
	while (step >= 0) {
		const struct noted_condition *condition = &decision->conditions[step];
		const size_t if_false = vectors_from(decision, condition->next[0]);
		const bool value = number >= if_false;

		values[step] = value ? 'T' : 'F';
		number -= value ? if_false : 0;
		step = condition->next[value];
	}
	return step == ENDS_TRUE;
}
