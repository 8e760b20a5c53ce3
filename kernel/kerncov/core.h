/* SPDX-License-Identifier: GPL-2.0 */
/* What the core offers to a format, and what it asks of one. */
#ifndef _KERNCOV_CORE_H
#define _KERNCOV_CORE_H

#include <linux/kerncov_desc.h>
#include <linux/kerncov_map.h>
#include <linux/list.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "buffer.h"
#include "counters.h"

struct dentry;
struct file;
struct kiocb;
struct region_block;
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

#define kerncov_assert_either_lock() \
	lockdep_assert(lockdep_is_held(&kerncov_lock) || lockdep_is_held(&kerncov_data_lock))

#define KERNCOV_ID_MAX		32
#define KERNCOV_MAX_FORMATS	2

/**
 * struct kerncov_binary - one build of vmlinux or of a module
 * @list: in kerncov_binaries
 * @data: by a format's slot, what that format holds for the binary
 * @desc: a copy of its descriptor, with zeros for what that lacks; valid while @loaded
 * @mod: the module, while it is loaded
 * @loaded: the code is in memory
 * @started: its init function has succeeded in this load
 * @awaited: a format expects a call from the module's constructors
 * @continuous: it was built to count in the region
 * @lost: units and profiles dropped since the rest was last discarded
 * @lost_claimed: those that go when the current claim is taken
 * @name: the module's name, or "vmlinux"; constant
 * @id: the GNU build ID in hex; empty if there is none; constant
 *
 * A binary lives while it is loaded, has data or has a loss to report, so a
 * reload of the same build finds it again. Unmarked fields: kerncov_lock.
 */
struct kerncov_binary {
	struct list_head list;
	struct list_head data[KERNCOV_MAX_FORMATS];
	struct kerncov_desc desc;
	struct module *mod;
	bool loaded;
	bool started;
	bool awaited;
	bool continuous;
	unsigned int lost;
	unsigned int lost_claimed;
	char name[MODULE_NAME_LEN];
	char id[2 * KERNCOV_ID_MAX + 1];
};

static inline bool kerncov_is_vmlinux(const struct kerncov_binary *binary)
{
	return !strcmp(binary->name, "vmlinux");
}

