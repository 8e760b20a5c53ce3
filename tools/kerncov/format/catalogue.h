/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that can fail. Documentation/catalogue.rst describes the text. */
#ifndef KERNCOV_FORMAT_CATALOGUE_H
#define KERNCOV_FORMAT_CATALOGUE_H

#include "lib/dict.h"

#define CATALOGUE_LIMIT	0x100000UL

const char *our_catalogue(void);
void catalogue_names(struct dict *names);
const char *catalogue_convert(FILE *out, char *line, bool is_users);

#endif /* KERNCOV_FORMAT_CATALOGUE_H */
