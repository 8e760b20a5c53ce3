// SPDX-License-Identifier: GPL-2.0
/* format/: notes, counts and manifests that are written out by hand. */
#include "format/gcno.h"
#include "format/manifest.h"
#include "lib/text.h"
#include "unit.h"

#define STAMP	77
#define A_C	0x632e61	/* "a.c" */
#define B_H	0x682e62	/* "b.h" */

/* f() starts on line 3 of a.c. Its one block of code has line 4 there, and line 9 of b.h. */
static const __u32 notes[] = {
	GCNO_MAGIC, GCDA_VERSION_408, STAMP,
	GCDA_TAG_FUNCTION, 8, 0, 11, 12, 1, 'f', 1, A_C, 3,
	0x01410000, 3, 0, 0, 0,
	0x01430000, 3, 0, 2, 1,
	0x01430000, 3, 2, 1, 0,
	0x01450000, 11, 2, 0, 1, A_C, 4, 0, 1, B_H, 9, 0, 0,
	0, 0,
};

static const __u32 counts[] = {
	GCDA_MAGIC, GCDA_VERSION_408, STAMP,
	GCDA_TAG_FUNCTION, 3, 0, 11, 12,
	GCDA_TAG_ARCS, 2, 5, 1,
};

static void notes_give_functions_arcs_and_lines(void)
{
	struct gcno gcno __scoped_gcno = {};
	const struct gcno_function *fn;

	assert(!gcno_parse(&gcno, (struct blob){ (char *)notes, sizeof(notes) }));
	fn = gcno.functions;
	assert(gcno.nr_functions == 1 && !gcno.exact && gcno.files.len == 2);
	assert(same_text(fn->name, "f") && same_text(gcno.files.at[fn->file], "a.c"));
	assert(fn->line == 3 && fn->nr_blocks == 3 && fn->key.nr_counters == 1);
	assert(fn->nr_arcs == 2 && !fn->arcs[0].counted && fn->arcs[1].counted);
	assert(fn->nr_lines == 2 && fn->lines[1].block == 2 && fn->lines[1].number == 9);
	assert(same_text(gcno.files.at[fn->lines[1].file], "b.h"));
}

/* Only the very last word has no meaning. */
static void notes_that_are_cut_anywhere_are_refused(void)
{
	for (size_t size = 0; size < sizeof(notes) - sizeof(*notes); size++) {
		char *copy __scoped = xcopy(notes, size);
		struct gcno gcno __scoped_gcno = {};

		assert(gcno_parse(&gcno, (struct blob){ copy, size }));
	}
}

static void counts_fit_only_their_own_notes(void)
{
	struct gcno gcno __scoped_gcno = {};

	assert(!gcno_parse(&gcno, (struct blob){ (char *)notes, sizeof(notes) }));
	/* Change the stamp, or a word of the function's record, or with 0, nothing. */
	for (int word = 0; word < 8; word++) {
		__u32 *copy __scoped = xcopy(counts, sizeof(counts));
		const bool changed = word == 2 || word > 4;
		struct gcda gcda;

		copy[word] += changed;
		assert(!gcda_parse(&gcda, (struct blob){ (char *)copy, sizeof(counts) }));
		assert(gcda.counts[0] == (1ULL << 32) + 5);
		assert(gcno_matches(&gcno, gcda.table) == !changed);
		gcda_free(&gcda);
	}
}

static void manifest_keeps_any_name(void)
{
	for (int round = 0; round < 200; round++) {
		struct manifest written = {}, read = {};
		const struct binary_fact *fact;
		char name[12] = "", *text;

		for (size_t i = 0; i + 1 < sizeof(name); i++)
			name[i] = "\\\n\r 012a\xff"[random_below(9)];
		vec_add(&written.tests, name);
		manifest_add_fact(&written, FACT_BINARY, "0abc", name);
		text = manifest_text(&written);
		assert(!manifest_parse(&read, text) && read.tests.len == 1 && read.facts.len == 1);
		fact = read.facts.at[0];
		assert(same_text(read.tests.at[0], name) && same_text(fact->value, name));
		manifest_free(&written);
		manifest_free(&read);
		free(text);
	}
}

const struct unit_test format_tests[] = {
	UNIT_TEST(notes_give_functions_arcs_and_lines),
	UNIT_TEST(notes_that_are_cut_anywhere_are_refused),
	UNIT_TEST(counts_fit_only_their_own_notes),
	UNIT_TEST(manifest_keeps_any_name),
	{}
};
