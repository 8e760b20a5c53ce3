/* SPDX-License-Identifier: GPL-2.0 */
/* The comments, literals and tokens of a C source. */
#ifndef KERNCOV_ANALYSIS_TOKENS_H
#define KERNCOV_ANALYSIS_TOKENS_H

#include "analysis/listing.h"

enum { HIDE_COMMENTS = 1, HIDE_LITERALS = 2 };

void listing_hide(struct listing *to, const struct listing *from, int what);
size_t next_token(const char **text);
bool is_one_of(const char *token, size_t len, const char *words);

#endif /* KERNCOV_ANALYSIS_TOKENS_H */
