// SPDX-License-Identifier: GPL-2.0
/* What has been seen since the last order. Notes come from any context, so their room is ready. */
#include <linux/hashtable.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "faults.h"

#define ROOM	SZ_16M

/* All of these: kerncov_faults_lock. Only a holder of kerncov_lock takes a note back. */
static DEFINE_HASHTABLE(by_key, 10);
static char *room;
static size_t used;
static bool full;

/* Forget all notes. Nothing points to one any more. */
int kerncov_notes_start(void)
{
	char *memory = room ?: vmalloc(ROOM);

	lockdep_assert_held(&kerncov_lock);

	raw_spin_lock_irq(&kerncov_faults_lock);
	hash_init(by_key);
	room = memory;
	used = 0;
	full = false;
	raw_spin_unlock_irq(&kerncov_faults_lock);
	return memory ? 0 : -ENOMEM;
}

void kerncov_notes_exit(void)
{
	vfree(room);
}

static size_t size_of(const struct note *note)
{
	return ALIGN(sizeof(*note) + strlen(note->text) + 1, __alignof__(*note));
}

static struct note *add_note(enum note_kind kind, u64 key, const struct chain *chain)
{
	struct note *note = (void *)room + used;
	char *at = note->text, *end = room + ROOM - sizeof(*note);

	lockdep_assert_held(&kerncov_faults_lock);

	for (unsigned int i = 0; at < end && i < chain->len; i++) {
		const struct kerncov_frame *frame = chain->frames[i];
		const struct kerncov_function *fn = frame->function;

		at += snprintf(at, end - at, "frame %u %u %u %s %s %s\n", frame->line,
			       fn->first_line, fn->last_line, fn->name,
			       kind == NOTE_UNLISTED ? frame->unlisted : frame->callee, fn->file);
	}
	if (at >= end) {
		full = true;
		return NULL;
	}
	note->key = key;
	note->kind = kind;
	note->left = 0;
	hash_add(by_key, &note->node, key);
	used += size_of(note);
	return note;
}

/* Find or add a note about @chain, which is not empty. Return NULL if there is no room. */
struct note *kerncov_note(enum note_kind kind, u64 key, const struct chain *chain)
{
	unsigned long flags;
	struct note *note;

	raw_spin_lock_irqsave(&kerncov_faults_lock, flags);
	hash_for_each_possible(by_key, note, node, key) {
		if (note->key == key && note->kind == kind)
			break;
	}
	note = note ?: add_note(kind, key, chain);
	raw_spin_unlock_irqrestore(&kerncov_faults_lock, flags);
	return note;
}

/* In the order in which they came. */
void kerncov_notes_show(struct seq_file *seq)
{
	struct note *note;
	bool was_full;
	size_t end;

	lockdep_assert_held(&kerncov_lock);

	raw_spin_lock_irq(&kerncov_faults_lock);
	end = used;
	was_full = full;
	raw_spin_unlock_irq(&kerncov_faults_lock);

	if (was_full)
		seq_puts(seq, "full 1\n");
	for (size_t at = 0; at < end; at += size_of(note)) {
		note = (void *)room + at;
		if (note->kind == NOTE_CHAIN)
			seq_printf(seq, "chain %016llx\n%s", note->key, note->text);
		else if (note->kind == NOTE_UNLISTED)
			seq_printf(seq, "unlisted 1\n%s", note->text);
		else if (note->left)
			seq_printf(seq, "left %u\n%s", note->left, note->text);
		note->left = 0;
	}
}
