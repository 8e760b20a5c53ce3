// SPDX-License-Identifier: GPL-2.0
/* From the return addresses on a stack to the calls that the user wrote. */
#include <linux/jhash.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/stacktrace.h>

#include "faults.h"

#define STACK_DEPTH	64

struct call {
	unsigned long start;
	unsigned long end;
	const struct kerncov_frame *frame;
};

/* Those of one binary, by their ends. */
struct table {
	struct list_head list;
	const struct kerncov_binary *binary;
	size_t len;
	struct call calls[];
};

/* Written under both kerncov_lock and kerncov_faults_lock, and read under either. */
static LIST_HEAD(tables);

static unsigned long target_of(const int *offset)
{
	return (unsigned long)offset + *offset - KERNCOV_CALL_BIAS;
}

static int compare_calls(const void *a, const void *b)
{
	const struct call *x = a, *y = b;

	return (x->end > y->end) - (x->end < y->end);
}

/* The first call at or after @address in its function, or NULL. */
static const struct call *call_from(const struct table *table, unsigned long address)
{
	size_t low = 0, high = table->len;

#ifdef CONFIG_MODULES
	/* Another module may have taken the place of this one's init code. */
	if (table->binary->mod && !within_module(address, table->binary->mod))
		return NULL;
#endif
	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (table->calls[middle].end < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < table->len && table->calls[low].start <= address ? &table->calls[low] : NULL;
}

static bool is_measured(unsigned long function)
{
	const struct table *table;

	list_for_each_entry(table, &tables, list) {
#ifdef CONFIG_MODULES
		if (table->binary->mod && within_module(function, table->binary->mod))
			return true;
#endif
		if (call_from(table, function))
			return true;
	}
	return false;
}

static void note_unlisted(const struct table *table)
{
	lockdep_assert_held(&kerncov_lock);

	for (size_t i = 0; i < table->len; i++) {
		const struct kerncov_frame *frame = table->calls[i].frame;

		if (frame->unlisted && !is_measured((unsigned long)frame->address))
			kerncov_note(NOTE_UNLISTED, (unsigned long)frame->address,
				     &(struct chain){ { frame }, 1 });
	}
}

void kerncov_calls_note_unlisted(void)
{
	const struct table *table;

	list_for_each_entry(table, &tables, list)
		note_unlisted(table);
}

void kerncov_calls_load(const struct kerncov_binary *binary)
{
	const struct kerncov_call *calls = binary->desc.calls;
	const size_t len = binary->desc.calls_end - calls;
	struct table *table;

	lockdep_assert_held(&kerncov_lock);

	if (!len)
		return;
	table = kvmalloc(struct_size(table, calls, len), GFP_KERNEL);
	if (!table) {
		pr_err("%s: no memory for its calls, so none of them will fail\n", binary->name);
		return;
	}
	table->binary = binary;
	table->len = len;
	for (size_t i = 0; i < len; i++) {
		table->calls[i] = (struct call){
			target_of(&calls[i].start), target_of(&calls[i].end),
			(const void *)target_of(&calls[i].frame),
		};
	}
	sort(table->calls, len, sizeof(*table->calls), compare_calls, NULL);

	raw_spin_lock_irq(&kerncov_faults_lock);
	list_add(&table->list, &tables);
	raw_spin_unlock_irq(&kerncov_faults_lock);
	if (READ_ONCE(kerncov_faults_on))
		note_unlisted(table);
}

void kerncov_calls_unload(const struct kerncov_binary *binary)
{
	struct table *table;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry(table, &tables, list) {
		if (table->binary != binary)
			continue;
		raw_spin_lock_irq(&kerncov_faults_lock);
		list_del(&table->list);
		raw_spin_unlock_irq(&kerncov_faults_lock);
		kvfree(table);
		return;
	}
}

/* A call that is in the chain already stays out, or each depth of a recursion would be new. */
static void add_frame(struct chain *chain, const struct kerncov_frame *frame)
{
	for (unsigned int i = 0; i < chain->len; i++) {
		const struct kerncov_frame *other = chain->frames[i];

		if (other->function == frame->function && other->line == frame->line &&
		    other->column == frame->column)
			return;
	}
	if (chain->len < CHAIN_FRAMES)
		chain->frames[chain->len++] = frame;
}

static void add_addresses(struct chain *chain, const unsigned long *addresses, unsigned int count)
{
	const struct table *table;
	unsigned long flags;

	chain->len = 0;
	raw_spin_lock_irqsave(&kerncov_faults_lock, flags);
	for (unsigned int i = 0; i < count; i++) {
		list_for_each_entry(table, &tables, list) {
			const struct call *call = call_from(table, addresses[i]);

			if (!call)
				continue;
			if (!chain->len)
				chain->in_module = table->binary->mod;
			for (const struct kerncov_frame *at = call->frame; at; at = at->caller)
				add_frame(chain, at);
		}
	}
	raw_spin_unlock_irqrestore(&kerncov_faults_lock, flags);
}

/* Only the calls that one return address stands for. */
void kerncov_chain_at(struct chain *chain, unsigned long address)
{
	add_addresses(chain, &address, 1);
}

/* The present chain. That of an interrupt does not go on into what it has interrupted. */
void kerncov_chain_find(struct chain *chain)
{
	unsigned long addresses[STACK_DEPTH];
	const unsigned int count = stack_trace_save(addresses, STACK_DEPTH, 0);

	add_addresses(chain, addresses, filter_irq_stacks(addresses, count));
}

/* It is the same in every boot, and wherever the source is built. */
u32 kerncov_chain_hash(const struct chain *chain)
{
	u32 hash = 0;

	for (unsigned int i = 0; i < chain->len; i++) {
		const struct kerncov_frame *frame = chain->frames[i];
		const char *file = kbasename(frame->function->file), *name = frame->function->name;

		hash = jhash(file, strlen(file), jhash(name, strlen(name), hash));
		hash = jhash_2words(frame->line, frame->column, hash);
	}
	return hash;
}

/* Whether a module with switches is on its way in or out. */
bool kerncov_calls_loading(void)
{
	lockdep_assert_held(&kerncov_faults_lock);

#ifdef CONFIG_MODULES
	for (struct list_head *at = tables.next; at != &tables; at = at->next) {
		const struct module *mod = list_entry(at, struct table, list)->binary->mod;

		if (mod && READ_ONCE(mod->state) != MODULE_STATE_LIVE)
			return true;
	}
#endif
	return false;
}

void kerncov_calls_show(struct seq_file *seq)
{
	const struct table *table;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry(table, &tables, list)
		seq_printf(seq, "loaded %s\n", table->binary->name);
}
