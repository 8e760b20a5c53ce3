/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_SECTION_H
#define KERNCOV_WORK_SECTION_H

#include "lib/base.h"

struct section {
	const char *name;
	struct blob content;
};

__must_check int read_section(const char *path, const char *name, struct blob *content);
__must_check int write_sections(const char *path, const struct section *sections, size_t count);

#endif /* KERNCOV_WORK_SECTION_H */
