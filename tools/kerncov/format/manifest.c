// SPDX-License-Identifier: GPL-2.0
#include <linux/kerncov_capture.h>

#include "format/gcda.h"
#include "format/manifest.h"
#include "lib/record.h"
#include "lib/error.h"
#include "lib/text.h"

#define DAMAGED	"has a damaged manifest"

static const char *const fact_keys[] = {
	[FACT_BINARY] = "binary", [FACT_CONTINUOUS] = "continuous", [FACT_LOST] = "lost",
	[FACT_MEMBER] = "member",
};

void manifest_add_fact(struct manifest *manifest, enum fact_kind kind, const char *id,
		       const char *value)
{
	const struct binary_fact fact = { kind, id, value };

	vec_add(&manifest->facts, arena_copy(&manifest->arena, &fact, sizeof(fact)));
}

/* @key may be that of "KEY ID VALUE". Return false if that is damaged. */
static bool parse_fact(struct manifest *manifest, const char *key, char *rest)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(fact_keys); kind++) {
		const char *id;

		if (strcmp(key, fact_keys[kind]))
			continue;
		/* An ID becomes part of file names. */
		id = strsep(&rest, " ");
		if (!*id || id[strspn(id, "0123456789abcdef-")] || !rest)
			return false;
		manifest_add_fact(manifest, kind, id, rest);
	}
	return true;
}

/* Return false if @key is not about a run. */
static bool parse_run(struct manifest *manifest, struct run *run, const char *key,
		      const char *value)
{
	if (!strcmp(key, "window")) {
		run->window = value;
		manifest->windowed = true;
	} else if (!strcmp(key, "part")) {
		run->part = value;
	} else if (!strcmp(key, "edges")) {
		run->edges = value;
	} else if (!strcmp(key, "faults")) {
		run->faults = strcmp(value, "0");
	} else if (!strcmp(key, "erasures")) {
		run->erasures = value;
	} else if (!strcmp(key, "weight") || !strcmp(key, "joint-weight")) {
		run->weight = strtoull(value, NULL, 10);
		run->weighed = *key == 'w' ? WEIGHED_ALONE : WEIGHED_WITH_OTHERS;
	} else if (!strcmp(key, "generation")) {
		if (run->boot && !run->generation)
			vec_add(&manifest->runs, run);
		run->generation = value;
	} else {
		return false;
	}
	return true;
}

/* Return false if @key is not about a finding. */
static bool parse_finding(struct manifest *manifest, const char *key, const char *value)
{
	struct vec *all = &manifest->findings;
	struct finding *finding = all->len ? all->at[all->len - 1] : NULL;

	if (!strcmp(key, "finding"))
		vec_add(all, arena_copy(&manifest->arena, &(struct finding){ value, "", "", 0, "" },
					sizeof(*finding)));
	else if (finding && !strcmp(key, "call"))
		finding->call = value;
	else if (finding && !strcmp(key, "call-file"))
		finding->file = value;
	else if (finding && !strcmp(key, "call-line"))
		finding->line = strtoul(value, NULL, 10);
	else if (finding && !strcmp(key, "replay"))
		finding->replay = value;
	else
		return false;
	return true;
}

/* @manifest then points into @text. Return NULL, or why the whole capture is refused. */
const char *manifest_parse(struct manifest *manifest, char *text)
{
	struct run *run = arena_alloc(&manifest->arena, 1, sizeof(*run));
	struct outcome *outcome = NULL;
	char *key, *value;

	if (!next_record(&text, &key, &value) || strcmp(key, "format"))
		return DAMAGED;
	if (strcmp(value, CAPTURE_VERSION))
		return problem_text("has format %s; use the newer kerncov that wrote it", value);

	while (next_record(&text, &key, &value)) {
		if (!strcmp(key, "test")) {
			vec_add(&manifest->tests, value);
			outcome = arena_alloc(&manifest->arena, 1, sizeof(*outcome));
			outcome->status = NO_STATUS;
		} else if (outcome && outcome_parse(outcome, key, value)) {
			dict_put(&manifest->outcomes, manifest->tests.at[manifest->tests.len - 1],
				 outcome);
		} else if (!strcmp(key, "release")) {
			vec_add(&manifest->releases, value);
		} else if (!strcmp(key, "compiler")) {
			vec_add(&manifest->compilers, value);
		} else if (!strcmp(key, "runs")) {
			add_count(&manifest->nr_runs, strtoull(value, NULL, 10));
		} else if (!strcmp(key, "recovered")) {
			manifest->recovered |= !!strcmp(value, "0");
		} else if (!strcmp(key, "partial")) {
			manifest->partial |= !!strcmp(value, "0");
		} else if (!strcmp(key, "boot")) {
			run = arena_alloc(&manifest->arena, 1, sizeof(*run));
			run->boot = value;
		} else if (!parse_run(manifest, run, key, value) &&
			   !parse_finding(manifest, key, value) &&
			   !parse_fact(manifest, key, value)) {
			return DAMAGED;
		}
	}
	return NULL;
}

