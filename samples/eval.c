// SPDX-License-Identifier: GPL-2.0
/* Evaluate an expression in reverse Polish notation. */
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include "eval.h"

#define DEPTH	8

static int apply(char op, long a, long b, long *result)
{
	switch (op) {
	case '+':
		return check_add_overflow(a, b, result) ? -ERANGE : 0;
	case '*':
		return check_mul_overflow(a, b, result) ? -ERANGE : 0;
	case '/':
		if (b <= 0)
			return -EDOM;
		*result = a / b;
		return 0;
	default:
		return -EINVAL;
	}
}

int rpn_eval(char *text, long *result)
{
	long stack[DEPTH], number;
	int depth = 0, err;
	char *word;

	while ((word = strsep(&text, "\n "))) {
		if (!*word)
			continue;
		if (!kstrtol(word, 10, &number)) {
			if (depth == DEPTH)
				return -ENOSPC;
			stack[depth++] = number;
			continue;
		}
		if (depth < 2 || word[1])
			return -EINVAL;
		depth--;
		err = apply(*word, stack[depth - 1], stack[depth], &stack[depth - 1]);
		if (err)
			return err;
	}
	if (depth != 1)
		return -EINVAL;
	*result = stack[0];
	return 0;
}
