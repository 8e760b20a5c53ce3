// SPDX-License-Identifier: GPL-2.0
/* What the outputs call things, so that all say the same. */
#include "analysis/report.h"
#include "lib/text.h"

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
	[AFTER_FAULTS] = "Ran only after an injected fault",
	[FINDINGS] = "Found by injected faults",
	[CARRIED] = "Carried over from an earlier run",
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

/* Notes without a description leave only this. */
static char *numbered_name(const struct line *line, __u32 index)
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

/* Which of @line's branches this is, as a justification names it. The caller frees it. */
char *branch_name(const struct line *line, __u32 index)
{
	const struct branch *branch = &line->branches[index];

	if (!branch->words)
		return numbered_name(line, index);
	if (branch->words->is_switch && *branch->label)
		return format("branch `%s`", branch->label);
	return format("branch `%s` %s", branch->words->text,
		      *branch->label ? branch->label : "unmatched");
}

/* What no test did, to be freed. NULL if the branch was taken, or another's finding says it. */
char *branch_finding(const struct line *line, __u32 index)
{
	const struct branch *branch = &line->branches[index];
	const struct fork_words *words = branch->words;
	char *place __scoped = NULL;

	if (branch->count)
		return NULL;
	place = words ? words->macro ? format(" in `%s`", words->macro) : xstrdup("") :
			numbered_name(line, index);
	if (!words)
		return format("%s was not taken", place);
	if (!fork_was_reached(line, branch->fork, NULL))
		return index && branch[-1].fork == branch->fork ? NULL :
		       format("`%s`%s was never evaluated", words->text, place);
	if (!words->is_switch)
		return format("`%s`%s was never %s", words->text, place, branch->label);
	return *branch->label ? format("no test took `%s`%s", branch->label, place) :
				format("`%s`%s always matched a case", words->text, place);
}

/* For a line that ran in part, the findings of its branches, to be freed. Otherwise NULL. */
char *untaken_branches(const struct line *line)
{
	struct vec findings __scoped_items = {};

	if (!line->count || line->excluded || line->branches_excluded)
		return NULL;
	for (__u32 i = 0; i < line->nr_branches; i++) {
		char *finding = branch_finding(line, i);

		if (finding)
			vec_add(&findings, finding);
	}
	return findings.len ? vec_join(&findings, "; ") : NULL;
}