static void put_records(FILE *out, const char *key, const struct vec *values)
{
	const char *value;

	vec_for_each(value, values)
		put_record(out, key, value);
}

/* Write a manifest's lines about @run. */
void run_put(FILE *out, const struct run *run)
{
	put_record(out, "boot", run->boot);
	put_record(out, "window", run->window);
	put_record(out, "part", run->part);
	put_record(out, "generation", run->generation);
	put_record(out, "edges", run->edges);
	put_record(out, "erasures", run->erasures);
	put_record(out, "faults", run->faults ? "1" : NULL);
	if (run->weighed)
		fprintf(out, "%sweight %llu\n", run->weighed == WEIGHED_ALONE ? "" : "joint-",
			run->weight);
}

/* A copy of @run that has its texts in @arena too. */
struct run *run_copy(struct arena *arena, const struct run *run)
{
	const struct run copy = {
		arena_text(arena, run->boot), arena_text(arena, run->generation),
		arena_text(arena, run->window), arena_text(arena, run->part),
		arena_text(arena, run->edges), arena_text(arena, run->erasures),
		run->weight, run->weighed, run->faults,
	};

	return arena_copy(arena, &copy, sizeof(copy));
}

/* For vec_sort(). */
int compare_runs(const void *a, const void *b)
{
	const struct run *x = *(struct run **)a, *y = *(struct run **)b;

	return strcmp(x->boot, y->boot) ?: strcmp(x->generation, y->generation) ?:
	       strcmp(x->window ?: "", y->window ?: "") ?: strcmp(x->part ?: "", y->part ?: "") ?:
	       COMPARE(x->weight, y->weight);
}

/* A boot that never gave a capture has not drawn its ID. */
bool run_has_boot(const struct run *run)
{
	return run->boot[strspn(run->boot, "0-")];
}

/* Whether calls were made to fail in all of its runs. */
bool manifest_is_of_faults(const struct manifest *manifest)
{
	const struct run *run;

	vec_for_each(run, &manifest->runs) {
		if (!run->faults)
			return false;
	}
	return manifest->runs.len;
}

static void put_finding(FILE *out, const struct finding *finding)
{
	put_record(out, "finding", finding->text);
	put_record(out, "call", finding->call);
	put_record(out, "call-file", finding->file);
	fprintf(out, "call-line %lu\n", finding->line);
	put_record(out, "replay", finding->replay);
}

/* The caller frees it. */
char *manifest_text(const struct manifest *manifest)
{
	const struct finding *finding;
	const struct binary_fact *fact;
	const struct run *run;
	const char *test;
	struct blob text;
	FILE *out = blob_open(&text);

	put_record(out, "format", CAPTURE_VERSION);
	put_records(out, "release", &manifest->releases);
	put_records(out, "compiler", &manifest->compilers);
	vec_for_each(test, &manifest->tests)
		outcome_put(out, test, dict_get(&manifest->outcomes, test));
	vec_for_each(run, &manifest->runs)
		run_put(out, run);
	fprintf(out, "runs %llu\npartial %d\nrecovered %d\n", manifest->nr_runs, manifest->partial,
		manifest->recovered);
	vec_for_each(finding, &manifest->findings)
		put_finding(out, finding);
	vec_for_each(fact, &manifest->facts) {
		fprintf(out, "%s ", fact_keys[fact->kind]);
		put_record(out, fact->id, fact->value);
	}
	blob_close(out);
	return text.data;
}

void manifest_free(struct manifest *manifest)
{
	vec_release(&manifest->releases);
	vec_release(&manifest->compilers);
	vec_release(&manifest->tests);
	dict_free(&manifest->outcomes);
	vec_release(&manifest->runs);
	vec_release(&manifest->facts);
	vec_release(&manifest->findings);
	arena_free(&manifest->arena);
}
