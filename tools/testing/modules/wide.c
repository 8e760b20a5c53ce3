// SPDX-License-Identifier: GPL-2.0
/* 200 functions, f100 to f299. Each load calls fN once if N is even, and twice if it is odd. */
#include <linux/module.h>

#define TEN(op, n)	op(n##0) op(n##1) op(n##2) op(n##3) op(n##4) \
			op(n##5) op(n##6) op(n##7) op(n##8) op(n##9)
#define HUNDRED(op, n)	TEN(op, n##0) TEN(op, n##1) TEN(op, n##2) TEN(op, n##3) TEN(op, n##4) \
			TEN(op, n##5) TEN(op, n##6) TEN(op, n##7) TEN(op, n##8) TEN(op, n##9)
#define DEFINE(n)	static void f##n(void) {}
#define LIST(n)		f##n,

HUNDRED(DEFINE, 1) HUNDRED(DEFINE, 2)

static void (*const functions[])(void) = { HUNDRED(LIST, 1) HUNDRED(LIST, 2) };

static int __init wide_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		functions[i]();
		if (i % 2)
			functions[i]();
	}
	return 0;
}
module_init(wide_init);

static void __exit wide_exit(void)
{
}
module_exit(wide_exit);

MODULE_DESCRIPTION("kerncov test: many functions");
MODULE_LICENSE("GPL");
