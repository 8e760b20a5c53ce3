/* SPDX-License-Identifier: GPL-2.0 */
/* Counting the lines of one hunk of a unified diff. */
#ifndef KERNCOV_FORMAT_HUNK_H
#define KERNCOV_FORMAT_HUNK_H

#include "format/patch.h"

/* By side. Zeroed, it has ended. */
struct hunk {
	unsigned long next[2];	/* the number of the next line */
	unsigned long left[2];
};

static inline bool hunk_has_more(const struct hunk *hunk)
{
	return hunk->left[BEFORE] || hunk->left[AFTER];
}

bool hunk_open(struct hunk *hunk, const char *header);
char hunk_take(struct hunk *hunk, const char *line);

#endif /* KERNCOV_FORMAT_HUNK_H */
