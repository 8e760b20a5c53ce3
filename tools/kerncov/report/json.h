/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the JSON output, which are also the data of the HTML viewer. */
#ifndef KERNCOV_REPORT_JSON_H
#define KERNCOV_REPORT_JSON_H

#include "analysis/listing.h"
#include "analysis/report.h"

/* What goes before the element @index of an array. */
#define COMMA(index)	((index) ? "," : "")

/* Each writes members of an object, with no comma before the first or after the last. */
void json_summary(FILE *out, const struct report *report);
void json_file_summary(FILE *out, const struct report *report, const struct file *file);
void json_functions(FILE *out, const struct source *source);
void json_counts(FILE *out, const struct report *report, const struct file *file,
		 const struct listing *hashed);
void json_justifications(FILE *out, const struct file *file);
void json_gaps(FILE *out, const struct report *report, size_t most);
void json_results(FILE *out, const struct report *report);
void json_test_counts(FILE *out, const struct report *report, const struct test_counts *each,
		      size_t count);

void json_decision(FILE *out, const struct decision *decision);
void json_add_text(FILE *out, const char *key, const char *text);
void json_text(FILE *out, const char *text);
void json_texts(FILE *out, const struct vec *texts);

#endif /* KERNCOV_REPORT_JSON_H */
