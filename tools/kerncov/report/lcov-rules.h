/* SPDX-License-Identifier: GPL-2.0 */
/*
 * lcov 2.3 refuses a file whose counts it finds inconsistent, and a kernel's true
 * counts can be: a task stops inside a condition, or is already inside a function
 * when counting starts. These say how to write such counts so that it takes them.
 * They go by the sum of all tests, as lcov does.
 */
#ifndef KERNCOV_REPORT_LCOV_RULES_H
#define KERNCOV_REPORT_LCOV_RULES_H

#include "coverage/coverage.h"

const struct line *line_for_branches(const struct source *source, const struct line *line);
bool lcov_takes_function(const struct source *source, size_t index, const struct line **stray);

#endif /* KERNCOV_REPORT_LCOV_RULES_H */
