/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_SURVEY_H
#define KERNCOV_SURVEY_H

#include "binary.h"

void survey_module(struct binary *module, const char *copy, const char *source,
		   const struct vec *warnings);

#endif /* KERNCOV_SURVEY_H */
