// SPDX-License-Identifier: GPL-2.0
/* Makes clang's calls by hand: for awkward names, a bad version, or any number of units. */
#include <linux/module.h>
#include <linux/timekeeping.h>

#include "../../../include/linux/kerncov.h"

#define VERSION_408	0x3430382a
#define FUNCTIONS	80	/* as in a kernel's average unit */
#define COUNTERS	3
#define MAX_UNITS	10000
#define LONG_PART	"0123456789012345678901234567890123456789012345678901234567890123456789"

static unsigned int units;
module_param(units, uint, 0444);
MODULE_PARM_DESC(units, "Register this many units in one folder, in place of the awkward names");

static unsigned int version = VERSION_408;
module_param(version, uint, 0444);

static unsigned long long elapsed;
module_param(elapsed, ullong, 0444);
MODULE_PARM_DESC(elapsed, "Nanoseconds that registering took");

static const char *const awkward[] = {
	"/fake/a/../dots/./1.gcda",
	"//fake///slashes//2.gcda",
	"/fake/with space/3 .gcda",
	"/fake/gr\xc3\xbc\xc3\x9f/\3774.gcda",
	"fake/relative/5.gcda",
	"../../../fake/6.gcda",
	"/fake/" LONG_PART "/" LONG_PART "/7.gcda",
	"/fake/" LONG_PART LONG_PART "8.gcda",
	"/fake/\"<b>$(x)\n'/9.gcda",
};

static const char *name;
static unsigned int nr_functions;
static u64 *counters, all_counters[FUNCTIONS * COUNTERS];

static void writeout(void)
{
	llvm_gcda_start_file(name, version, 1);
	for (unsigned int i = 0; i < nr_functions; i++) {
		llvm_gcda_emit_function(i, i, i);
		llvm_gcda_emit_arcs(COUNTERS, counters + i * COUNTERS);
	}
	llvm_gcda_summary_info();
	llvm_gcda_end_file();
}

static void reset(void)
{
}

static int __init fake_init(void)
{
	const unsigned int total = units ?: ARRAY_SIZE(awkward);
	static char numbered[MAX_UNITS][24];

	if (units > MAX_UNITS)
		return -EINVAL;
	nr_functions = units ? FUNCTIONS : 1;
	for (unsigned int i = 0; i < total; i++) {
		u64 start;

		snprintf(numbered[i], sizeof(*numbered), "/fake/many/%05u.gcda", i);
		name = units ? numbered[i] : awkward[i];
		counters = all_counters + (units ? 0 : i * COUNTERS);
		counters[0] = i + 1;
		start = ktime_get_ns();
		llvm_gcov_init(writeout, reset);
		elapsed += ktime_get_ns() - start;
	}
	return 0;
}
module_init(fake_init);

static void __exit fake_exit(void)
{
}
module_exit(fake_exit);

MODULE_DESCRIPTION("kerncov test: made-up units");
MODULE_LICENSE("GPL");
