// SPDX-License-Identifier: GPL-2.0
/* kerncov, a runtime for clang's coverage instrumentation: start-up and shutdown. */
#include <linux/debugfs.h>
#include <linux/init.h>
#include <linux/moduleparam.h>

#include "crash/crash.h"
#include "faults/faults.h"

DEFINE_MUTEX(kerncov_lock);		/* see core.h */
DEFINE_MUTEX(kerncov_data_lock);	/* likewise */

bool kerncov_persist __read_mostly = true;
#ifdef MODULE
module_param_named(gcov_persist, kerncov_persist, bool, 0444);
MODULE_PARM_DESC(gcov_persist, "Keep a module's counts after it is unloaded (default: 1)");
#else
core_param(gcov_persist, kerncov_persist, bool, 0444);
#endif

bool kerncov_running;
static struct dentry *kerncov_dir;

static void __init load_vmlinux(void)
{
#ifndef MODULE
	const void *start = kerncov_vmlinux_notes, *stop = kerncov_vmlinux_notes_end;
	char id[2 * KERNCOV_ID_MAX + 1];

	kerncov_find_build_id(start, stop - start, id);
	kerncov_binary_load("vmlinux", id, NULL, &__kerncov_desc);
#endif
}

/* Undo kerncov_init(), which got as far as the first @nr_formats formats. */
static void teardown(unsigned int nr_formats)
{
	kerncov_snapshot_exit();
	debugfs_remove(kerncov_dir);
	while (nr_formats)
		kerncov_formats[--nr_formats]->exit();
	kerncov_faults_exit();
	kerncov_crash_exit();
	kerncov_copies_exit();
}

static int __init kerncov_init(void)
{
	unsigned int started = 0;
	int err;

	kerncov_dir = debugfs_create_dir("kerncov", NULL);
	kerncov_facts_init();
	err = PTR_ERR_OR_ZERO(kerncov_dir) ?: kerncov_crash_init(kerncov_dir);
	while (!err && kerncov_formats[started]) {
		err = kerncov_formats[started]->init();
		started += !err;
	}
	err = err ?: kerncov_snapshot_init(kerncov_dir) ?: kerncov_stats_init(kerncov_dir) ?:
	      kerncov_settle_init(kerncov_dir) ?: kerncov_faults_init(kerncov_dir);
	/* A built-in runtime that has failed stays, and measured modules can still be loaded. */
	if (!err || !__is_defined(MODULE))
		kerncov_modules_init();
	if (err) {
		pr_err("cannot start, for lack of debugfs or memory: %pe\n", ERR_PTR(err));
		teardown(started);
		return err;
	}

	mutex_lock(&kerncov_lock);
	kerncov_running = true;
	load_vmlinux();
	mutex_unlock(&kerncov_lock);
	return 0;
}

/* Built in: after debugfs, and before an initramfs can provide any module. */
postcore_initcall(kerncov_init);

#ifdef MODULE
/* Every binary that was taken up held a reference to this module, so none is loaded. */
static void __exit kerncov_exit(void)
{
	struct kerncov_binary *binary, *next;
	unsigned int nr_formats = 0;

	kerncov_modules_exit();
	mutex_lock(&kerncov_lock);
	list_for_each_entry_safe(binary, next, &kerncov_binaries, list)
		kerncov_binary_discard(binary);
	mutex_unlock(&kerncov_lock);

	while (kerncov_formats[nr_formats])
		nr_formats++;
	teardown(nr_formats);
}
module_exit(kerncov_exit);
#endif

MODULE_DESCRIPTION("Runtime for clang's coverage instrumentation");
MODULE_LICENSE("GPL");
