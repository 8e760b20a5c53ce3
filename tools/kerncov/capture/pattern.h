/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_PATTERN_H
#define KERNCOV_PATTERN_H

#include "lib/base.h"

/* An output's name, with the specifiers of LLVM_PROFILE_FILE. */
struct pattern {
	const char *text;
	unsigned long pool;	/* the N of %Nm; 0 without one */
	bool by_id;		/* it has %b */
	bool continuous;	/* it has %c */
};

const char *pattern_parse(struct pattern *pattern, const char *text);
char *pattern_expand(const struct pattern *pattern, const char *id);

#endif /* KERNCOV_PATTERN_H */
