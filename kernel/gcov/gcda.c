// SPDX-License-Identifier: GPL-2.0
/* The .gcda encoder. It is freestanding, and is compiled into the tool as well. */
#include <linux/kerncov_gcda.h>

/* Whether two tables describe the same functions, so that their counts line up. */
int kerncov_gcda_same_shape(const struct gcda_table *a, const struct gcda_table *b)
{
	if (a->version != b->version || a->stamp != b->stamp || a->nr_functions != b->nr_functions)
		return 0;

	for (__u32 i = 0; i < a->nr_functions; i++) {
		const struct gcda_function *x = &a->functions[i], *y = &b->functions[i];

		if (x->ident != y->ident || x->checksum != y->checksum ||
		    x->cfg_checksum != y->cfg_checksum || x->nr_counters != y->nr_counters)
			return 0;
	}
	return 1;
}

/* The exact number of bytes that kerncov_gcda_encode() writes. */
unsigned long kerncov_gcda_size(const struct gcda_table *table)
{
	const unsigned long header = 3, function = 7, counter = 2, end = 2;
	const unsigned long summary = table->version == GCDA_VERSION_408 ? 5 : 4;

	return sizeof(__u32) * (header + function * table->nr_functions +
				counter * table->nr_counters + summary + end);
}

/**
 * kerncov_gcda_encode() - write a .gcda file
 * @table: the unit, of a known version
 * @counts: the counters of all its functions, one after another
 * @out: room for kerncov_gcda_size() bytes
 *
 * Record lengths count words in both versions. The summary states one run.
 */
void kerncov_gcda_encode(const struct gcda_table *table, const __u64 *counts, __u32 *out)
{
	const struct gcda_function *fn = table->functions, *end = fn + table->nr_functions;

	*out++ = GCDA_MAGIC;
	*out++ = table->version;
	*out++ = table->stamp;

	for (; fn < end; fn++) {
		const __u64 *last = counts + fn->nr_counters;

		*out++ = GCDA_TAG_FUNCTION;
		*out++ = 3;
		*out++ = fn->ident;
		*out++ = fn->checksum;
		*out++ = fn->cfg_checksum;
		*out++ = GCDA_TAG_ARCS;
		*out++ = 2 * fn->nr_counters;
		while (counts < last) {
			__u64 count = *counts++;

			*out++ = (__u32)count;
			*out++ = (__u32)(count >> 32);
		}
	}

	if (table->version == GCDA_VERSION_408) {
		*out++ = GCDA_TAG_SUMMARY_408;
		*out++ = 3;
		*out++ = 0;
		*out++ = 0;
		*out++ = 1;
	} else {
		*out++ = GCDA_TAG_SUMMARY_B11;
		*out++ = 2;
		*out++ = 1;
		*out++ = 0;
	}
	*out++ = 0;
	*out = 0;
}
