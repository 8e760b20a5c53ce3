// SPDX-License-Identifier: GPL-2.0
/* The builds that the runtime knows, loaded or not. */
#include <linux/elf.h>
#include <linux/kernel.h>
#include <linux/slab.h>

#include "core.h"

#define NOTE_BUILD_ID	3
#define NOTE_OWNER	((__force u32)cpu_to_le32('G' | 'N' << 8 | 'U' << 16))

/* Most recently loaded first. Protected by kerncov_lock. */
LIST_HEAD(kerncov_binaries);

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

/* Return the record of a build that is coming into memory, or NULL without memory. */
struct kerncov_binary *kerncov_binary_load(const char *name, const char *id, struct module *mod)
{
	struct kerncov_binary *binary;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry(binary, &kerncov_binaries, list) {
		if (!binary->loaded && !strcmp(binary->id, id) && !strcmp(binary->name, name)) {
			list_del(&binary->list);
			goto found;
		}
	}

	binary = kzalloc(sizeof(*binary), GFP_KERNEL);
	if (!binary) {
		kerncov_drop(NULL, name, KERNCOV_NO_MEMORY);
		return NULL;
	}
	INIT_LIST_HEAD(&binary->units);
	strscpy(binary->name, name, sizeof(binary->name));
	strscpy(binary->id, id, sizeof(binary->id));
found:
	binary->mod = mod;
	binary->loaded = true;
	list_add(&binary->list, &kerncov_binaries);
	return binary;
}

/* Take up what a binary that has just come into memory says about itself. */
void kerncov_binary_describe(struct kerncov_binary *binary, const struct kerncov_desc *desc)
{
	const struct kerncov_format *format;

	lockdep_assert_held(&kerncov_lock);

	for_each_format(format) {
		if (format->load)
			format->load(binary, desc);
	}
	kerncov_snapshot_resize();
}

static void forget_loss(struct kerncov_binary *binary)
{
	binary->lost = 0;
	binary->lost_claimed = 0;
}

/* Save what must outlive the binary's memory. This allocates nothing and cannot fail. */
void kerncov_binary_unload(struct kerncov_binary *binary)
{
	const struct kerncov_format *format;

	lockdep_assert_held(&kerncov_lock);

	for_each_format(format)
		format->unload(binary);
	binary->mod = NULL;
	binary->loaded = false;
	if (!kerncov_persist)
		forget_loss(binary);
	kerncov_binary_tidy(binary);
	kerncov_snapshot_resize();
}

/* Return the loaded binary whose code is at @addr, or NULL. */
struct kerncov_binary *kerncov_binary_at(unsigned long addr)
{
	struct kerncov_binary *binary;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry(binary, &kerncov_binaries, list) {
		if (binary->mod && within_module(addr, binary->mod))
			return binary;
#ifndef MODULE
		if (kerncov_is_vmlinux(binary) && core_kernel_text(addr))
			return binary;
#endif
	}
	return NULL;
}

/* Free @binary if nothing keeps it alive any more. */
void kerncov_binary_tidy(struct kerncov_binary *binary)
{
	lockdep_assert_held(&kerncov_lock);

	if (binary->loaded || binary->lost || kerncov_has_data(binary))
		return;
	list_del(&binary->list);
	kfree(binary);
}

/* Note that all counts of one format have gone: the raw profiles if @raw, and otherwise gcov's. */
void kerncov_format_reset(bool raw)
{
	struct kerncov_binary *binary, *next;
	bool others = false;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry_safe(binary, next, &kerncov_binaries, list) {
		others |= raw ? !list_empty(&binary->units) : !!binary->profile;
		/* Nothing is missing from a binary of which nothing is left. */
		if (!binary->loaded && !kerncov_has_data(binary))
			forget_loss(binary);
		kerncov_binary_tidy(binary);
	}
	/* With the other format's counts, later captures still overlap with earlier ones. */
	if (others)
		kerncov_snapshot_resize();
	else
		kerncov_counts_reset();
}
