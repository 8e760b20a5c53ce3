// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that measured modules have allocated, and that nobody has freed.
 *
 * Anyone may free a block, so the allocators' tracepoints say when that happens. They miss
 * a free in bulk, as after kfree_rcu(), and vfree() has none. Such a block is found to be
 * free when it is counted, or when the allocator gives it out again.
 */
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/poison.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "faults.h"

#define MOST_BLOCKS	200000

struct block {
	struct hlist_node node;
	unsigned long address;
	struct note *note;
	enum { IN_SLAB, IN_VMALLOC, ELSEWHERE } place;
	struct page *page;	/* the first, if IN_VMALLOC */
};

/* All of these: kerncov_faults_lock. Anyone may look whether a list of @blocks is empty. */
static DEFINE_HASHTABLE(blocks, 12);
static HLIST_HEAD(spare);
static struct block *pool;
static size_t nr_used;		/* of the pool, spare ones too */
static bool blind;		/* some blocks or some frees are unknown */

static void drop(struct block *block)
{
	lockdep_assert_held(&kerncov_faults_lock);

	hash_del(&block->node);
	hlist_add_head(&block->node, &spare);
}

static void forget(unsigned long address)
{
	struct hlist_head *list = &blocks[hash_min(address, HASH_BITS(blocks))];
	unsigned long flags;
	struct block *block;

	if (hlist_empty(list) || in_nmi())
		return;
	raw_spin_lock_irqsave(&kerncov_faults_lock, flags);
	hlist_for_each_entry(block, list, node) {
		if (block->address == address) {
			drop(block);
			break;
		}
	}
	raw_spin_unlock_irqrestore(&kerncov_faults_lock, flags);
}

static bool is_in_slab(const void *address)
{
	return virt_addr_valid(address) && PageSlab(virt_to_head_page(address));
}

static void remember(struct block new)
{
	struct block *block = NULL;
	unsigned long flags;

	forget(new.address);
	raw_spin_lock_irqsave(&kerncov_faults_lock, flags);
	if (spare.first) {
		block = hlist_entry(spare.first, struct block, node);
		hlist_del(&block->node);
	} else if (nr_used < MOST_BLOCKS) {
		block = &pool[nr_used++];
	}
	if (block) {
		*block = new;
		hash_add(blocks, &block->node, new.address);
	}
	blind |= !block;
	raw_spin_unlock_irqrestore(&kerncov_faults_lock, flags);
}

/* The call that @sw belongs to has returned @result. */
void kerncov_fault_allocated(const struct kerncov_switch *sw, unsigned long result)
{
	struct block block = { .address = result, .place = ELSEWHERE };
	struct chain chain;

	if (ZERO_OR_NULL_PTR(result) || IS_ERR_VALUE(result) || in_nmi())
		return;
	kerncov_chain_at(&chain, _RET_IP_);
	if (!chain.len)
		kerncov_chain_find(&chain);
	if (!chain.len || !chain.in_module)
		return;

	if (sw->flags & KERNCOV_GIVES_PAGE) {
		block.address = (unsigned long)page_address((struct page *)result);
	} else if (sw->flags & KERNCOV_GIVES_ADDRESS && is_vmalloc_addr((void *)result)) {
		block.place = IN_VMALLOC;
		block.page = vmalloc_to_page((void *)result);
	} else if (sw->flags & KERNCOV_GIVES_ADDRESS && is_in_slab((void *)result)) {
		block.place = IN_SLAB;
	}
	chain.len = 1;
	/* An order takes the notes back only after a grace period. */
	rcu_read_lock();
	if (READ_ONCE(kerncov_faults_on))
		block.note = kerncov_note(NOTE_ALLOCATION, kerncov_chain_hash(&chain), &chain);
	if (block.note)
		remember(block);
	rcu_read_unlock();
}
EXPORT_SYMBOL(kerncov_fault_allocated);

/* The arguments of kvfree_call_rcu(). Before Linux 6.3, the second may be @head's offset. */
void kerncov_fault_frees_later(unsigned long head, unsigned long object)
{
	forget(object < PAGE_SIZE ? head - object : object);
}
EXPORT_SYMBOL(kerncov_fault_frees_later);

