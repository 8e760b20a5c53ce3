// SPDX-License-Identifier: GPL-2.0
/* The conditions on which a CI job fails. */
#include "analysis/report.h"
#include "lib/text.h"

/* The margin is for the binary fraction, and is far less than one line's worth. */
static bool is_under(struct ratio ratio, double least)
{
	return 100.0 * (double)ratio.hit + 0.000001 < least * (double)ratio.all;
}

static void check_measure(struct report *report, enum measure measure, double least,
			  bool accept_justified)
{
	const struct totals *totals = report->patch ? &report->patch->totals : &report->totals;
	const struct measure_words *words = &measure_words[measure];
	struct ratio ratio = totals->of[measure];

	ratio.hit += accept_justified ? report->justified.of[measure].hit : 0;
	if (!report->cov->has[measure])
		vec_add(&report->failures,
			format("there is a gate on %s, which these builds do not measure; build them again, without --inexact",
			       words->title));
	else if (is_under(ratio, least))
		vec_add(&report->failures, format("%zu of %zu %s%s, which is under %g%%", ratio.hit,
						  ratio.all, words->hit,
						  accept_justified ? " or are justified" : "",
						  least));
}

/* A header without measured code is usual, as most have only declarations. */
static void check_measured(struct report *report)
{
	for (size_t i = 0; i < report->patch->nr_files; i++) {
		const struct changed_file *changed = &report->patch->files[i];
		const char *path = changed->patched->path[AFTER], *fault = NULL;

		if (changed->state == SUBMODULE)
			fault = "is a submodule whose changes the patch does not show";
		else if (changed->state == UNMEASURED && ends_with(path, ".c"))
			fault = "was changed but not measured";
		else if (changed->state == UNMEASURED && !changed->included)
			fault = "was changed but no measured unit includes that text";
		if (fault)
			vec_add(&report->failures,
				format("%s %s, which --strict forbids", path, fault));
	}
}

static bool has_gate(const struct gates *gates)
{
	bool any = gates->strict || gates->no_loss;

	for (int measure = 0; measure < NR_MEASURES; measure++)
		any |= gates->least[measure] > 0;
	return any;
}

void apply_gates(struct report *report, const struct gates *gates)
{
	if (has_gate(gates))
		check_untested(report);
	for (int measure = 0; measure < NR_MEASURES; measure++) {
		if (gates->least[measure] > 0)
			check_measure(report, measure, gates->least[measure],
				      gates->accept_justified);
	}
	if (gates->accept_justified && report->caveats[UNJUSTIFIED].len)
		vec_add(&report->failures,
			xstrdup("a justification does not hold, which --accept-justified forbids"));
	if (gates->strict)
		check_measured(report);
	if (gates->no_loss && report->base->unrelated)
		vec_add(&report->failures,
			xstrdup("--fail-on-loss fails, as the base has nothing in common"));
	else if (gates->no_loss && report->base->losses.len)
		vec_add(&report->failures,
			format("coverage was lost, which --fail-on-loss forbids (places: %zu)",
			       report->base->losses.len));
}
