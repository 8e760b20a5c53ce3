// SPDX-License-Identifier: GPL-2.0
/* What is left to do for MC/DC, in words and as lcov's records. */
#include "lib/text.h"
#include "report/conditions.h"

static bool is_open(const struct decision *decision, const struct condition *condition)
{
	return !decision->excluded && !condition->shown && !condition->constant &&
	       !condition->justified;
}

static void put_vector(FILE *out, const struct decision *decision, const struct vector *vector)
{
	const char *comma = "";

	for (size_t i = 0; i < decision->nr_conditions; i++) {
		if (vector->values[i] == '-')
			continue;
		fprintf(out, "%s`%s` %s", comma, decision->conditions[i].text,
			vector->values[i] == 'T' ? "true" : "false");
		comma = ", ";
	}
}

/* For a condition that is still to be shown, the runs that would show it. Otherwise NULL. */
char *condition_advice(const struct decision *decision, size_t index)
{
	const struct condition *condition = &decision->conditions[index];
	const char *lead = " needs a run with ";
	struct blob text;
	FILE *out;

	if (!is_open(decision, condition))
		return NULL;
	if (!condition->pair[0])
		return format("%s was not shown to decide", condition->text);
	out = blob_open(&text);
	fprintf(out, "`%s`", condition->text);
	for (int value = 0; value < 2; value++) {
		if (condition->pair[value]->count)
			continue;
		fputs(lead, out);
		put_vector(out, decision, condition->pair[value]);
		lead = "; and one with ";
	}
	blob_close(out);
	return text.data;
}

static void list_decision(struct report *report, const char *name, const struct decision *decision)
{
	struct vec constants __scoped_vec = {};
	char *list __scoped = NULL;

	for (size_t i = 0; i < decision->nr_conditions; i++) {
		const struct condition *condition = &decision->conditions[i];
		char *advice __scoped = condition_advice(decision, i);

		if (advice)
			vec_add(&report->unshown,
				format("%s:%u: %s", name, condition->line, advice));
		if (condition->constant && !decision->excluded)
			vec_add(&constants, condition->text);
	}
	if (!constants.len)
		return;
	list = vec_join(&constants, "`, `");
	add_caveat(report, CONSTANT, "%s:%u: `%s`", name, decision->line, list);
}

void list_conditions(struct report *report)
{
	const struct decision *decision;
	struct file *file;

	for_each_counted_file(file, report) {
		vec_for_each(decision, &file->source->decisions)
			list_decision(report, short_name(report, file), decision);
	}
}

/* Add the conditions that count, of the decisions from @index on that start on one line. */
static size_t gather_line(struct vec *conditions, const struct vec *decisions, size_t index)
{
	const struct decision *first = decisions->at[index], *decision;

	for (; index < decisions->len; index++) {
		decision = decisions->at[index];
		if (decision->line != first->line)
			break;
		for (size_t i = 0; !decision->excluded && i < decision->nr_conditions; i++) {
			if (!decision->conditions[i].constant)
				vec_add(conditions, &decision->conditions[i]);
		}
	}
	return index;
}

/*
 * lcov tells a line's groups apart only by their sizes, so its decisions are one
 * group here. It has a record for each sense of a condition, and a pair shows both.
 */
void put_lcov_conditions(FILE *out, const struct source *source)
{
	struct ratio sum = {};

	for (size_t index = 0; index < source->decisions.len;) {
		const struct decision *first = source->decisions.at[index];
		struct vec conditions __scoped_vec = {};

		index = gather_line(&conditions, &source->decisions, index);
		for (size_t i = 0; i < 2 * conditions.len; i++) {
			const struct condition *condition = conditions.at[i / 2];
			char *text __scoped = printable(condition->text);

			fprintf(out, "MCDC:%u,%zu,%c,%d,%zu,%s\n", first->line, conditions.len,
				"tf"[i % 2], condition->shown, i / 2, text);
			sum.hit += condition->shown;
			sum.all++;
		}
	}
	if (sum.all)
		fprintf(out, "MCF:%zu\nMCH:%zu\n", sum.all, sum.hit);
}
