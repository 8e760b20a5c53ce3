// SPDX-License-Identifier: GPL-2.0
#include "format/fingerprints.h"

#define ACTS_BY_ITSELF	1

static __u64 take_wide(struct words *in)
{
	const __u64 low = take_word(in);

	return low | (__u64)take_word(in) << 32;
}

/* Return false if @gcno has none, or damaged ones. They point into its data. */
bool fingerprints_parse(struct fingerprints *prints, const struct gcno *gcno, struct arena *arena)
{
	struct words in = gcno->fingerprints;

	*prints = (struct fingerprints){ take_wide(&in) };
	if (take_word(&in) != gcno->nr_functions)
		return false;
	prints->functions = arena_alloc(arena, gcno->nr_functions, sizeof(*prints->functions));
	for (size_t i = 0; i < gcno->nr_functions; i++)
		prints->functions[i] = take_wide(&in);
	prints->nr_data = take_word(&in);
	if (prints->nr_data > in.left)
		return false;
	prints->data = arena_alloc(arena, prints->nr_data, sizeof(*prints->data));
	for (struct datum *datum = prints->data; datum < prints->data + prints->nr_data; datum++) {
		const struct words name = take_words(&in, take_word(&in));

		if (!name.left || ((char *)(name.at + name.left))[-1])
			return false;
		datum->name = (char *)name.at;
		datum->print = take_wide(&in);
		datum->acts = take_word(&in) & ACTS_BY_ITSELF;
	}
	return !in.overrun;
}
