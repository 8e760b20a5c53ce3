// SPDX-License-Identifier: GPL-2.0
/* A patch's coverage, and what was lost since a base, for the terminal. */
#include "lib/error.h"
#include "lib/text.h"
#include "report/outputs.h"

/* @out gets only the places of lines that never ran, since scripts read it. */
static void print_findings(const struct changed_file *changed, FILE *out)
{
	const char *path = changed->patched->path[AFTER];
	char *name __scoped = escape(path);

	for (size_t i = 0; changed->added && i < changed->patched->lines.len; i++) {
		const struct patch_line *text = changed->patched->lines.at[i];
		const bool never_ran = changed->added[i].verdict == NEVER_RAN;
		char *whole __scoped = never_ran ? NULL : patch_finding(changed, i);
		const char *finding = whole ?: changed->added[i].conditions;

		if (never_ran)
			fprintf(out, "%s:%u\n", name, text->number[AFTER]);
		if (finding) {
			fflush(out);
			notice("%s:%u: %s", path, text->number[AFTER], finding);
		}
	}
}

/* With an @out of NULL, only the sums are given, as another listing has the lines. */
void print_patch(const struct report *report, FILE *out)
{
	const struct patch_coverage *patch = report->patch;
	const struct ratio lines = patch->totals.of[LINES];
	bool all_seen = true;

	for (size_t i = 0; i < patch->nr_files; i++) {
		const struct changed_file *changed = &patch->files[i];
		const char *path = changed->patched->path[AFTER];

		if (out)
			print_findings(changed, out);
		if (changed->state == FILTERED && is_c_file(path))
			notice("%s is excluded by --only or --skip", path);
		all_seen &= changed->state == MEASURED || changed->state == NOT_C ||
			    (changed->state == FILTERED && !is_c_file(path));
	}
	fflush(stdout);
	if (lines.all || all_seen)
		notice("added lines that ran: %s", lines.all ? ratio_of(lines) : "none has code");
	if (patch->totals.of[BRANCHES].all)
		notice("their branches that were taken: %s", ratio_of(patch->totals.of[BRANCHES]));
	if (patch->totals.of[CONDITIONS].all && report->shows[CONDITIONS])
		notice("their conditions that were shown to decide: %s",
		       ratio_of(patch->totals.of[CONDITIONS]));
}

void print_losses(const struct report *report, FILE *out)
{
	const struct loss *loss;

	fprintf(out, "\nLines in the base: %s. %s\n", ratio_of(report->base->totals.of[LINES]),
		report->base->losses.len ? "No longer covered:" : "All that it covered still is.");
	vec_for_each(loss, &report->base->losses) {
		char *text __scoped = loss_text(loss), *safe __scoped = printable(text);

		fprintf(out, "  %s\n", safe);
	}
}
