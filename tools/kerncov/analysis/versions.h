/* SPDX-License-Identifier: GPL-2.0 */
/* The two whole texts of a patched file: the one that was measured, and the other. */
#ifndef KERNCOV_ANALYSIS_VERSIONS_H
#define KERNCOV_ANALYSIS_VERSIONS_H

#include "analysis/landing.h"

enum { MEASURED_TEXT, OTHER_TEXT, NR_TEXTS };

/* A line of either text, or of both. */
struct text_row {
	__u32 number[NR_TEXTS];	/* in a text that lacks it, that of the next line */
	bool changed;		/* only one has it */
};

/* Zeroed, it is empty. */
struct versions {
	struct version {
		struct listing text;
		struct listing code;	/* without comments */
		struct syntax *syntax;
	} of[NR_TEXTS];
	struct text_row *rows;	/* one more follows, for the texts' ends */
	size_t nr_rows;
};

bool versions_make(struct versions *both, const struct landing *at);
bool same_code(const struct versions *both, const struct text_row *first,
	       const struct text_row *end);
void versions_free(struct versions *both);

#endif /* KERNCOV_ANALYSIS_VERSIONS_H */
