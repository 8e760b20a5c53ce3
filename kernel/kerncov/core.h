/* SPDX-License-Identifier: GPL-2.0 */
/* What the core offers to a format, and what it asks of one. */
#ifndef _KERNCOV_CORE_H
#define _KERNCOV_CORE_H

#include <linux/kerncov_map.h>
#include <linux/list.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "buffer.h"

struct dentry;
struct file;
struct kerncov_desc;
struct kerncov_entry;
struct kiocb;
struct seq_file;

/*
 * kerncov_lock serialises every change, and is held while debugfs entries come
 * and go.
 *
 * debugfs_remove() waits for any ->open() of the file it removes, so the open
 * of a removable file must not take kerncov_lock. It takes kerncov_data_lock,
 * which nests inside and is never held across a debugfs call. A field marked
 * "both locks" is written under both and may be read under either.
 *
 * debugfs_remove() would also wait for ->write(), which is how a file removes
 * itself. Such files are therefore created with debugfs_create_file_unsafe(),
 * and an open file keeps its own references.
 */
extern struct mutex kerncov_lock;
extern struct mutex kerncov_data_lock;

#define KERNCOV_ID_MAX	32

/**
 * struct kerncov_binary - one build of vmlinux or of a module
 * @list: in kerncov_binaries
 * @units: its gcov data
 * @profile: its raw profile, or NULL
 * @mod: the module, while it is loaded
 * @loaded: the code is in memory
 * @awaited: the module refers to llvm_gcov_init(), and has not yet called it
 * @continuous: it was compiled with counter relocation
 * @lost: units dropped since the data was last discarded
 * @lost_claimed: those that go when the current claim is taken
 * @name: the module's name, or "vmlinux"
 * @id: the GNU build ID in hex; empty if there is none
 *
 * A binary lives while it is loaded, has data or has a loss to report, so a
 * reload of the same build finds it again. All fields: kerncov_lock.
 */
struct kerncov_binary {
	struct list_head list;
	struct list_head units;
	struct llvm_profile *profile;
	struct module *mod;
	bool loaded;
	bool awaited;
	bool continuous;
	unsigned int lost;
	unsigned int lost_claimed;
	char name[MODULE_NAME_LEN];
	char id[2 * KERNCOV_ID_MAX + 1];
};

static inline bool kerncov_has_data(const struct kerncov_binary *binary)
{
	return binary->profile || !list_empty(&binary->units);
}

static inline bool kerncov_is_vmlinux(const struct kerncov_binary *binary)
{
	return !strcmp(binary->name, "vmlinux");
}

/**
 * struct kerncov_archive - a capture being written
 * @tar: the members so far; first, for kerncov_read_copy()
 * @manifest: the manifest's lines so far
 * @claim: remember the counts written, for the format's ->settle()
 * @window: if not 0, the number of a window that has ended: write its counts
 */
struct kerncov_archive {
	struct kerncov_buf tar;
	struct kerncov_buf manifest;
	bool claim;
	unsigned long window;
};

/**
 * struct kerncov_format - one coverage format
 * @init: create the format's debugfs files
 * @exit: remove them and free everything; no binary is loaded
 * @load: a binary with a descriptor is in memory, and none of its code has run; optional
 * @unload: the binary's memory is about to go away
 * @archive: append every member; a dry archive is only measured, with no walk of units
 * @settle: end a claim, and if @take, subtract the counts claimed
 * @reserve: give all data that has no claim one for the coming @edge
 * @edge: start or end a window; this calls no measured code
 * @stats: print "name value" lines
 *
 * A window is a claim too, so there is only ever one of the two: after its first
 * edge the claim is where the counts stood, and after its second, what was added.
 *
 * All but @init and @exit run under kerncov_lock.
 */
struct kerncov_format {
	int (*init)(void);
	void (*exit)(void);
	void (*load)(struct kerncov_binary *binary, const struct kerncov_desc *desc);
	void (*unload)(struct kerncov_binary *binary);
	void (*archive)(struct kerncov_archive *ar);
	void (*settle)(bool take);
	int (*reserve)(bool end);
	void (*edge)(bool end);
	void (*stats)(struct seq_file *seq);
};

