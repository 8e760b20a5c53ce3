/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_GCNO_H
#define KERNCOV_GCNO_H

#include "format/gcda.h"
#include "format/words.h"

#define GCNO_MAX_LINE	10000000

/* One mention of a source file. */
struct gcno_name {
	char *text;		/* inside the file's data, with room for four bytes at least */
	struct words lines;	/* the numbers that follow it, inside the data too */
	__u32 first_line;	/* 0 if it has none */
	__u32 last_line;
};

struct gcno_arc {
	__u32 from;
	__u32 to;
	bool derived;		/* it has no counter */
};

struct gcno_function {
	struct gcda_function key;	/* as its .gcda must have it */
	const char *name;
	struct gcno_name *file;
	const char *start;		/* of its records in the file's data */
	size_t first_name;		/* of the file's; its own run to the next function's */
	bool has_lines;			/* an artificial one-line function has none */
	__u32 nr_blocks;
	size_t nr_arcs;
	struct gcno_arc *arcs;
};

/* The compiler's notes on a unit. */
struct gcno {
	struct blob blob;
	__u32 version;
	__u32 stamp;
	const char *end;	/* of the last function's records */
	struct vec functions;	/* struct gcno_function */
	struct vec names;	/* struct gcno_name */
	bool mixed;		/* a function has lines of a file that it includes */
	size_t nr_arcs;
	struct gcno_arc *arcs;	/* of all functions */
};

const char *gcno_parse(struct gcno *gcno, struct blob blob);
struct gcda gcno_zeros(const struct gcno *gcno);
bool gcno_matches(const struct gcno *gcno, const struct gcda_table *table);
bool gcno_flow_is_possible(const struct gcno_function *fn, const __u64 *counts);
void gcno_free(struct gcno *gcno);

#endif /* KERNCOV_GCNO_H */
