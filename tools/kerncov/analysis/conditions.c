// SPDX-License-Identifier: GPL-2.0
/* What is left to do for MC/DC, in words. */
#include "analysis/conditions.h"
#include "lib/text.h"

/* What a lone condition lacks is said of its branches. */
static bool is_open(const struct decision *decision, const struct condition *condition)
{
	return !decision->excluded && !condition->shown && !condition->constant &&
	       !condition->justified && !decision->branches;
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

static struct vec *caveats_of(struct report *report, enum caveat_kind kind)
{
	return &(report->shows[CONDITIONS] ? report->caveats : report->mcdc_caveats)[kind];
}

static void list_decision(struct report *report, const char *name, const struct decision *decision)
{
	struct vec constants __scoped_vec = {};
	char *list __scoped = NULL;

	for (size_t i = 0; i < decision->nr_conditions; i++) {
		const struct condition *condition = &decision->conditions[i];
		char *advice __scoped = condition_advice(decision, i);

		if (advice && report->shows[CONDITIONS])
			vec_add(&report->unshown,
				format("%s:%u: %s", name, condition->line, advice));
		if (condition->constant && !decision->excluded)
			vec_add(&constants, condition->text);
	}
	if (!constants.len)
		return;
	list = vec_join(&constants, "`, `");
	vec_add(caveats_of(report, CONSTANT), format("%s:%u: `%s`", name, decision->line, list));
}

void list_conditions(struct report *report)
{
	const struct decision *decision;
	struct file *file;

	for_each_counted_file(file, report) {
		vec_for_each(decision, &file->source->decisions)
			list_decision(report, short_name(report, file), decision);
		for (const struct skipped_decision *at = file->source->skipped; at; at = at->next)
			vec_add(caveats_of(report, NOT_MEASURED),
				format("%s:%u:%u: %s", file->source->path, at->line, at->column,
				       at->reason));
	}
}
