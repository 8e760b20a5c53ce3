/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_SURVEY_H
#define KERNCOV_SURVEY_H

#include "work/binary.h"

void survey(struct binary *binary, const char *dir, const char *shown);

#endif /* KERNCOV_SURVEY_H */
