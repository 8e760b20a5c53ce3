/* SPDX-License-Identifier: GPL-2.0 */
/* Where the lines of a patched file are in a source's text. */
#ifndef KERNCOV_ANALYSIS_LANDING_H
#define KERNCOV_ANALYSIS_LANDING_H

#include "analysis/listing.h"
#include "analysis/report.h"

/* One side of a patched file, as it was found in a source. Zeroed, it was not. */
struct landing {
	const struct source *source;	/* NULL if it was not found */
	const struct patched_file *file;	/* with the compiler's lines */
	enum side side;
	struct listing listing;
	long *numbers;		/* of the patch's lines, in the source */
	size_t nr_same;
	bool shifted;		/* some hunk is not where the patch says */
	struct arena arena;
};

#define __scoped_landing	__cleanup(landing_free)

static inline const struct patch_line *line_of(const struct landing *at, size_t index)
{
	return at->file->lines.at[index];
}

bool same_line(const char *patched, const char *source);
const struct patched_file *as_compiled(const struct patched_file *file, enum side side,
				       const struct listing *listing, struct arena *arena);
size_t end_of_hunk(const struct landing *at, size_t index);
bool land(struct landing *at, const struct source *source, const struct patched_file *file,
	  enum side side);
void landing_free(struct landing *at);

#endif /* KERNCOV_ANALYSIS_LANDING_H */
