// SPDX-License-Identifier: GPL-2.0
/* The report as an lcov tracefile; geninfo(1) describes the format. */
#include <ctype.h>

#include "coverage/coverage.h"
#include "lib/legacy.h"

static const char *function_name(const struct source *source, const struct function *fn, bool mark)
{
	return format("%s%s", escape(fn->name),
		      mark && vec_has(&source->inexact, fn->name) ? " (inexact)" : "");
}

void start_lcov_record(FILE *out, const char *test, const char *path)
{
	fputs("TN:", out);
	/* lcov allows nothing else in a test's name. */
	for (; *test; test++)
		fputc(isalnum((unsigned char)*test) ? *test : '_', out);
	/* The format has no escapes, so change only a path that would break the line. */
	fprintf(out, "\nSF:%s\n", strpbrk(path, "\r\n") ? escape(path) : path);
}

/* With @mark, inexact functions say so in their names. */
void finish_lcov_record(FILE *out, const struct source *source, bool mark)
{
	const struct function *fn;
	struct tallies sum = {};
	const char *name;

	tally_source(&sum, source);
	vec_for_each(name, &source->inexact)
		fprintf(out, "# inexact: %s\n", escape(name));
	vec_for_each(fn, &source->functions)
		fprintf(out, "FN:%u,%s\n", fn->line, function_name(source, fn, mark));
	vec_for_each(fn, &source->functions)
		fprintf(out, "FNDA:%lld,%s\n", fn->count, function_name(source, fn, mark));
	fprintf(out, "FNF:%zu\nFNH:%zu\n", sum.functions.all, sum.functions.hit);

	for (__u32 number = 1; number <= source->last_line; number++) {
		const struct line *line = &source->lines[number];

		if (line->has_code)
			fprintf(out, "DA:%u,%lld\n", number, line->count);
		for (__u32 i = 0; i < line->nr_branches; i++) {
			if (line->branches[i] == NOT_REACHED)
				fprintf(out, "BRDA:%u,0,%u,-\n", number, i);
			else
				fprintf(out, "BRDA:%u,0,%u,%lld\n", number, i, line->branches[i]);
		}
	}
	fprintf(out, "BRF:%zu\nBRH:%zu\nLF:%zu\nLH:%zu\nend_of_record\n", sum.branches.all,
		sum.branches.hit, sum.lines.all, sum.lines.hit);
}
