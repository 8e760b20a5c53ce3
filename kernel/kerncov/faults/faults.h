/* SPDX-License-Identifier: GPL-2.0 */
/* Making calls fail. Documentation/debugfs.rst describes the file that steers this. */
#ifndef _KERNCOV_FAULTS_H
#define _KERNCOV_FAULTS_H

#include <linux/kerncov_faults.h>
#include <linux/spinlock.h>

#include "../core.h"

#ifdef CONFIG_KERNCOV_FAULTS
/* main.c */
int kerncov_faults_init(struct dentry *dir);
void kerncov_faults_exit(void);

/* calls.c */
void kerncov_calls_load(const struct kerncov_binary *binary);
void kerncov_calls_unload(const struct kerncov_binary *binary);
#else
static inline int kerncov_faults_init(struct dentry *dir) { return 0; }
static inline void kerncov_faults_exit(void) { }
static inline void kerncov_calls_load(const struct kerncov_binary *binary) { }
static inline void kerncov_calls_unload(const struct kerncov_binary *binary) { }
#endif

/*
 * The rest is for this folder. kerncov_faults_lock nests inside any lock of measured code,
 * and inside the allocators'. So nothing is allocated, freed or printed under it.
 */
extern raw_spinlock_t kerncov_faults_lock;

#define CHAIN_FRAMES	16

/* From the innermost. The frames are valid while the code that found them runs. */
struct chain {
	const struct kerncov_frame *frames[CHAIN_FRAMES];
	unsigned int len;
	bool in_module;		/* the first is */
};

enum note_kind { NOTE_CHAIN, NOTE_ALLOCATION, NOTE_UNLISTED };

/* Something to tell the tool, which outlives the module that it is about. */
struct note {
	struct hlist_node node;
	u64 key;
	enum note_kind kind;
	unsigned int left;	/* blocks of an allocation, as last counted; kerncov_lock */
	char text[];		/* lines of the file */
};

/* calls.c */
void kerncov_chain_find(struct chain *chain);
void kerncov_chain_at(struct chain *chain, unsigned long address);
u32 kerncov_chain_hash(const struct chain *chain);
bool kerncov_calls_loading(void);
void kerncov_calls_note_unlisted(void);
void kerncov_calls_show(struct seq_file *seq);

/* notes.c */
int kerncov_notes_start(void);
void kerncov_notes_exit(void);
struct note *kerncov_note(enum note_kind kind, u64 key, const struct chain *chain);
void kerncov_notes_show(struct seq_file *seq);

/* memory.c */
int kerncov_memory_start(void);
void kerncov_memory_exit(void);
void kerncov_memory_count(struct seq_file *seq);

#endif /* _KERNCOV_FAULTS_H */
