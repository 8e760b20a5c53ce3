/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_SECTION_H
#define KERNCOV_WORK_SECTION_H

#include "lib/base.h"

__must_check int read_section(const char *path, const char *name, struct blob *content);

#endif /* KERNCOV_WORK_SECTION_H */
