/* SPDX-License-Identifier: GPL-2.0 */
/* A bounds-checked reader for .gcda and .gcno files, which are sequences of 32-bit words. */
#ifndef KERNCOV_WORDS_H
#define KERNCOV_WORDS_H

#include "lib/base.h"

struct words {
	__u32 *at;
	size_t left;
	bool overrun;		/* a read went past the end, and gave zeros */
};

static inline struct words words_of(struct blob blob)
{
	return (struct words){ (__u32 *)blob.data, blob.size / sizeof(__u32), false };
}

/* Cut the next @count words off @in. */
static inline struct words take_words(struct words *in, size_t count)
{
	struct words part = { in->at, count, false };

	if (count > in->left) {
		in->overrun = true;
		part.left = in->left;
	}
	in->at += part.left;
	in->left -= part.left;
	return part;
}

static inline __u32 take_word(struct words *in)
{
	struct words one = take_words(in, 1);

	return one.left ? *one.at : 0;
}

#endif /* KERNCOV_WORDS_H */
