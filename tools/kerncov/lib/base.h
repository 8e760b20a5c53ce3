/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of the tool uses. */
#ifndef KERNCOV_LIB_BASE_H
#define KERNCOV_LIB_BASE_H

#include <errno.h>
#include <limits.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define __alias(name)	__attribute__((__alias__(name)))
#define __aligned(n)	__attribute__((__aligned__(n)))
#define __cleanup(f)	__attribute__((__cleanup__(f)))
#define __must_check	__attribute__((__warn_unused_result__))
#define __noreturn	__attribute__((__noreturn__))
#define __packed	__attribute__((__packed__))
#define __printf(a, b)	__attribute__((__format__(printf, a, b)))

/* -1, 0 or 1, as qsort() wants. */
#define COMPARE(a, b)	(((a) > (b)) - ((a) < (b)))

/* Unlike memcmp(), it takes the NULL that stands for an array which is empty or absent. */
static inline bool same_bytes(const void *a, const void *b, size_t size)
{
	return !size || a == b || (a && b && !memcmp(a, b, size));
}

struct blob {
	char *data;		/* followed by a NUL, unless its source says otherwise */
	size_t size;
};

#endif /* KERNCOV_LIB_BASE_H */