enum kerncov_loss {
	KERNCOV_NO_MEMORY,
	KERNCOV_NO_BUILD_ID,
	KERNCOV_NO_CONSTRUCTOR,
	KERNCOV_BAD_NAME,
	KERNCOV_NAME_TAKEN,
	KERNCOV_BAD_SEQUENCE,
	KERNCOV_UNKNOWN_VERSION,
	KERNCOV_TOO_LARGE,
	KERNCOV_NR_LOSSES
};

/* main.c */
extern const struct kerncov_format *const kerncov_formats[];
extern const struct kerncov_format gcov_format, profraw_format;
extern bool kerncov_persist;
extern bool kerncov_running;	/* start-up succeeded; kerncov_lock */

#define for_each_format(format) \
	for (const struct kerncov_format *const *__f = kerncov_formats; ((format) = *__f); __f++)

/* binary.c */
extern struct list_head kerncov_binaries;

void kerncov_find_build_id(const void *start, size_t size, char *id);
struct kerncov_binary *kerncov_binary_load(const char *name, const char *id, struct module *mod);
void kerncov_binary_describe(struct kerncov_binary *binary, const struct kerncov_desc *desc);
void kerncov_binary_unload(struct kerncov_binary *binary);
struct kerncov_binary *kerncov_binary_at(unsigned long addr);
void kerncov_binary_tidy(struct kerncov_binary *binary);
void kerncov_format_reset(bool raw);

/* capture.c */
extern struct kerncov_facts kerncov_facts;	/* kerncov_lock */

void kerncov_facts_init(void);
void kerncov_manifest_add(struct kerncov_archive *ar, const char *key, const char *id,
			  const char *prefix, const char *text);
void kerncov_capture_start(struct kerncov_archive *ar, const struct kerncov_facts *facts, bool dry);
int kerncov_capture_finish(struct kerncov_archive *ar, bool partial, bool recovered);
int kerncov_capture(struct kerncov_archive *ar, bool dry);

/* file.c */
ssize_t kerncov_read_copy(struct kiocb *iocb, struct iov_iter *to);
loff_t kerncov_seek_copy(struct file *file, loff_t offset, int whence);
ssize_t kerncov_read_nothing(struct kiocb *iocb, struct iov_iter *to);
ssize_t kerncov_ignore_input(struct iov_iter *from);

/* map.c */
struct kerncov_span {
	const void *start;	/* NULL if there is no such memory now */
	size_t size;
};

int kerncov_map_init(void);
void kerncov_map_exit(void);
void kerncov_map_facts(void);
struct kerncov_entry *kerncov_map_add(const struct kerncov_map_entry *head,
				      const struct kerncov_binary *binary,
				      const struct kerncov_span *parts,
				      void (*rescue)(void *owner), void *owner);
void kerncov_map_point(struct kerncov_entry *entry, unsigned int part, const void *start);
void kerncov_map_set(struct kerncov_entry *entry, u32 state);
void kerncov_map_remove(struct kerncov_entry *entry);
size_t kerncov_map_bytes(void);
bool kerncov_map_rescue(void);

/* module.c */
extern struct notifier_block kerncov_module_notifier;

/* snapshot.c */
int kerncov_snapshot_init(struct dentry *dir);
void kerncov_snapshot_exit(void);
void kerncov_snapshot_resize(void);
void kerncov_counts_reset(void);

/* stats.c */
int kerncov_stats_init(struct dentry *dir);
void kerncov_drop(struct kerncov_binary *binary, const char *what, enum kerncov_loss why);

/* tar.c */
void *kerncov_tar_file(struct kerncov_buf *tar, const char *prefix, const char *name, size_t size);
void kerncov_tar_link(struct kerncov_buf *tar, const char *prefix, const char *name,
		      const char *target);
void kerncov_tar_end(struct kerncov_buf *tar);

#endif /* _KERNCOV_CORE_H */
