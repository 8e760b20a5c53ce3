/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_COLLECT_H
#define KERNCOV_COLLECT_H

#include "util.h"

void collect(const char *output, const char *test, bool reset);

#endif /* KERNCOV_COLLECT_H */
