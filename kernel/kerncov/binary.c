// SPDX-License-Identifier: GPL-2.0
/* The builds that the runtime knows, loaded or not. */
#include <linux/elf.h>
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "faults/faults.h"

#define NOTE_BUILD_ID	3
#define NOTE_OWNER	((__force u32)cpu_to_le32('G' | 'N' << 8 | 'U' << 16))

LIST_HEAD(kerncov_binaries);

/* Written under kerncov_lock. Any task may compare the first with itself. */
static struct task_struct *constructing_task;
static struct kerncov_binary *constructing;

/**
 * kerncov_find_build_id() - search memory for GNU build ID notes
 * @start: word-aligned, and may hold other data around the note
 * @size: in bytes
 * @id: receives the ID in hex, or "" if there is no note
 *
 * A module that embeds an ELF image has several notes and no sign of which is
 * its own. A mix of them still tells one build from the next.
 *
 * The search crosses the red zones between a module's constants.
 */
__no_sanitize_address void kerncov_find_build_id(const void *start, size_t size, char *id)
{
	const size_t header = sizeof(struct elf32_note) + sizeof(u32);
	u8 bytes[KERNCOV_ID_MAX] = {};
	u32 len = 0;

	for (size_t at = 0; at + header < size; at += sizeof(u32)) {
		const struct elf32_note *note = start + at;
		const u32 *owner = start + at + sizeof(*note);
		const u8 *desc = start + at + header;

		if (*owner != NOTE_OWNER || note->n_namesz != sizeof(*owner) ||
		    note->n_type != NOTE_BUILD_ID || note->n_descsz > sizeof(bytes) ||
		    note->n_descsz > size - at - header)
			continue;
		for (u32 i = 0; i < note->n_descsz; i++)
			bytes[i] = (i < len ? bytes[i] * 3 : 0) + desc[i];
		len = max(len, note->n_descsz);
	}
	sprintf(id, "%*phN", (int)len, bytes);
}

/* Run one of a binary's constructors. The lock stays held, so no capture has half a module. */
void kerncov_binary_construct(struct kerncov_binary *binary, kerncov_ctor_t ctor)
{
	lockdep_assert_held(&kerncov_lock);

	constructing = binary;
	WRITE_ONCE(constructing_task, current);
	ctor();
	WRITE_ONCE(constructing_task, NULL);
}

/* The binary whose constructor this task is running, under kerncov_lock, or NULL. */
struct kerncov_binary *kerncov_binary_constructing(void)
{
	return READ_ONCE(constructing_task) == current ? constructing : NULL;
}

static struct kerncov_binary *find_or_create(const char *name, const char *id)
{
	struct kerncov_binary *binary;

	list_for_each_entry(binary, &kerncov_binaries, list) {
		if (!binary->loaded && !strcmp(binary->id, id) && !strcmp(binary->name, name))
			return binary;
	}

	/* With nowhere to record a loss, later captures would pass for whole. */
	binary = kzalloc(sizeof(*binary), GFP_KERNEL | __GFP_NOFAIL);
	INIT_LIST_HEAD(&binary->list);
	for (size_t i = 0; i < ARRAY_SIZE(binary->data); i++)
		INIT_LIST_HEAD(&binary->data[i]);
	strscpy(binary->name, name, sizeof(binary->name));
	strscpy(binary->id, id, sizeof(binary->id));
	return binary;
}

/**
 * kerncov_binary_load() - have each format take up a build that is in memory
 * @name: the module's, or "vmlinux"
 * @id: its build ID in hex, or ""
 * @mod: the module, or NULL
 * @desc: its descriptor, which is copied, or NULL
 *
 * Return: the build's record, which is that of an earlier load if there was one.
 */
