// SPDX-License-Identifier: GPL-2.0
/* The coverage of a patch. */
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"
#include "report/conditions.h"
#include "report/listing.h"

static void count(struct totals *totals, enum measure measure, bool hit)
{
	totals->of[measure].all++;
	totals->of[measure].hit += hit;
}

/* Whether the patch adds one of these lines. */
static bool adds(const struct patched_file *file, __u32 first, __u32 last)
{
	const struct patch_line *line;

	vec_for_each(line, &file->lines) {
		if (line->number[AFTER] > last)
			break;
		if (line->sign == '+' && line->number[AFTER] >= first)
			return true;
	}
	return false;
}

static struct added_line judge(const struct source *source, __u32 number,
			       const struct syntax *syntax)
{
	const struct line *line = line_at(source, number) ?: line_at(source, syntax->counted_on);

	if (!line)
		return (struct added_line){ syntax->not_compiled ? NOT_COMPILED : NO_CODE };
	return (struct added_line){
		line->excluded ? IS_EXCLUDED : line->count ? RAN : NEVER_RAN, line,
	};
}

static void measure_lines(struct changed_file *changed)
{
	const struct source *source = changed->file->source;
	struct listing listing __scoped_listing;
	struct syntax *syntax __scoped = NULL;

	listing_read(&listing, source);
	syntax = read_syntax(&listing, source);
	for (size_t i = 0; i < changed->patched->lines.len; i++) {
		const struct patch_line *text = changed->patched->lines.at[i];
		const __u32 number = text->number[AFTER];
		struct added_line *added = &changed->added[i];
		const struct line *line;

		if (text->sign != '+')
			continue;
		*added = judge(source, number, &syntax[number <= listing.lines.len ? number : 0]);
		if (added->verdict != RAN && added->verdict != NEVER_RAN)
			continue;
		count(&changed->totals, LINES, added->verdict == RAN);
		line = added->line;
		for (__u32 n = 0; n < line->nr_branches; n++) {
			if (line->number == number && !line->branches_excluded)
				count(&changed->totals, BRANCHES, line->branches[n].count);
		}
	}
}

/* A function or a decision is the patch's if that adds a line to it, a region if its first. */
static void measure_spans(struct changed_file *changed)
{
	const struct source *source = changed->file->source;
	const struct decision *decision;
	const struct region *region;
	const struct function *fn;

	vec_for_each(fn, &source->functions) {
		if (!fn->excluded && adds(changed->patched, fn->line, last_line_of(fn)))
			count(&changed->totals, FUNCTIONS, fn->count);
	}
	vec_for_each(region, &source->regions) {
		if (!region->excluded && adds(changed->patched, region->line, region->line))
			count(&changed->totals, REGIONS, region->count);
	}
	vec_for_each(decision, &source->decisions) {
		if (decision->excluded ||
		    !adds(changed->patched, decision->line, decision->last_line))
			continue;
		for (size_t i = 0; i < decision->nr_conditions; i++) {
			if (!decision->conditions[i].constant)
				count(&changed->totals, CONDITIONS, decision->conditions[i].shown);
		}
	}
}

static enum file_state find_source(struct report *report, struct changed_file *changed)
{
	const struct patched_file *patched = changed->patched;
	const char *path = patched->path[AFTER];
	const struct fit fit = fit_patch(report, patched, AFTER);

	if (fit.source ? fit.source->excluded : filter_reason(report, path))
		return FILTERED;
	if (!fit.source && !is_c_file(path))
		return NOT_C;
	if (!fit.source) {
		notice("%s has no measured code, so its added lines are not counted", path);
		add_caveat(report, NOT_MEASURED,
			   "%s: the patch changes it, but it has no measured code", path);
		return UNMEASURED;
	}
	if (fit.misfit) {
		const struct vec *omissions = &report->cov->omissions;

		leave_out(report->cov, true,
			  "%s is left out: line %u of the patch's version is not that of %s as it was measured; build with the patch applied, and run",
			  path, fit.misfit, fit.source->path);
		add_caveat(report, LEFT_OUT, "%s",
			   ((struct omission *)omissions->at[omissions->len - 1])->text);
		return STALE;
	}
	changed->file = file_of(report, fit.source);
	return MEASURED;
}

