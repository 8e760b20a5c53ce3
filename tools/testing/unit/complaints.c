// SPDX-License-Identifier: GPL-2.0
/* machine/complaints.c, on lines in the forms that Linux prints. */
#include "lib/text.h"
#include "unit.h"
#include "machine/complaints.h"

#define CUT_HERE	"------------[ cut here ]------------\n"
#define A_WARN		"WARNING: CPU: 1 PID: 93 at drivers/a.c:12 a_write+0x1d/0x90 [a]"

static size_t count(const char *log, enum log_part part)
{
	struct complaints found __scoped_complaints = {};

	complaints_find(&found, log, part);
	return found.all.len;
}

static const struct complaint *nth(const struct complaints *found, size_t number)
{
	assert(number < found->all.len);
	return found->all.at[number];
}

static void each_kind_of_report_is_a_complaint(void)
{
	static const char *const lines[] = {
		A_WARN,
		"WARNING: drivers/a.c:12 at a_write+0x1d/0x90 [a], CPU#1: sh/93",
		"WARNING: possible circular locking dependency detected",
		"WARNING: SOFTIRQ-safe -> SOFTIRQ-unsafe lock order detected",
		"WARNING: suspicious RCU usage",
		"[ BUG: Invalid wait context ]",
		"INFO: trying to register non-static key.",
		"BUG: sleeping function called from invalid context at mm/slab.h:7",
		"BUG: spinlock bad magic on CPU#0, sh/93",
		"BUG: KASAN: slab-out-of-bounds in a_write+0x1d/0x90 [a]",
		"BUG: KCSAN: data-race in a_read / a_write",
		"BUG: KFENCE: use-after-free read in a_read+0x1d/0x90",
		"UBSAN: shift-out-of-bounds in drivers/a.c:12:9",
		"BUG kmalloc-8 (Tainted: G           O      ): Right Redzone overwritten",
		"BUG a_cache (Not tainted): Objects remaining in a_cache on __kmem_cache_shutdown()",
		"watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [sh:93]",
		"rcu: INFO: rcu_preempt self-detected stall on CPU",
		"INFO: task sh:93 blocked for more than 120 seconds.",
		"kernel BUG at drivers/a.c:12!",
		"general protection fault, maybe for address 0x1: 0000 [#1] PREEMPT SMP NOPTI",
		"Internal error: Oops: 0000000096000004 [#1] SMP",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		char *log __scoped = format("before\n[    3.140000][   T93] %s\nafter\n", lines[i]);
		struct complaints found __scoped_complaints = {};

		complaints_find(&found, log, LOG_OF_BOOT);
		assert(found.all.len == 1 && same_text(nth(&found, 0)->text, lines[i]));
	}
}

static void advice_is_no_complaint(void)
{
	static const char advice[] =
		"Speculative Return Stack Overflow: WARNING: See https://kernel.org/doc\n"
		"WARNING: polling idle and HT enabled, performance may degrade\n";

	assert(!count(advice, LOG_OF_BOOT) && !count(advice, LOG_WITH_BOOT));
	assert(count(advice, LOG_AFTER_BOOT) == 2);
	assert(!count("WARNING: The mand mount option has been deprecated and\n"
		      "[Firmware Bug]: TSC doesn't count with P0 frequency!\n"
		      "a: DEBUG: probing\n"
		      "    # a_test: BUG: none was found\n"
		      "a: loading out-of-tree module taints kernel.\n", LOG_AFTER_BOOT));
}

static void one_report_is_one_complaint(void)
{
	struct complaints found __scoped_complaints = {};

	complaints_find(&found,
			CUT_HERE "list_del corruption, next is NULL\n" A_WARN "\n"
			CUT_HERE A_WARN "\n" CUT_HERE A_WARN "\n"
			"BUG: kernel NULL pointer dereference, address: 0000000000000000\n"
			"#PF: supervisor read access in kernel mode\n"
			"Oops: 0000 [#1] PREEMPT SMP NOPTI\n", LOG_AFTER_BOOT);
	assert(found.all.len == 3);
	assert(same_text(nth(&found, 0)->text, A_WARN " (list_del corruption, next is NULL)"));
	assert(same_text(nth(&found, 1)->text, A_WARN) && nth(&found, 1)->times == 2);
	assert(after(nth(&found, 2)->text, "BUG: kernel NULL"));
}

static void complaint_knows_its_suite(void)
{
	struct complaints found __scoped_complaints = {};
	const struct vec none = {};

	complaints_find(&found,
			"    # Subtest: kasan\nBUG: KASAN: double-free in a\nok 1 kasan\n"
			"    # Subtest: mine\n        # Subtest: rows\n    ok 1 rows\n"
			"a: WARNING: odd\nnot ok 2 mine\n" A_WARN "\n", LOG_OF_BOOT);
	assert(complaint_is_expected(nth(&found, 0), &none));
	assert(same_text(nth(&found, 1)->suite, "mine"));
	assert(!complaint_is_expected(nth(&found, 1), &none) && !nth(&found, 2)->suite);
}

static void only_a_star_is_special_in_what_is_expected(void)
{
	const struct complaint complaint = { A_WARN };

	assert(complaint_matches(&complaint, "*") && complaint_matches(&complaint, "0x90 [a]"));
	assert(complaint_matches(&complaint, "a.c:* a_write"));
	assert(!complaint_matches(&complaint, "a_write*a.c"));
	assert(!complaint_matches(&complaint, "a?write"));
}

const struct unit_test complaints_tests[] = {
	UNIT_TEST(each_kind_of_report_is_a_complaint),
	UNIT_TEST(advice_is_no_complaint),
	UNIT_TEST(one_report_is_one_complaint),
	UNIT_TEST(complaint_knows_its_suite),
	UNIT_TEST(only_a_star_is_special_in_what_is_expected),
	{}
};
