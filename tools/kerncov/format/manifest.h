/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's manifest. Documentation/formats.rst has the keys. */
#ifndef KERNCOV_FORMAT_MANIFEST_H
#define KERNCOV_FORMAT_MANIFEST_H

#include "format/outcome.h"
#include "lib/dict.h"
#include "lib/vec.h"

/* The stretch of one boot that a capture holds. */
struct run {
	const char *boot;
	const char *generation;
	const char *window;	/* NULL for all of the generation */
	const char *part;	/* a build ID; NULL for all binaries */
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
	unsigned long long nr_runs;
	bool windowed;
	bool partial;
	bool recovered;
	struct arena arena;
};

const char *manifest_parse(struct manifest *manifest, char *text);
void manifest_add_fact(struct manifest *manifest, enum fact_kind kind, const char *id,
		       const char *value);
char *manifest_text(const struct manifest *manifest);
void manifest_free(struct manifest *manifest);

#endif /* KERNCOV_FORMAT_MANIFEST_H */
