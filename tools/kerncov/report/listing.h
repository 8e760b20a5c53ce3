/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a source, line by line. */
#ifndef KERNCOV_REPORT_LISTING_H
#define KERNCOV_REPORT_LISTING_H

#include "coverage/coverage.h"

/* Zeroed, it is the listing of a source whose text was not found. */
struct listing {
	struct vec lines;	/* without their line ends */
	char *data;
};

#define __scoped_listing	__cleanup(listing_free)

/* What the text says of a line, for one that has no count of its own. */
struct syntax {
	__u32 counted_on;	/* the line that has the count of its part of a statement, or 0 */
	__u32 function;		/* the line that opens the function's body that it is in, or 0 */
	bool has_tokens;	/* it is more than blanks and comments */
	bool not_compiled;	/* it has a statement that this configuration left out */
};

/* listing.c */
bool listing_read(struct listing *listing, const struct source *source);
const char *listing_line(const struct listing *listing, size_t number);
void listing_free(struct listing *listing);

/* syntax.c. The result has an element for each line's number, and is the caller's to free. */
struct syntax *read_syntax(const struct listing *listing, const struct source *source);

#endif /* KERNCOV_REPORT_LISTING_H */
