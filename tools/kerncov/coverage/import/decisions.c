// SPDX-License-Identifier: GPL-2.0
/* The decisions of a build that keeps a counter for each test vector in its raw profile. */
#include "coverage/import/profiles.h"
#include "format/decisions.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"
#include "work/section.h"

struct decision_reader {
	struct coverage *cov;
	const struct profile *profile;
	struct region_copies *copies;
	struct dict records;		/* struct counter_range, by the record's hash */
	struct vector **vectors;	/* by counter */
	struct arena arena;
};

/* Units with the same decisions have the same hash, and a record each. */
struct counter_range {
	size_t first;
	size_t count;
	struct counter_range *next;
};

static void index_records(struct decision_reader *reader, const struct profraw_shape *shape)
{
	profraw_for_each_record(record, shape) {
		const char *hash = path_of("%llu", ((const __u64 *)record)[1]);
		const __u64 offset = *(const __u64 *)(record + PROFRAW_COUNTERS_AT) +
				     (record - shape->records);
		const struct counter_range range = {
			offset / sizeof(__u64),
			((const __u32 *)(record + shape->layout->sites_at))[-1],
			dict_get(&reader->records, hash),
		};

		if (range.first <= shape->nr_counters &&
		    range.count <= shape->nr_counters - range.first)
			dict_put(&reader->records, hash,
				 arena_copy(&reader->arena, &range, sizeof(range)));
	}
}

/* One whose operators are all in a kernel header's macros is the header's, wherever it is used. */
static struct source *source_of(const struct decision_reader *reader,
				const struct noted_decision *noted)
{
	for (size_t i = 0; i < noted->nr_files; i++) {
		if (profile_source(reader->cov, reader->profile, noted->written_in[i]))
			return profile_source(reader->cov, reader->profile, noted->file);
	}
	return NULL;
}

/* Copies add up if they are one piece of source, with the same constants. */
static char *key_of(const char *place, const struct noted_decision *noted)
{
	struct blob key;
	FILE *out = blob_open(&key);

	fputs(place, out);
	for (size_t i = 0; i < noted->nr_conditions; i++) {
		const struct noted_condition *condition = &noted->conditions[i];

		if (condition->matters)
			fprintf(out, "/%d,%d", condition->next[0], condition->next[1]);
		else
			fputs("/-", out);
	}
	blob_close(out);
	return key.data;
}

/* A linker that drops all of a unit's measured code may drop its record too. */
static int add_vector_counts(struct decision_reader *reader, struct decision *decision,
			     const struct noted_decision *noted)
{
	const struct counter_range *range =
		dict_get(&reader->records, path_of("%llu", noted->unit));

	for (; range && noted->nr_vectors; range = range->next) {
		const size_t first = range->first + noted->first_counter;

		if (noted->first_counter + noted->nr_vectors > range->count)
			return fail("the raw profile of %s lacks counters for its decisions",
				    reader->profile->origin.build->name);
		for (size_t i = 0; i < noted->nr_vectors; i++) {
			struct vector *vector = &decision->vectors[i];

			reader->vectors[first + i] = vector;
			add_count(&vector->count, reader->profile->raw->counts.counters[first + i]);
		}
	}
	return 0;
}

static int add_noted(struct decision_reader *reader, const struct noted_decision *noted)
{
	struct source *source = source_of(reader, noted);
	char *place __scoped = NULL, *key __scoped = NULL;
	struct region_copies *copies = reader->copies;
	struct decision *decision;

	if (!source)
		return 0;
	place = format("%p %u:%u %s", source, noted->line, noted->column, noted->identity);
	if (*noted->unmeasured) {
		skip_decision(copies, place, source,
			      (struct skipped_decision){ noted->line, noted->column,
							 noted->last_line, noted->unmeasured });
		return 0;
	}
	key = key_of(place, noted);
	decision = dict_get(&copies->decisions, key);
	if (!decision) {
		decision = new_decision(source, noted);
		dict_put(&copies->decisions, key, decision);
		dict_put(&copies->decisions, place, decision);
	}
	return add_vector_counts(reader, decision, noted);
}

static void name_tests(const struct decision_reader *reader)
{
	const struct test *test;

	vec_for_each(test, &reader->cov->captures->tests) {
		for (const struct addition *added = test->additions; added; added = added->next) {
			if (added->profile != reader->profile->raw)
				continue;
			for (size_t i = 0; i < added->counters.len; i++) {
				const size_t counter = added->counters.words[i].index;
				struct vector *vector = reader->vectors[counter];

				if (vector)
					add_vector_test(&reader->cov->arena, vector, test->name);
			}
		}
	}
}

/* Return 1 if the build describes its decisions, 0 if it has only clang's, or -1. */
int add_decisions(struct coverage *cov, const struct profile *profile, struct region_copies *copies)
{
	struct decision_reader reader = { cov, profile, copies };
	const struct build *build = profile->origin.build;
	char *binary __scoped = work_binary(profile->origin.work, build);
	const struct noted_decision *noted;
	struct vec list __scoped_vec = {};
	const char *problem;
	struct blob section;
	int err;

	if (read_section(binary, DECISIONS_SECTION, &section))
		return -1;
	if (!section.data)
		return 0;
	arena_keep(&reader.arena, section.data);
	problem = decisions_parse(&list, section, &reader.arena);
	err = problem ? fail("the decisions of %s %s", build->name, problem) : 0;
	if (!err && profile->raw && !(profile->raw->shape.version & PROFRAW_FLAG_BYTES)) {
		index_records(&reader, &profile->raw->shape);
		reader.vectors = arena_alloc(&reader.arena, profile->raw->shape.nr_counters,
					     sizeof(struct vector *));
	}
	vec_for_each(noted, &list)
		err = err ?: add_noted(&reader, noted);
	if (!err && reader.vectors)
		name_tests(&reader);
	dict_free(&reader.records);
	arena_free(&reader.arena);
	return err ?: 1;
}
