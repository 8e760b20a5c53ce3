/* SPDX-License-Identifier: GPL-2.0 */
/* The views of the model. */
#ifndef KERNCOV_REPORT_OUTPUTS_H
#define KERNCOV_REPORT_OUTPUTS_H

#include "coverage/coverage.h"

__must_check int write_lcov_records(struct coverage *cov, FILE *out);
void put_lcov_record(FILE *out, const char *test, const char *path, const struct source *source,
		     const __u64 *counts);
const char *ratio_text(struct ratio ratio);
char *common_folder(const struct coverage *cov);
void print_table(const struct coverage *cov);
struct ratio report_patch(const struct vec *sources, const struct vec *files, FILE *out,
			  bool *incomplete);
char *write_html(struct coverage *cov, const char *dir, const char *title);

#endif /* KERNCOV_REPORT_OUTPUTS_H */
