// SPDX-License-Identifier: GPL-2.0
/* Compresses and sorts a fixed text. The benchmark links it with copies of the kernel's code. */
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/sort.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>
#include <linux/zlib.h>

int workload_compare(const void *a, const void *b);

static unsigned long long elapsed[2];
module_param_array(elapsed, ullong, NULL, 0444);
MODULE_PARM_DESC(elapsed, "Nanoseconds that compressing and sorting took");

static u8 text[SZ_128K] __aligned(4), packed[SZ_128K];

static int __init workload_init(void)
{
	struct z_stream_s stream = {
		.next_in = text, .avail_in = sizeof(text),
		.next_out = packed, .avail_out = sizeof(packed),
		.workspace = vzalloc(zlib_deflate_workspacesize(MAX_WBITS, MAX_MEM_LEVEL)),
	};
	u32 seed = 1;
	int result;

	if (!stream.workspace)
		return -ENOMEM;
	for (size_t i = 0; i < sizeof(text); i++) {
		seed = seed * 69069 + 1;
		text[i] = 'a' + (seed >> 28);
	}
	elapsed[0] = ktime_get_ns();
	result = zlib_deflateInit(&stream, 6) ?: zlib_deflate(&stream, Z_FINISH);
	elapsed[0] = ktime_get_ns() - elapsed[0];
	vfree(stream.workspace);

	elapsed[1] = ktime_get_ns();
	sort(text, sizeof(text) / sizeof(u32), sizeof(u32), workload_compare, NULL);
	elapsed[1] = ktime_get_ns() - elapsed[1];
	return result == Z_STREAM_END ? 0 : -EIO;
}
module_init(workload_init);

static void __exit workload_exit(void)
{
}
module_exit(workload_exit);

MODULE_DESCRIPTION("kerncov benchmark: a fixed workload");
MODULE_LICENSE("GPL");
