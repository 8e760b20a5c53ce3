/* SPDX-License-Identifier: GPL-2.0 */
/*
 * LLVM knows a function by its name, to which a static one adds only its file's
 * base name. So a weak function and the one that overrides it are namesakes, and
 * so are the static functions of a/core.c and b/core.c. llvm-cov shows the first
 * of them alone, and gives it the counts of those with a like control flow.
 *
 * These give each a name of its own, "NUMBER:NAME", in copies of a binary's mapping
 * and of its raw profile. Both have their records in the order of the link.
 */
#ifndef KERNCOV_FORMAT_NAMESAKES_H
#define KERNCOV_FORMAT_NAMESAKES_H

#include "format/profraw.h"

/* Zeroed, it is empty. */
struct namesakes {
	struct vec functions;	/* struct named: those that were renamed, sorted */
	struct blob names;	/* the binary's section of names, with the new ones */
	struct arena arena;
};

const char *namesakes_rename_mapping(struct namesakes *found, struct blob records,
				     struct blob names);
size_t namesakes_rename_profile(const struct namesakes *found, struct profraw *profile);
void namesakes_free(struct namesakes *found);

#endif /* KERNCOV_FORMAT_NAMESAKES_H */
