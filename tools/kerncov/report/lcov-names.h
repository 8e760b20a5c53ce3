/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_REPORT_LCOV_NAMES_H
#define KERNCOV_REPORT_LCOV_NAMES_H

#include "capture/capture.h"

void name_lcov_tests(struct dict *names, struct arena *arena, const struct vec *tests);

#endif /* KERNCOV_REPORT_LCOV_NAMES_H */