static void on_kmalloc(void *data, unsigned long site, const void *address, size_t asked,
		       size_t given, gfp_t gfp, int node)
{
	forget((unsigned long)address);
}

static void on_cache_alloc(void *data, unsigned long site, const void *address,
			   struct kmem_cache *cache, gfp_t gfp, int node)
{
	forget((unsigned long)address);
}

static void on_kfree(void *data, unsigned long site, const void *address)
{
	forget((unsigned long)address);
}

static void on_cache_free(void *data, unsigned long site, const void *address,
			  const struct kmem_cache *cache)
{
	forget((unsigned long)address);
}

static void on_page_free(void *data, struct page *page, unsigned int order)
{
	forget((unsigned long)page_address(page));
}

static void on_percpu_free(void *data, void *base, int offset, void __percpu *address)
{
	forget((__force unsigned long)address);
}

/* @registered: kerncov_lock. */
static struct probe {
	const char *name;
	void *function;
	struct tracepoint *registered;
} probes[] = {
	{ "kmalloc", on_kmalloc }, { "kmem_cache_alloc", on_cache_alloc },
	{ "kfree", on_kfree }, { "kmem_cache_free", on_cache_free },
	{ "mm_page_free", on_page_free }, { "percpu_free_percpu", on_percpu_free },
};

/* Not all of them are exported. They stay on, since each change patches the kernel's code. */
static void __maybe_unused attach_probe(struct tracepoint *point, void *unused)
{
	for (struct probe *probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		if (!probe->registered && !strcmp(probe->name, point->name) &&
		    !tracepoint_probe_register(point, probe->function, NULL))
			probe->registered = point;
	}
}

/* Forget all blocks, and watch from here on. */
int kerncov_memory_start(void)
{
	struct block *memory = pool ?: vmalloc(MOST_BLOCKS * sizeof(*pool));

	lockdep_assert_held(&kerncov_lock);

	if (!memory)
		return -ENOMEM;
#ifdef CONFIG_TRACEPOINTS
	if (!pool)
		for_each_kernel_tracepoint(attach_probe, NULL);
#endif
	raw_spin_lock_irq(&kerncov_faults_lock);
	hash_init(blocks);
	INIT_HLIST_HEAD(&spare);
	pool = memory;
	nr_used = 0;
	blind = false;
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		blind |= !probes[i].registered;
	raw_spin_unlock_irq(&kerncov_faults_lock);
	return 0;
}

void kerncov_memory_exit(void)
{
#ifdef CONFIG_TRACEPOINTS
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		if (probes[i].registered)
			tracepoint_probe_unregister(probes[i].registered, probes[i].function, NULL);
	}
	if (pool)
		tracepoint_synchronize_unregister();
#endif
	vfree(pool);
}

/* With slub_debug=Z, the red zone before an object says whether it is in use. */
static bool is_free(const struct block *block)
{
	const unsigned long *start = (const void *)block->address;

	if (block->place == IN_VMALLOC)
		return vmalloc_to_page(start) != block->page;
	if (block->place != IN_SLAB)
		return false;
	return !is_in_slab(start) ||
	       (offset_in_page(start) &&
		READ_ONCE_NOCHECK(start[-1]) == REPEAT_BYTE(SLUB_RED_INACTIVE));
}

/* Give each allocation's note the number of its blocks that are left. */
void kerncov_memory_count(struct seq_file *seq)
{
	struct hlist_node *next;
	struct block *block;
	unsigned int list;
	bool was_blind;

	lockdep_assert_held(&kerncov_lock);

	raw_spin_lock_irq(&kerncov_faults_lock);
	was_blind = blind;
	hash_for_each_safe(blocks, list, next, block, node) {
		if (is_free(block))
			drop(block);
		else
			block->note->left += !blind;
	}
	raw_spin_unlock_irq(&kerncov_faults_lock);
	if (was_blind)
		seq_puts(seq, "blind 1\n");
}
