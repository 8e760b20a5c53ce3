/* SPDX-License-Identifier: GPL-2.0 */
/* The outputs of a report. Each is one file here, which only reads the report. */
#ifndef KERNCOV_REPORT_OUTPUTS_H
#define KERNCOV_REPORT_OUTPUTS_H

#include "analysis/names.h"

enum format { AS_LCOV, AS_COBERTURA, AS_JSON, AS_MARKDOWN, NR_FORMATS };

/* What the user asked for. Each name may be NULL. */
struct outputs {
	const char *files[NR_FORMATS];
	const char *html;
	const char *profdata;
	const char *show;	/* the code to print in place of the table */
	struct code_name code;	/* what that names */
	bool missed;		/* only what did not run of it */
	size_t context;		/* and this many lines around that */
	bool gaps;		/* print those in place of the table */
	bool lcov_mcdc;
	bool all;		/* cut no list short in the terminal */
};

/* outputs.c */
__must_check int check_outputs(const struct outputs *outputs, const struct vec *inputs,
			       const struct vec *works);
__must_check int write_outputs(struct report *report, const struct outputs *outputs);

/* guard.c */
__must_check int guard_outputs(const struct vec *outputs, const struct vec *inputs,
			       const struct vec *works);

void print_table(const struct report *report, bool all);
void print_patch(const struct report *report, FILE *out);
void print_losses(const struct report *report, FILE *out);
void print_caveats(const struct report *report, FILE *out, bool all);
void print_gaps(const struct report *report);
__must_check int print_sources(const struct report *report, const struct outputs *outputs,
			       const struct vec *ranges);
__must_check int write_lcov(struct report *report, FILE *out);
void put_lcov_conditions(FILE *out, const struct source *source);
void write_lcov_conditions(const struct report *report, FILE *out);
__must_check int write_cobertura(struct report *report, FILE *out);
__must_check int write_json(struct report *report, FILE *out);
__must_check int write_markdown(struct report *report, FILE *out);
__must_check int write_html(struct report *report, const char *dir);
__must_check int list_html_files(const char *dir, struct vec *paths);

#endif /* KERNCOV_REPORT_OUTPUTS_H */