struct kerncov_binary *kerncov_binary_load(const char *name, const char *id, struct module *mod,
					   const struct kerncov_desc *desc)
{
	const struct kerncov_format *format;
	struct kerncov_binary *binary;

	lockdep_assert_held(&kerncov_lock);

	binary = find_or_create(name, id);
	binary->desc = desc ? *desc : (struct kerncov_desc){};
	binary->continuous = binary->desc.counter_bias;
	for_each_piece(piece, kerncov_pieces_of(&binary->desc))
		binary->continuous |= piece->kind == KERNCOV_CONTINUOUS_BASE;
	binary->mod = mod;
	binary->loaded = true;
	binary->started = false;
	list_move(&binary->list, &kerncov_binaries);
	kerncov_calls_load(binary);
	for_each_format(format)
		format->load(binary);
	/* Whatever they call: a kernel may have a runtime of its own for them. */
	for (const kerncov_ctor_t *ctor = binary->desc.ctors; ctor < binary->desc.ctors_end; ctor++)
		kerncov_binary_construct(binary, *ctor);
	kerncov_snapshot_resize();
	return binary;
}

static void forget_loss(struct kerncov_binary *binary)
{
	binary->lost = 0;
	binary->lost_claimed = 0;
}

/* Save what must outlive the binary's memory. This cannot fail. */
void kerncov_binary_unload(struct kerncov_binary *binary)
{
	const struct kerncov_format *format;

	lockdep_assert_held(&kerncov_lock);

	for_each_format(format)
		format->unload(binary);
	kerncov_calls_unload(binary);
	kerncov_copies_free(kerncov_pieces_of(&binary->desc));
	binary->mod = NULL;
	binary->loaded = false;
	if (!kerncov_persist)
		forget_loss(binary);
	kerncov_binary_tidy(binary);
	if (kerncov_persist)
		kerncov_snapshot_resize();
	else
		kerncov_note_erasure();
}

/* Return the binary whose code is at @addr, which the caller keeps loaded, or NULL. */
struct kerncov_binary *kerncov_binary_at(unsigned long addr)
{
	lockdep_assert_held(&kerncov_lock);

#ifndef MODULE
	/* vmlinux is loaded first, and only once. */
	if (core_kernel_text(addr))
		return list_last_entry(&kerncov_binaries, struct kerncov_binary, list);
#endif
	return kerncov_module_at(addr);
}

bool kerncov_binary_has_data(const struct kerncov_binary *binary)
{
	lockdep_assert_held(&kerncov_lock);

	for (size_t i = 0; i < ARRAY_SIZE(binary->data); i++) {
		if (!list_empty(&binary->data[i]))
			return true;
	}
	return false;
}

/* Free @binary if nothing keeps it alive any more. */
void kerncov_binary_tidy(struct kerncov_binary *binary)
{
	lockdep_assert_held(&kerncov_lock);

	if (binary->loaded || binary->lost || kerncov_binary_has_data(binary))
		return;
	list_del(&binary->list);
	kfree(binary);
}

/* Zero all that a loaded binary has counted. Free one that is not loaded, with its losses. */
void kerncov_binary_discard(struct kerncov_binary *binary)
{
	const struct kerncov_format *format;

	lockdep_assert_held(&kerncov_lock);

	for_each_format(format)
		format->reset(binary);
	if (!binary->loaded)
		forget_loss(binary);
	kerncov_binary_tidy(binary);
}

/**
 * kerncov_reset() - discard the counts of the binaries that have data of one format
 * @format: that format
 * @name: only the builds of this binary; NULL for all
 *
 * A binary's other formats go too: a report takes them for views of the same run.
 */
void kerncov_reset(const struct kerncov_format *format, const char *name)
{
	struct kerncov_binary *binary, *next;
	bool any_stay = false, any_go = false;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry_safe(binary, next, &kerncov_binaries, list) {
		const bool has_data = kerncov_binary_has_data(binary);

		if ((name && strcmp(name, binary->name)) ||
		    (has_data && list_empty(&binary->data[format->slot]))) {
			any_stay |= has_data;
			continue;
		}
		any_go |= has_data;
		kerncov_binary_discard(binary);
	}
	/* If any counts stay, later captures still overlap with earlier ones. */
	if (!any_stay)
		kerncov_new_generation();
	else if (any_go)
		kerncov_note_erasure();
	else
		kerncov_snapshot_resize();
}
