// SPDX-License-Identifier: GPL-2.0
/* Read .gcda files. */
#include <arpa/inet.h>

#include "format/gcda.h"
#include "format/words.h"
#include "lib/alloc.h"
#include "lib/error.h"

#define FUNCTION_WORDS	7	/* at least, with its arcs record */

/* Return NULL, or what is wrong with the file. Either way the caller frees @gcda. */
const char *gcda_parse(struct gcda *gcda, struct blob blob)
{
	struct words in = words_of(blob);
	struct gcda_table *table;
	__u32 tag;

	/* The file's real size bounds both arrays, whatever lengths it states. */
	table = xcalloc(1, sizeof(*table) + in.left / FUNCTION_WORDS * sizeof(*table->functions));
	*gcda = (struct gcda){ table, xcalloc(in.left / 2, sizeof(__u64)) };

	if (!blob.size)
		return "is empty";
	if (take_word(&in) != GCDA_MAGIC)
		return "is not a .gcda file";
	table->version = take_word(&in);
	table->stamp = take_word(&in);
	if (in.overrun || blob.size % sizeof(__u32))
		return "is cut short";
	if (!gcda_version_known(table->version)) {
		__u32 text = htonl(table->version);

		return problem_text("has the unknown format version \"%.4s\"; kerncov reads clang's 408* and B11*, not GCC's",
				    (char *)&text);
	}

	/* The kernel's own runtime writes no summary and no end. */
	while (in.left && (tag = take_word(&in))) {
		struct words record = take_words(&in, take_word(&in)), arcs;
		struct gcda_function *fn;

		if (in.overrun)
			return "is cut short";
		if (tag == GCDA_TAG_SUMMARY_408 || tag == GCDA_TAG_SUMMARY_B11)
			continue;
		if (tag != GCDA_TAG_FUNCTION || record.left != 3)
			return "is damaged";
		tag = take_word(&in);
		arcs = take_words(&in, take_word(&in));
		if (in.overrun)
			return "is cut short";
		if (tag != GCDA_TAG_ARCS || arcs.left % 2)
			return "is damaged";

		fn = &table->functions[table->nr_functions++];
		fn->ident = take_word(&record);
		fn->checksum = take_word(&record);
		fn->cfg_checksum = take_word(&record);
		fn->nr_counters = arcs.left / 2;
		for (const __u32 *low = arcs.at; low < arcs.at + arcs.left; low += 2)
			gcda->counts[table->nr_counters++] = low[0] | (__u64)low[1] << 32;
	}
	return NULL;
}

void add_counts(__u64 *sum, const __u64 *more, size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_count(&sum[i], more[i]);
}

/* The file. The caller frees its data. */
struct blob gcda_bytes(const struct gcda *gcda)
{
	struct blob blob = { xcalloc(kerncov_gcda_size(gcda->table) + 1, 1),
			     kerncov_gcda_size(gcda->table) };

	kerncov_gcda_encode(gcda->table, gcda->counts, (__u32 *)blob.data);
	return blob;
}

void gcda_free(struct gcda *gcda)
{
	free(gcda->table);
	free(gcda->counts);
	*gcda = (struct gcda){};
}
