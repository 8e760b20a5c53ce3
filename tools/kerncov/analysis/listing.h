/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a source, line by line. */
#ifndef KERNCOV_ANALYSIS_LISTING_H
#define KERNCOV_ANALYSIS_LISTING_H

#include "coverage/coverage.h"

/* Zeroed, it is the listing of a source whose text was not found. */
struct listing {
	struct vec lines;	/* without their line ends */
	char *data;
	__u32 *lone_crs;	/* by the number of LFs, the lone CRs up to there; NULL if none */
	size_t nr_lfs;
};

#define __scoped_listing	__cleanup(listing_free)

/* What the text says of a line. */
struct syntax {
	/* These two are only for a line that has no count of its own. */
	__u32 counted_on;	/* the line that has the count of its part of a statement, or 0 */
	bool not_compiled;	/* it has a statement that this configuration left out */

	bool has_tokens;	/* it is more than blanks and comments */
	bool in_directive;
	bool is_outer;		/* it has more than functions' bodies and static ones' heads */
	bool goes_on;		/* it starts within a statement */
	bool is_body;		/* it starts where the body of an if, an else or a loop is due */
	char shape[8];		/* a letter for each statement that ends on it; see below */
	__u32 first, last;	/* the lines of the statement that its first token is in, or 0 */
	__u32 function;		/* the line that opens the function's body that it is in, or 0 */
	__u32 heads;		/* likewise for the function whose head it is part of */
};

/* Beside these, a shape has the braces of blocks. Each counts as a statement. */
enum {
	SHAPE_PLAIN = ';',
	SHAPE_IF = 'i',
	SHAPE_ELSE = 'e',
	SHAPE_DO = 'd',
	SHAPE_HEADER = 'h',	/* of a loop or a switch */
	SHAPE_LABEL = ':',	/* or what may hide one, as the end of a shape that is too long */
};

/* listing.c */
bool listing_read(struct listing *listing, const struct source *source);
const char *listing_line(const struct listing *listing, size_t number);
__u32 compiled_number(const struct listing *listing, __u32 number);
void listing_free(struct listing *listing);

/*
 * syntax.c. The result has an element for each line's number and for the text's
 * end, and is the caller's to free. @source is NULL for a text that was not measured.
 */
struct syntax *read_syntax(const struct listing *listing, const struct source *source);

#endif /* KERNCOV_ANALYSIS_LISTING_H */
