/* SPDX-License-Identifier: GPL-2.0 */
/* From units to lines, and from lines to reports. */
#ifndef KERNCOV_COVERAGE_H
#define KERNCOV_COVERAGE_H

#include "capture/capture.h"
#include "format/gcno.h"
#include "work/work.h"

#define NOT_REACHED	(-1LL)

struct tally {
	size_t hit;
	size_t all;
};

struct line {
	bool has_code;
	__u32 nr_branches;
	__s64 count;
	__s64 *branches;	/* NOT_REACHED if the decision never ran */
};

struct function {
	const char *name;
	__u32 line;
	__s64 count;
};

struct source {
	const char *path;	/* after --map */
	const char *kept;	/* the work folder's copy of the text, or NULL */
	const char *test;	/* that of the choices that it counts */
	bool hidden;		/* a kernel header that was not asked for */
	__u32 last_line;
	size_t *places;		/* by number: the line's latest place in lines.c, from 1 */
	struct line *lines;	/* by number, so last_line + 1 of them */
	struct vec functions;	/* struct function */
	struct vec inexact;	/* names of functions whose counts cannot be right */
};

/* A unit that goes into the report. */
struct choice {
	struct unit *unit;
	const struct build *build;	/* NULL if the work folder does not know it */
	const char *notes;		/* its .gcno, unless the unit holds that */
	const char *test;		/* if set, its lines add up only with that test's */
	bool counted;			/* its notes were found, and fit */
};

struct coverage {
	const struct work *work;
	struct vec maps;	/* OLD=NEW */
	bool headers;
	struct vec named;	/* the ends of paths that are shown, even if kernel headers */
	bool quiet;		/* show no progress */
	struct vec sources;	/* struct source */
	struct dict source_index;	/* by path */
	struct dict kernel_roots;	/* whether a folder is a kernel's, as found so far */
	struct dict skipped_builds;	/* rivals of those that are reported, by ID */
	bool incomplete;	/* something was left out, and a message has said what */
};

/* choose.c */
struct vec choose_units(struct coverage *cov, const struct captures *all, const struct vec *wanted);

/* sources.c */
void add_map(struct coverage *cov, const char *map);
struct coverage coverage_like(const struct coverage *cov);
char *apply_maps(const struct coverage *cov, const char *path);
struct source *find_source(struct coverage *cov, const struct choice *choice, const char *name);
const char *source_text(const struct source *source);
void check_sources(const struct coverage *cov);

/* lines.c */
bool read_notes(struct coverage *cov, const struct choice *choice, struct gcno *gcno);
void count_lines(struct coverage *cov, const struct vec *choices);

/* diff.c */
struct tally report_patch(const struct vec *sources, const struct vec *files, FILE *out,
			  bool *incomplete);

/* lcov.c */
void start_lcov_record(FILE *out, const char *test, const char *path);
void finish_lcov_record(FILE *out, const struct source *source, bool mark);

/* html.c */
char *write_html(struct coverage *cov, const char *dir, const char *title);

/* table.c */
struct tallies {
	struct tally lines;
	struct tally functions;
	struct tally branches;
};

#define MAX_CELLS	5

struct row {
	const char *path;
	bool marked;
	struct tally cells[MAX_CELLS];
};

char *tally_text(struct tally tally);
void print_rows(const char *lead, const struct vec *rows, const char *const titles[], size_t cells);
void tally_source(struct tallies *sum, const struct source *source);
const char *common_folder(const struct coverage *cov);
void print_table(const struct coverage *cov);

#endif /* KERNCOV_COVERAGE_H */
