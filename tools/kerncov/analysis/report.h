/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A report is the coverage model with what the user asked of it: exclusions, a
 * patch, an earlier report, gates. Each output is one file that only reads it.
 */
#ifndef KERNCOV_ANALYSIS_REPORT_H
#define KERNCOV_ANALYSIS_REPORT_H

#include "coverage/coverage.h"
#include "format/patch.h"

/* The lines of one file that one test ran. */
struct test_lines {
	size_t test;		/* index in the report's tests */
	size_t nr_ranges;
	struct line_range {
		__u32 first, last;	/* all lines with code from one to the other */
	} ranges[];
};

/**
 * struct file - a source, as the outputs show it
 * @source: its counts
 * @path: absolute. No other file has it: of sources that share a path, all but
 *	one go by their work folder's copy.
 * @name: @path from --root on, if it is there
 * @label: the source's own path, followed by its work folder's name if it shares that
 * @totals: of what is not excluded
 * @tests: struct test_lines, after gather_tests()
 * @justifications: struct justification
 * @findings: struct finding, of the calls that were made to fail here
 */
struct file {
	const struct source *source;
	const char *path;
	const char *name;
	const char *label;
	struct totals totals;
	struct vec tests;
	struct vec justifications;
	struct vec findings;
};

/* What a reader must know before trusting the totals. */
enum caveat_kind {
	LEFT_OUT, NOT_MEASURED, EXCLUDED, CONSTANT, JUSTIFIED, UNJUSTIFIED, DERIVED, IMPOSSIBLE,
	AFTER_FAULTS, FINDINGS, CARRIED, NR_CAVEAT_KINDS
};

struct filters {
	struct vec only;	/* globs */
	struct vec skip;
	bool no_markers;
};

enum verdict { NO_CODE, RAN, NEVER_RAN, NOT_COMPILED, IS_EXCLUDED };

/* A line that a patch adds. */
struct added_line {
	enum verdict verdict;
	const struct line *line;	/* its own, or that of its statement, or NULL */
	const char *conditions;		/* what MC/DC lacks of the decisions that it is first in */
};

enum file_state { MEASURED, FILTERED, UNMEASURED, NOT_C, STALE, NOT_SHOWN, SUBMODULE };

struct changed_file {
	const struct patched_file *patched;
	enum file_state state;
	bool included;			/* if UNMEASURED: it is a header of a measured unit */
	bool was_private;		/* its old lines may be of a FILTERED or NOT_C file */
	const struct file *file;	/* if MEASURED */
	struct added_line *added;	/* if MEASURED: one for each of the patched lines */
	struct totals totals;
};

struct patch_coverage {
	struct changed_file *files;
	size_t nr_files;
	struct totals totals;
};

/* Something that ran in the earlier report, and does not now. */
struct loss {
	const char *name;		/* the file's */
	const struct file *file;	/* NULL if it is no longer measured at all */
	__u32 line;
	const char *text;		/* what was lost there */
};

struct comparison {
	struct totals totals;	/* the earlier ones */
	struct vec losses;	/* struct loss, by place */
	bool unrelated;		/* it is of other code, which is a loss too */
};

/* Where a task may have been when its kernel crashed or hung. */
struct crash {
	const char *test;		/* or NULL */
	const struct file *file;
	const struct line *line;
};

struct gates {
	double least[NR_MEASURES];	/* percent */
	bool strict;
	bool no_loss;
	bool accept_justified;
};

/* Set the first three fields, zero the rest, and call report_open(). */
struct report {
	struct coverage *cov;
	const struct filters *filters;	/* NULL to exclude nothing */
	bool shows[NR_MEASURES];	/* beyond what the modes of the builds ask for */

	const char *root;		/* absolute, or NULL */
	struct file *files;		/* one for each source, excluded or not */
	size_t nr_files;
	const char *top;		/* the deepest folder with all that are not excluded */
	const char *glob_top;		/* and that with all */
	struct totals totals;
	struct totals justified;	/* of the same, with what is justified for the hits */
	struct vec unshown;		/* a text for each condition that is yet to be shown */
	struct vec tests;		/* their names, after gather_tests() */
	struct vec crashes;		/* struct crash, likewise */
	struct vec gaps;		/* struct gap, the largest first, after find_gaps() */
	struct vec inputs;		/* their names, as the user gave them */
	struct vec caveats[NR_CAVEAT_KINDS];	/* texts */
	struct vec mcdc_caveats[NR_CAVEAT_KINDS];	/* more, for JSON and HTML */
	struct vec headers;		/* struct source with no counts, after find_headers() */
	struct patch_coverage *patch;	/* or NULL */
	struct comparison *base;	/* or NULL */
	struct vec failures;		/* a text for each gate that failed */
	struct arena arena;
};