static inline struct kerncov_pieces kerncov_pieces_of(const struct kerncov_desc *desc)
{
	return (struct kerncov_pieces){ desc->pieces, desc->pieces_end };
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
 * struct kerncov_format - one coverage format; all that the core knows of it
 * @slot: which of a binary's lists of data is this format's
 * @init: create the format's debugfs files
 * @exit: remove them; no data is left
 * @load: the binary is in memory, and its descriptor's constructors are about to run
 * @live: a module's init function has succeeded; optional
 * @unload: the binary's memory is about to go away
 * @reset: zero the binary's counts, and free those whose code is not loaded
 * @archive: append every member; a dry archive is only measured, which must be quick
 * @settle: end a claim, and if @take, subtract the counts claimed
 * @prepare: give all data that has no claim one for the coming @edge
 * @edge: start or end a window; this calls no measured code
 * @stats: print "name value" lines
 * @recall: append the members for an earlier boot's @count @blocks, which are all of
 *	one file's name, or return false if they are another format's
 *
 * A window is a claim too, so there is only ever one of the two: after its first
 * edge the claim is where the counts stood, and after its second, what was added.
 *
 * @init and @exit run under no lock, @recall under either, and the others under
 * kerncov_lock. None frees a binary: the core does that afterwards.
 */
struct kerncov_format {
	unsigned int slot;
	int (*init)(void);
	void (*exit)(void);
	void (*load)(struct kerncov_binary *binary);
	void (*live)(struct kerncov_binary *binary);
	void (*unload)(struct kerncov_binary *binary);
	void (*reset)(struct kerncov_binary *binary);
	void (*archive)(struct kerncov_archive *ar);
	void (*settle)(bool take);
	int (*prepare)(bool end);
	void (*edge)(bool end);
	void (*stats)(struct seq_file *seq);
	bool (*recall)(struct kerncov_archive *ar, const struct region_block *const *blocks,
		       size_t count);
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
	KERNCOV_BAD_FLAGS,
	KERNCOV_NR_LOSSES
};

/* ../formats.c */
extern const struct kerncov_format *const kerncov_formats[];	/* ends in NULL */

#define for_each_format(format) \
	for (const struct kerncov_format *const *__f = kerncov_formats; ((format) = *__f); __f++)

/* main.c */
extern bool kerncov_persist;	/* constant after start-up */
extern bool kerncov_running;	/* start-up succeeded; kerncov_lock */

/* binary.c */
extern struct list_head kerncov_binaries;	/* most recently loaded first; kerncov_lock */

void kerncov_find_build_id(const void *start, size_t size, char *id);
struct kerncov_binary *kerncov_binary_load(const char *name, const char *id, struct module *mod,
					   const struct kerncov_desc *desc);
void kerncov_binary_construct(struct kerncov_binary *binary, kerncov_ctor_t ctor);
struct kerncov_binary *kerncov_binary_constructing(void);
void kerncov_binary_unload(struct kerncov_binary *binary);
struct kerncov_binary *kerncov_binary_at(unsigned long addr);
bool kerncov_binary_has_data(const struct kerncov_binary *binary);
void kerncov_binary_tidy(struct kerncov_binary *binary);
void kerncov_binary_discard(struct kerncov_binary *binary);
void kerncov_reset(const struct kerncov_format *format, const char *name);

/* capture.c */
extern struct kerncov_facts kerncov_facts;	/* kerncov_lock */

void kerncov_facts_init(void);
void kerncov_manifest_add(struct kerncov_archive *ar, const char *key, const char *id,
			  const char *prefix, const char *text);
void kerncov_manifest_number(struct kerncov_archive *ar, const char *key, const char *id,
			     u64 number);
void kerncov_capture_start(struct kerncov_archive *ar, const struct kerncov_facts *facts, bool dry);
int kerncov_capture_finish(struct kerncov_archive *ar, bool partial, bool recovered);
int kerncov_capture(struct kerncov_archive *ar, bool dry);

/* file.c */
ssize_t kerncov_read_copy(struct kiocb *iocb, struct iov_iter *to);
loff_t kerncov_seek_copy(struct file *file, loff_t offset, int whence);
ssize_t kerncov_read_nothing(struct kiocb *iocb, struct iov_iter *to);
ssize_t kerncov_ignore_input(struct iov_iter *from);

/* module.c */
#ifdef CONFIG_MODULES
void kerncov_modules_init(void);
void kerncov_modules_exit(void);
struct kerncov_binary *kerncov_module_at(unsigned long addr);
const Elf_Sym *kerncov_module_symbol(const struct module *mod, const char *name,
				     const Elf_Sym *after);
#else
static inline void kerncov_modules_init(void) { }

static inline struct kerncov_binary *kerncov_module_at(unsigned long addr)
{
	return NULL;
}
#endif

/* settle.c */
int kerncov_settle_init(struct dentry *dir);

/* snapshot.c */
int kerncov_snapshot_init(struct dentry *dir);
void kerncov_snapshot_exit(void);
void kerncov_snapshot_resize(void);
void kerncov_new_generation(void);
void kerncov_note_erasure(void);
void kerncov_manifest_history(struct kerncov_archive *ar);

/* stats.c */
extern atomic_long_t kerncov_symbol_searches;

int kerncov_stats_init(struct dentry *dir);
void kerncov_drop(struct kerncov_binary *binary, const char *what, enum kerncov_loss why);

/* tar.c */
void *kerncov_tar_file(struct kerncov_buf *tar, const char *prefix, const char *name, size_t size);
void kerncov_tar_link(struct kerncov_buf *tar, const char *prefix, const char *name,
		      const char *target);
void kerncov_tar_end(struct kerncov_buf *tar);

#endif /* _KERNCOV_CORE_H */
