// SPDX-License-Identifier: GPL-2.0
/* kerncov-static has no libraries to unpack pages. Where it runs, there is /proc/vmcore. */
#include "recover/kdump.h"

const char *kdump_open(struct dump *dump, __u64 file_size)
{
	return "is in makedumpfile's compressed format, which only the full kerncov reads";
}

size_t kdump_read(const struct dump *dump, __u64 offset, void *data, size_t size)
{
	return 0;
}
