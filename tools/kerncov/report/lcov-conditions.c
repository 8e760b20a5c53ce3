// SPDX-License-Identifier: GPL-2.0
/* MC/DC as the records of lcov 2.2. */
#include "lib/text.h"
#include "report/outputs.h"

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
