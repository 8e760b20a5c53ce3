// SPDX-License-Identifier: GPL-2.0
/* Two KUnit suites that call one function, twice and three times. The first can end badly. */
#include <kunit/test.h>
#include <linux/module.h>

static char *trouble = "";
module_param(trouble, charp, 0444);

static int square(int x)
{
	return x * x;		/* shared */
}

static void small_numbers(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, square(1) + square(2), 5);
	if (!strcmp(trouble, "panic"))
		panic("as asked");
	if (!strcmp(trouble, "oops"))
		WRITE_ONCE(*(int *)(uintptr_t)strlen(trouble), 0);
}

static void large_numbers(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, square(10) + square(20) + square(30), 1400);
}

static struct kunit_case small_cases[] = { KUNIT_CASE(small_numbers), {} };
static struct kunit_case large_cases[] = { KUNIT_CASE(large_numbers), {} };
static struct kunit_suite small_suite = { .name = "square_small", .test_cases = small_cases };
static struct kunit_suite large_suite = { .name = "square_large", .test_cases = large_cases };

kunit_test_suites(&small_suite, &large_suite);

MODULE_DESCRIPTION("kerncov test: KUnit suites");
MODULE_LICENSE("GPL");