#define __scoped_report	__cleanup(report_free)

#define for_each_file(file, report) \
	for ((file) = (report)->files; (file) < (report)->files + (report)->nr_files; (file)++)

/* Those that are in the totals. */
#define for_each_counted_file(file, report) \
	for ((file) = next_counted(report, (report)->files); (file); \
	     (file) = next_counted(report, (file) + 1))

/* words.c: what the outputs call things. */
struct measure_words {
	const char *title;	/* of a column */
	const char *key;	/* in JSON */
	const char *hit;	/* as in "3 of 4 lines ran" */
};

extern const struct measure_words measure_words[NR_MEASURES];
extern const char *const caveat_titles[NR_CAVEAT_KINDS];

#define RATIO_TEXT	64
/* These texts last to the end of the enclosing block. */
#define percent_of(ratio)	print_percent((char[RATIO_TEXT]) {}, ratio)
#define ratio_of(ratio)		print_ratio((char[RATIO_TEXT]) {}, ratio)

const char *print_percent(char *buffer, struct ratio ratio);
const char *print_ratio(char *buffer, struct ratio ratio);
char *untaken_branches(const struct line *line);
char *branch_name(const struct line *line, __u32 index);
char *branch_finding(const struct line *line, __u32 index);
char *distinct_name(const struct function *fn);

/* report.c */
void report_open(struct report *report, const char *root);
void report_free(struct report *report);
struct file *next_counted(const struct report *report, struct file *file);
struct file *file_of(const struct report *report, const struct source *source);
const char *short_name(const struct report *report, const struct file *file);
const char *work_name(const struct coverage *cov, size_t index);
const struct file *find_file(const struct report *report, const char *name);
size_t shared_folder(const char *a, size_t len, const char *b);
void sum_totals(struct totals *sum, const struct totals *more);
__printf(3, 4) void add_caveat(struct report *report, enum caveat_kind kind, const char *fmt, ...);
__must_check int gather_tests(struct report *report);

/* filter.c */
const char *filter_reason(struct report *report, const char *path);
void apply_filters(struct report *report);

/* crashes.c */
void note_crash(struct report *report, const char *test, const struct test_counts *each,
		size_t count);
void note_lone_crash(struct report *report);

/* faults.c */
void list_faults(struct report *report);

/* markers.c */
void apply_markers(struct report *report);

/* fit.c: which source a patched file is. */
struct fit {
	const struct source *source;	/* NULL if none has the file's name */
	__u32 misfit;			/* the first changed line that it lacks, or 0 */
	size_t nr_lines;		/* on that side of the patch; 0 if it has no text */
	size_t nr_same;			/* those that it has */
};

bool is_c_file(const char *path);
struct fit fit_patch(const struct report *report, const struct vec *sources,
		     const struct patched_file *file, enum side side);
bool is_unapplied(const struct source *source, const struct patched_file *file);
__must_check int read_patch(struct patch *patch, const char *path, struct selection *selection);

/* includes.c: the included headers that have no code, and a name that the patch has too. */
void find_headers(struct report *report, const struct patch *patch);

/* changed.c: what each of a patch's files is to the report. */
void list_changed_files(struct report *report, const struct patch *patch);

/* patch.c */
void measure_patch(struct report *report, const struct patch *patch);
char *patch_finding(const struct changed_file *changed, size_t index);

/* base.c. It reads what report/json.c writes. */
#define JSON_FORMAT	"kerncov-report"
#define JSON_VERSION	1

struct base;
struct base *base_read(const char *path);
void base_free(struct base *base);
void compare_with_base(struct report *report, const struct base *base);
char *loss_text(const struct loss *loss);
__u32 line_hash(const char *text);

/* untested.c */
void check_untested(struct report *report);

/* gates.c */
void apply_gates(struct report *report, const struct gates *gates);

#endif /* KERNCOV_ANALYSIS_REPORT_H */
