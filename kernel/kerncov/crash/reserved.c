// SPDX-License-Identifier: GPL-2.0
/* Find the reserved RAM that the parameter "region" names, and make sure that it is free to use. */
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/platform_device.h>
#include <linux/pstore_ram.h>

#include "region.h"

/* The first word of each of ramoops's logs. */
#define RAMOOPS_SIGNATURE	0x43474244

/* It can name any physical address, so lockdown must refuse it. */
static char *region_name;
module_param_hw_named(region, region_name, charp, iomem, 0444);
MODULE_PARM_DESC(region, "Reserved RAM that outlives a reboot: a reserve_mem= NAME, or SIZE@ADDR");

/* All constant after start-up. */
static phys_addr_t base, size;
static bool claimed;
static void *mapped;

/* This and the next two return NULL, or why the memory cannot be used. */
static const char * __init claim_address(void)
{
	char *rest;

	size = memparse(region_name, &rest);
	if (*rest == '@')
		base = memparse(rest + 1, &rest);
	if (*rest || !base || !size || base + size < base || !IS_ALIGNED(base | size, sizeof(u64)))
		return "give SIZE@ADDR, both multiples of 8";
	if (region_intersects(base, size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT)
		return "the kernel uses that memory; reserve it with memmap=SIZE$ADDR";
	claimed = request_mem_region(base, size, "kerncov");
	return claimed ? NULL : "a driver has claimed that memory; see /proc/iomem";
}

static const char * __init find_memory(void)
{
	if (strchr(region_name, '@'))
		return claim_address();
	/* This is part of the kernel's own RAM, so there is nothing to claim. */
	return reserve_mem_find_by_name(region_name, &base, &size) ? NULL :
	       "no reserve_mem= has that name";
}

static int __init is_ramoops_here(struct device *dev, void *unused)
{
	const struct ramoops_platform_data *data = dev_get_platdata(dev);

	return data && !strcmp(dev_name(dev), "ramoops") && data->mem_address < base + size &&
	       base < data->mem_address + data->mem_size;
}

/* ramoops claims no memory that has struct pages, and it may start later than this. */
static bool __init belongs_to_ramoops(void)
{
	const struct region_header *header = mapped;

	if (bus_for_each_dev(&platform_bus_type, NULL, NULL, is_ramoops_here))
		return true;
	for (u64 at = -base % SZ_4K; at + sizeof(u64) <= size; at += SZ_4K) {
		/* Counts of an earlier boot can have any value. */
		if (header->magic != REGION_MAGIC && *(u32 *)(mapped + at) == RAMOOPS_SIGNATURE)
			return true;
	}
	return false;
}

static const char * __init open_memory(struct kerncov_region *region)
{
	const char *problem;

	mapped = memremap(base, size, MEMREMAP_WB);
	if (!mapped)
		return "it cannot be mapped";
	if (belongs_to_ramoops())
		return "ramoops keeps its logs there";

	mutex_lock(&kerncov_lock);
	problem = kerncov_region_open(region, mapped, size);
	mutex_unlock(&kerncov_lock);
	return problem;
}

/* Open @region if the parameter says where. If that fails, ordinary counting goes on. */
void __init kerncov_reserved_init(struct kerncov_region *region)
{
	const char *problem = region_name ? find_memory() ?: open_memory(region) : NULL;

	if (problem) {
		pr_err("cannot use region=%s: %s\n", region_name, problem);
		kerncov_reserved_exit(region);
	}
}

void kerncov_reserved_exit(struct kerncov_region *region)
{
	kerncov_region_close(region);
	if (mapped)
		memunmap(mapped);
	if (claimed)
		release_mem_region(base, size);
	mapped = NULL;
	claimed = false;
}

/* The physical address of @addr, or 0 if it is not in the reserved RAM. */
u64 kerncov_reserved_physical(const void *addr)
{
	const u64 offset = addr - mapped;

	return mapped && offset < size ? base + offset : 0;
}
