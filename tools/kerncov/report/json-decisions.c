// SPDX-License-Identifier: GPL-2.0
/* Decisions and justifications in the JSON output. */
#include "analysis/conditions.h"
#include "analysis/justify.h"
#include "report/json.h"

static void put_condition(FILE *out, const struct decision *decision, size_t index)
{
	const struct condition *condition = &decision->conditions[index];
	char *advice __scoped = condition_advice(decision, index);

	fprintf(out, "%s{\"line\":%u,\"column\":%u,\"shown\":%s", COMMA(index), condition->line,
		condition->column, condition->shown ? "true" : "false");
	json_add_text(out, "text", condition->text);
	json_add_text(out, "justified", condition->justified);
	json_add_text(out, "advice", advice);
	if (condition->constant)
		fputs(",\"constant\":true", out);
	if (condition->pair[0])
		fprintf(out, ",\"pair\":[%td,%td]", condition->pair[0] - decision->vectors,
			condition->pair[1] - decision->vectors);
	fputc('}', out);
}

static void put_vector(FILE *out, const struct vector *vector)
{
	struct vec tests __scoped_vec = {};

	for (const struct vector_test *test = vector->tests; test; test = test->next)
		vec_add(&tests, test->name);
	vec_sort_texts(&tests);
	fprintf(out, "{\"values\":\"%s\",\"outcome\":%s,\"count\":%llu,\"tests\":", vector->values,
		vector->outcome ? "true" : "false", vector->count);
	json_texts(out, &tests);
	fputc('}', out);
}

void json_decision(FILE *out, const struct decision *decision)
{
	fprintf(out, "{\"line\":%u,\"column\":%u,\"last_line\":%u,\"end_column\":%u",
		decision->line, decision->column, decision->last_line, decision->end_column);
	json_add_text(out, "text", decision->text);
	json_add_text(out, "excluded", decision->excluded);
	fputs(decision->negated ? ",\"negated\":true" : "", out);
	fputs(",\"conditions\":[", out);
	for (size_t i = 0; i < decision->nr_conditions; i++)
		put_condition(out, decision, i);
	fputs("],\"vectors\":[", out);
	for (size_t i = 0; i < decision->nr_vectors; i++) {
		fputs(COMMA(i), out);
		put_vector(out, &decision->vectors[i]);
	}
	fputs("]}", out);
}

void json_justifications(FILE *out, const struct file *file)
{
	fputs("\"justifications\":[", out);
	for (size_t i = 0; i < file->justifications.len; i++) {
		const struct justification *one = file->justifications.at[i];

		fprintf(out, "%s{\"line\":%u", COMMA(i), one->line);
		json_add_text(out, "text", one->text);
		fputc('}', out);
	}
	fputc(']', out);
}
