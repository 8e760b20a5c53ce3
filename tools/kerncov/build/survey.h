/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_SURVEY_H
#define KERNCOV_BUILD_SURVEY_H

#include "work/binary.h"

__must_check int survey(struct binary *binary, const char *dir, const char *shown,
			const char *copies);
void survey_units(struct binary *binary, const char *dir, const char *shown, const char *copies,
		  const char *objects);
void survey_rest(struct binary *module, const char *dir, const char *copies);
void survey_shared(struct vec *shared, const struct vec *binaries, const char *dir);

#endif /* KERNCOV_BUILD_SURVEY_H */
