/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's manifest. Documentation/formats.rst has the keys. */
#ifndef KERNCOV_FORMAT_MANIFEST_H
#define KERNCOV_FORMAT_MANIFEST_H

#include "format/outcome.h"
#include "lib/dict.h"
#include "lib/vec.h"

/* As a run's edges: it was read after every window of its boot. */
#define ALL_EDGES	"all"

/* As a run's window: it was open when the kernel stopped. */
#define LAST_WINDOW	"0"

/**
 * struct run - the stretch of one boot that a capture holds
 * @boot: what tells it from other boots
 * @generation: resets of all data before it
 * @window: its number; NULL for a total, which is all of the generation so far
 * @part: a build ID; NULL for all binaries
 * @edges: how many starts and ends of windows came before a total; NULL if unknown
 * @erasures: how often some counts had been zeroed while others stayed; NULL if unknown
 * @weight: the sum of its counters, which tells a later total from an earlier one
 * @weighed: whose weight that is. An older sum does not say what each run added.
 * @faults: calls were made to fail in this boot
 */
struct run {
	const char *boot;
	const char *generation;
	const char *window;
	const char *part;
	const char *edges;
	const char *erasures;
	__u64 weight;
	enum { NOT_WEIGHED, WEIGHED_ALONE, WEIGHED_WITH_OTHERS } weighed;
	bool faults;
};

/* What went wrong after the call at @file and @line was made to fail. */
struct finding {
	const char *text;
	const char *call;	/* the name of its result */
	const char *file;
	unsigned long line;
	const char *replay;	/* a command */
};

enum fact_kind { FACT_BINARY, FACT_CONTINUOUS, FACT_LOST, FACT_MEMBER };

/* A line about one binary. */
struct binary_fact {
	enum fact_kind kind;
	const char *id;
	const char *value;
};

/* Its texts are not its own. Zeroed, it is empty. */
struct manifest {
	struct vec releases;
	struct vec compilers;
	struct vec tests;
	struct dict outcomes;	/* struct outcome, by test; not all have one */
	struct vec runs;	/* struct run */
	struct vec facts;	/* struct binary_fact */
	struct vec findings;	/* struct finding */
	unsigned long long nr_runs;
	bool windowed;
	bool partial;
	bool recovered;
	struct arena arena;
};

#define __scoped_manifest	__cleanup(manifest_free)

const char *manifest_parse(struct manifest *manifest, char *text);
void manifest_add_fact(struct manifest *manifest, enum fact_kind kind, const char *id,
		       const char *value);
void run_put(FILE *out, const struct run *run);
struct run *run_copy(struct arena *arena, const struct run *run);
int compare_runs(const void *a, const void *b);
bool run_has_boot(const struct run *run);
bool manifest_is_of_faults(const struct manifest *manifest);
char *manifest_text(const struct manifest *manifest);
void manifest_free(struct manifest *manifest);

#endif /* KERNCOV_FORMAT_MANIFEST_H */
