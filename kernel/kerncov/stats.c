// SPDX-License-Identifier: GPL-2.0
/* kerncov/stats: what the runtime holds, and what it had to drop. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "crash/crash.h"

static const struct {
	const char *name;
	const char *text;
} losses[KERNCOV_NR_LOSSES] = {
	[KERNCOV_NO_MEMORY] = { "no_memory", "out of memory" },
	[KERNCOV_NO_BUILD_ID] = { "no_build_id", "it is not in a binary with a build ID" },
	[KERNCOV_NO_CONSTRUCTOR] = { "no_constructor", "no constructor ran; is it stripped?" },
	[KERNCOV_BAD_NAME] = { "bad_name", "the name is too long or has the wrong ending" },
	[KERNCOV_NAME_TAKEN] = { "name_taken", "the name is in use" },
	[KERNCOV_BAD_SEQUENCE] = { "bad_sequence", "callbacks out of order" },
	[KERNCOV_UNKNOWN_VERSION] = { "unknown_version", "unknown format version" },
	[KERNCOV_TOO_LARGE] = { "too_large", "too many counters, or too far apart" },
	[KERNCOV_BAD_FLAGS] = { "bad_flags", "the compiler's flags are mixed or not supported" },
};

atomic_long_t kerncov_symbol_searches;

/* Since the runtime started. Protected by kerncov_lock. */
static unsigned long dropped[KERNCOV_NR_LOSSES];

/**
 * kerncov_drop() - log and count data that will not be recorded
 * @binary: whose captures are partial from now on, if known
 * @what: the name of what is dropped
 * @why: the reason
 */
void kerncov_drop(struct kerncov_binary *binary, const char *what, enum kerncov_loss why)
{
	lockdep_assert_held(&kerncov_lock);

	dropped[why]++;
	if (binary)
		binary->lost++;
	pr_warn("%s%sdropped %.512s: %s\n", binary ? binary->name : "", binary ? ": " : "", what,
		losses[why].text);
}

static int stats_show(struct seq_file *seq, void *unused)
{
	unsigned long binaries = 0, total = 0;
	const struct kerncov_format *format;
	const struct kerncov_binary *binary;

	if (mutex_lock_killable(&kerncov_lock))
		return -EINTR;

	list_for_each_entry(binary, &kerncov_binaries, list)
		binaries += kerncov_binary_has_data(binary);
	seq_printf(seq, "binaries %lu\n", binaries);
	seq_printf(seq, "symbol_searches %ld\n", atomic_long_read(&kerncov_symbol_searches));
	for_each_format(format)
		format->stats(seq);
	kerncov_copies_stats(seq);
	kerncov_crash_stats(seq);

	for (int i = 0; i < KERNCOV_NR_LOSSES; i++)
		total += dropped[i];
	seq_printf(seq, "dropped %lu\n", total);
	for (int i = 0; i < KERNCOV_NR_LOSSES; i++)
		seq_printf(seq, "dropped_%s %lu\n", losses[i].name, dropped[i]);

	mutex_unlock(&kerncov_lock);
	return 0;
}

static int stats_open(struct inode *inode, struct file *file)
{
	return single_open(file, stats_show, NULL);
}

static const struct file_operations stats_fops = {
	.owner = THIS_MODULE,
	.open = stats_open,
	.read_iter = seq_read_iter,
	.llseek = seq_lseek,
	.release = single_release,
};

int __init kerncov_stats_init(struct dentry *dir)
{
	return PTR_ERR_OR_ZERO(debugfs_create_file_unsafe("stats", 0400, dir, NULL, &stats_fops));
}
