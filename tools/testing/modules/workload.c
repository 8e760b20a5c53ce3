// SPDX-License-Identifier: GPL-2.0
/* Compresses a fixed text. The benchmark links it with a copy of the kernel's deflate. */
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>
#include <linux/zlib.h>

static unsigned long long elapsed;
module_param(elapsed, ullong, 0444);
MODULE_PARM_DESC(elapsed, "Nanoseconds that compressing took");

static u8 text[SZ_128K], packed[SZ_128K];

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
	elapsed = ktime_get_ns();
	result = zlib_deflateInit(&stream, 6) ?: zlib_deflate(&stream, Z_FINISH);
	elapsed = ktime_get_ns() - elapsed;
	vfree(stream.workspace);
	return result == Z_STREAM_END ? 0 : -EIO;
}
module_init(workload_init);

static void __exit workload_exit(void)
{
}
module_exit(workload_exit);

MODULE_DESCRIPTION("kerncov benchmark: a fixed workload");
MODULE_LICENSE("GPL");
