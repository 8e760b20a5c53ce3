/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_CAPTURE_REPLACE_H
#define KERNCOV_CAPTURE_REPLACE_H

#include "lib/base.h"

enum file_kind {
	CAPTURE_FILE, LCOV_FILE, COBERTURA_FILE, JSON_FILE, MARKDOWN_FILE, PROFDATA_FILE, HTML_FILE,
	JUNIT_FILE,
};

__must_check int check_replaceable(const char *path, enum file_kind kind);

#endif /* KERNCOV_CAPTURE_REPLACE_H */