/* @patch must outlive @report. */
void measure_patch(struct report *report, const struct patch *patch)
{
	struct patch_coverage *result = arena_alloc(&report->arena, 1, sizeof(*result));
	const struct patched_file *patched;

	report->patch = result;
	result->files = arena_alloc(&report->arena, patch->files.len + 1, sizeof(*result->files));
	vec_for_each(patched, &patch->files) {
		struct changed_file *changed = &result->files[result->nr_files];

		if (patched->removed)
			continue;
		result->nr_files++;
		changed->patched = patched;
		changed->state = find_source(report, changed);
		if (changed->state != MEASURED)
			continue;
		changed->added = arena_alloc(&report->arena, patched->lines.len,
					     sizeof(*changed->added));
		measure_lines(changed);
		measure_spans(changed);
		sum_totals(&result->totals, &changed->totals);
	}
}

static char *line_finding(const struct added_line *added, __u32 number)
{
	char *untaken __scoped = NULL;

	if (added->verdict == NEVER_RAN)
		return format("never ran");
	if (added->verdict == NOT_COMPILED)
		return format("not compiled in this configuration");
	if (added->verdict == IS_EXCLUDED)
		return format("excluded: %s", added->line->excluded);
	if (added->verdict == RAN && added->line->number == number)
		untaken = untaken_branches(added->line);
	return untaken ? format("not taken: %s", untaken) : NULL;
}

/* What is amiss with the line @index of a measured file's patch, to be freed; or NULL. */
char *patch_finding(const struct changed_file *changed, size_t index)
{
	const struct patch_line *text = changed->patched->lines.at[index];
	char *line __scoped = line_finding(&changed->added[index], text->number[AFTER]);
	char *conditions __scoped = patch_conditions(changed, text);

	if (line && conditions)
		return format("%s; %s", line, conditions);
	return line ? steal(line) : steal(conditions);
}

/* @out gets only the places of lines that never ran, since scripts read it. */
static void print_findings(const struct changed_file *changed, FILE *out)
{
	const char *path = changed->patched->path[AFTER];
	char *name __scoped = escape(path);

	for (size_t i = 0; changed->added && i < changed->patched->lines.len; i++) {
		const struct patch_line *text = changed->patched->lines.at[i];
		const bool never_ran = changed->added[i].verdict == NEVER_RAN;
		char *finding __scoped = never_ran ? patch_conditions(changed, text) :
						     patch_finding(changed, i);

		if (never_ran)
			fprintf(out, "%s:%u\n", name, text->number[AFTER]);
		if (finding) {
			fflush(out);
			notice("%s:%u: %s", path, text->number[AFTER], finding);
		}
	}
}

void print_patch(const struct report *report, FILE *out)
{
	const struct patch_coverage *patch = report->patch;
	const struct ratio lines = patch->totals.of[LINES];
	bool all_seen = true;

	for (size_t i = 0; i < patch->nr_files; i++) {
		const struct changed_file *changed = &patch->files[i];
		const char *path = changed->patched->path[AFTER];

		print_findings(changed, out);
		if (changed->state == FILTERED && is_c_file(path))
			notice("%s is excluded by --only or --skip", path);
		all_seen &= changed->state == MEASURED || !is_c_file(path);
	}
	fflush(out);
	if (lines.all || all_seen)
		notice("added lines that ran: %s", lines.all ? ratio_of(lines) : "none has code");
	if (patch->totals.of[BRANCHES].all)
		notice("their branches that were taken: %s", ratio_of(patch->totals.of[BRANCHES]));
	if (patch->totals.of[CONDITIONS].all)
		notice("their conditions that were shown to decide: %s",
		       ratio_of(patch->totals.of[CONDITIONS]));
}
