/* SPDX-License-Identifier: GPL-2.0 */
/* .gcno files: the compiler's notes on each function's blocks, arcs and lines. */
#ifndef KERNCOV_FORMAT_GCNO_H
#define KERNCOV_FORMAT_GCNO_H

#include "format/gcda.h"
#include "format/words.h"
#include "lib/vec.h"

#define GCNO_MAGIC	0x67636e6f
#define GCNO_MAX_LINE	10000000

/* Every function has these two blocks, which hold no code. */
#define ENTRY_BLOCK	0
#define EXIT_BLOCK	1

struct gcno_arc {
	__u32 from;
	__u32 to;
	bool counted;		/* it has the function's next counter */
};

struct gcno_line {
	__u32 block;
	__u32 file;		/* an index of the unit's files */
	__u32 number;
};

struct gcno_function {
	struct gcda_function key;	/* as its .gcda must have it */
	const char *name;
	__u32 file;
	__u32 line;		/* 0 if the compiler made it up */
	__u32 nr_blocks;
	size_t nr_arcs;
	struct gcno_arc *arcs;	/* those that leave one block are adjacent */
	size_t nr_lines;
	struct gcno_line *lines;	/* a block's are in the order that they run */
};

/* It points into the file's data, which must outlive it. */
struct gcno {
	__u32 version;
	__u32 stamp;
	bool exact;		/* from kerncov's pass, and not clang's own */
	struct words description;	/* of the source, if the notes have one */
	struct words fingerprints;	/* likewise */
	struct vec files;	/* the names of the sources, each once */
	size_t nr_functions;
	struct gcno_function *functions;
	struct gcno_arc *arcs;	/* of all functions */
	struct gcno_line *lines;
};

#define __scoped_gcno	__cleanup(gcno_free)

const char *gcno_parse(struct gcno *gcno, struct blob blob);
bool gcno_matches(const struct gcno *gcno, const struct gcda_table *table);
void gcno_free(struct gcno *gcno);

#endif /* KERNCOV_FORMAT_GCNO_H */
