// SPDX-License-Identifier: GPL-2.0
/* What the outputs call things, so that all say the same. */
#include "lib/text.h"
#include "report/report.h"

const struct measure_words measure_words[NR_MEASURES] = {
	[LINES] = { "Lines", "lines", "lines ran" },
	[FUNCTIONS] = { "Functions", "functions", "functions ran" },
	[BRANCHES] = { "Branches", "branches", "branches were taken" },
	[REGIONS] = { "Regions", "regions", "regions ran" },
	[CONDITIONS] = { "MC/DC", "conditions", "conditions were shown to decide" },
};

const char *const caveat_titles[NR_CAVEAT_KINDS] = {
	[LEFT_OUT] = "Left out",
	[NOT_MEASURED] = "Not measured",
	[EXCLUDED] = "Excluded",
	[CONSTANT] = "Constant conditions",
	[JUSTIFIED] = "Justified",
	[UNJUSTIFIED] = "Justifications that do not hold",
	[DERIVED] = "Derived",
	[IMPOSSIBLE] = "Inexact",
};

/* Only everything shows as 100.0%, and only nothing as 0.0%. */
const char *print_percent(char *buffer, struct ratio ratio)
{
	size_t tenths;

	if (!ratio.all)
		return "-";
	tenths = (2000 * ratio.hit / ratio.all + 1) / 2;
	tenths += ratio.hit && !tenths;
	tenths -= ratio.hit < ratio.all && tenths == 1000;
	snprintf(buffer, RATIO_TEXT, "%zu.%zu%%", tenths / 10, tenths % 10);
	return buffer;
}

const char *print_ratio(char *buffer, struct ratio ratio)
{
	if (!ratio.all)
		return "-";
	snprintf(buffer, RATIO_TEXT, "%zu/%zu %6.6s", ratio.hit, ratio.all, percent_of(ratio));
	return buffer;
}

/* For formats that know a function by its name alone. The caller frees it. */
char *distinct_name(const struct function *fn)
{
	return fn->namesake ? format("%s@%u", fn->name, fn->line) : xstrdup(fn->name);
}

/* Which of @line's branches this is. The caller frees it. */
char *branch_name(const struct line *line, __u32 index)
{
	const __u32 fork = line->branches[index].fork, to = line->branches[index].to;
	char condition[32] = "", target[32] = "";
	__u32 first = index, end = index;

	while (first && line->branches[first - 1].fork == fork)
		first--;
	while (end < line->nr_branches && line->branches[end].fork == fork)
		end++;
	if (end - first < line->nr_branches)
		snprintf(condition, sizeof(condition), " of condition %u", fork + 1);
	if (to && to != line->number)
		snprintf(target, sizeof(target), " (to line %u)", to);
	return format("branch %u%s%s", index - first + 1, condition, target);
}

/* For a line that ran in part, the branches that were not taken, to be freed. Otherwise NULL. */
char *untaken_branches(const struct line *line)
{
	struct vec names __scoped_items = {};

	if (!line->count || line->excluded || line->branches_excluded)
		return NULL;
	for (__u32 i = 0; i < line->nr_branches; i++) {
		if (!line->branches[i].count)
			vec_add(&names, branch_name(line, i));
	}
	return names.len ? vec_join(&names, ", ") : NULL;
}
