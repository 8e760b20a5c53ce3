/* SPDX-License-Identifier: GPL-2.0 */
/* The "key value" lines of manifests and work folders. */
#ifndef KERNCOV_LIB_RECORD_H
#define KERNCOV_LIB_RECORD_H

#include "lib/base.h"

void put_record(FILE *out, const char *key, const char *value);
bool next_record(char **text, char **key, char **value);

#endif /* KERNCOV_LIB_RECORD_H */
