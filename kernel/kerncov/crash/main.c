// SPDX-License-Identifier: GPL-2.0
/*
 * Two ways for counts to outlive the kernel. The map tells a reader of its memory
 * where they are. The region is reserved RAM from which the next boot reads them:
 * they are counted there, or a rescue copies them there as the kernel goes down.
 */
#include <linux/kmsg_dump.h>
#include <linux/seq_file.h>

#include "map.h"
#include "region.h"

struct kerncov_region kerncov_region;

/* A dumper runs at a panic, and at a reboot after the drivers have shut down. */
static void rescue(struct kmsg_dumper *dumper, kerncov_dump_detail detail)
{
	struct kerncov_region *region = &kerncov_region;
	struct region_boot *boot;

	if (kerncov_dump_reason(detail) == KMSG_DUMP_OOPS)
		return;
	rcu_read_lock();
	boot = kerncov_region_own(region);
	if (boot && !atomic_xchg(&region->rescued, 1))
		WRITE_ONCE(boot->outside, !kerncov_map_rescue(region));
	rcu_read_unlock();
}

static struct kmsg_dumper dumper = { .dump = rescue, .max_reason = KMSG_DUMP_SHUTDOWN };

/* Pass on kerncov_facts, after they or the data have changed. */
void kerncov_crash_update(size_t snapshot_size)
{
	struct region_boot *boot = kerncov_region_own(&kerncov_region);
	const bool outside = kerncov_map_needs_rescue();

	lockdep_assert_held(&kerncov_lock);

	kerncov_map_anchor->facts = kerncov_facts;
	if (boot && !atomic_read(&kerncov_region.rescued)) {
		boot->facts = kerncov_facts;
		WRITE_ONCE(boot->outside, outside);
	}
	/* Say so early: at a panic, nobody may see the message. */
	if (kerncov_region.header && outside && (!boot || snapshot_size > kerncov_region.room))
		pr_warn_once("the reserved RAM may be too small; it needs the size of snapshot.tar\n");
}

void kerncov_crash_stats(struct seq_file *seq)
{
	const struct kerncov_region *region = &kerncov_region;
	const struct region_boot *boot = kerncov_region_own(region);

	lockdep_assert_held(&kerncov_lock);

	seq_printf(seq, "map_bytes %zu\n", kerncov_map_bytes());
	seq_printf(seq, "region_bytes %llu\n", region->size);
	seq_printf(seq, "region_free %llu\n", boot ? region->room - READ_ONCE(boot->used) : 0);
	seq_printf(seq, "region_refused %ld\n", atomic_long_read(&region->refused));
}

int __init kerncov_crash_init(struct dentry *dir)
{
	int err = kerncov_map_init();

	if (err)
		return err;
	kerncov_reserved_init(&kerncov_region);
	if (kerncov_region.header) {
		mutex_lock(&kerncov_lock);
		kerncov_previous_offer(dir);
		mutex_unlock(&kerncov_lock);
		kmsg_dump_register(&dumper);
	}
	return 0;
}

/* No data is left, and no file. */
void kerncov_crash_exit(void)
{
	if (kerncov_region.header)
		kmsg_dump_unregister(&dumper);
	kerncov_reserved_exit(&kerncov_region);
	kerncov_map_exit();
}
