/* SPDX-License-Identifier: GPL-2.0 */
/* What the outputs say of MC/DC. */
#ifndef KERNCOV_ANALYSIS_CONDITIONS_H
#define KERNCOV_ANALYSIS_CONDITIONS_H

#include "analysis/report.h"

#define MCDC_DEFINITION \
	"Unique-cause MC/DC with short circuits: a condition is shown by two runs of its " \
	"decision that differ in the outcome and in that condition, and in no other that both " \
	"evaluated."

/* The texts are the caller's to free. */
char *condition_advice(const struct decision *decision, size_t index);
void list_conditions(struct report *report);

#endif /* KERNCOV_ANALYSIS_CONDITIONS_H */
