// SPDX-License-Identifier: GPL-2.0
/* kerncov, a runtime for clang's coverage instrumentation: start-up and shutdown. */
#include <linux/debugfs.h>
#include <linux/init.h>
#include <linux/kerncov_desc.h>
#include <linux/moduleparam.h>

#include "region.h"

DEFINE_MUTEX(kerncov_lock);		/* see core.h */
DEFINE_MUTEX(kerncov_data_lock);	/* likewise */

const struct kerncov_format *const kerncov_formats[] = {
#ifndef KERNCOV_WITHOUT_GCOV
	&gcov_format,
#endif
	&profraw_format,
	NULL
};

bool kerncov_persist __read_mostly = true;
#ifdef MODULE
module_param_named(gcov_persist, kerncov_persist, bool, 0444);
MODULE_PARM_DESC(gcov_persist, "Keep a module's counts after it is unloaded (default: 1)");
#else
core_param(gcov_persist, kerncov_persist, bool, 0444);
#endif

bool kerncov_running;
static struct dentry *kerncov_dir;

static int __init add_vmlinux(void)
{
#ifndef MODULE
	const void *start = kerncov_vmlinux_notes, *stop = kerncov_vmlinux_notes_end;
	char id[2 * KERNCOV_ID_MAX + 1];
	struct kerncov_binary *binary;

	kerncov_find_build_id(start, stop - start, id);
	mutex_lock(&kerncov_lock);
	binary = kerncov_binary_load("vmlinux", id, NULL);
	mutex_unlock(&kerncov_lock);
	if (!binary)
		return -ENOMEM;
#endif
	return 0;
}

static void __init describe_vmlinux(void)
{
#ifdef CONFIG_LLVM_COV_KERNEL
	kerncov_binary_describe(kerncov_binary_at((unsigned long)kerncov_binary_at),
				&__kerncov_desc);
#endif
}

/* Undo kerncov_init(), which got as far as the first @nr_formats formats. */
static void teardown(unsigned int nr_formats)
{
	kerncov_snapshot_exit();
	debugfs_remove(kerncov_dir);
	while (nr_formats)
		kerncov_formats[--nr_formats]->exit();
	kerncov_region_exit();
	kerncov_map_exit();
}

static int __init kerncov_init(void)
{
	unsigned int started = 0;
	int err;

	kerncov_dir = debugfs_create_dir("kerncov", NULL);
	kerncov_facts_init();
	err = PTR_ERR_OR_ZERO(kerncov_dir) ?: kerncov_map_init() ?: add_vmlinux();
	if (!err)
		kerncov_region_init(kerncov_dir);
	while (!err && kerncov_formats[started]) {
		err = kerncov_formats[started]->init();
		started += !err;
	}
	err = err ?: kerncov_snapshot_init(kerncov_dir) ?: kerncov_stats_init(kerncov_dir);
	if (!err && IS_ENABLED(CONFIG_MODULES))
		err = register_module_notifier(&kerncov_module_notifier);
	if (err) {
		pr_err("cannot start, for lack of debugfs or memory: %pe\n", ERR_PTR(err));
		teardown(started);
		return err;
	}

	mutex_lock(&kerncov_lock);
	kerncov_running = true;
	describe_vmlinux();
	mutex_unlock(&kerncov_lock);
	return 0;
}

/* Built in: after debugfs, and before an initramfs can provide any module. */
postcore_initcall(kerncov_init);

#ifdef MODULE
/* Every instrumented module holds a reference to this one, so none is loaded. */
static void __exit kerncov_exit(void)
{
	unregister_module_notifier(&kerncov_module_notifier);
	teardown(ARRAY_SIZE(kerncov_formats) - 1);

	mutex_lock(&kerncov_lock);
	while (!list_empty(&kerncov_binaries)) {
		struct kerncov_binary *binary;

		binary = list_first_entry(&kerncov_binaries, struct kerncov_binary, list);
		binary->loaded = false;
		binary->lost = 0;
		kerncov_binary_tidy(binary);
	}
	mutex_unlock(&kerncov_lock);
}
module_exit(kerncov_exit);
#endif

MODULE_DESCRIPTION("Runtime for clang's coverage instrumentation");
MODULE_LICENSE("GPL");
