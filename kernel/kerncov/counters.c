// SPDX-License-Identifier: GPL-2.0
/*
 * The CPUs' copies of the counters.
 *
 * A CPU adds to its copy with no lock, so nothing else may write there while the
 * code can run. Copies only grow, and counts are taken away elsewhere.
 */
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/seq_file.h>

#include "core.h"

/* All copies together get at most this share of RAM. */
#define RAM_SHARE	4

static atomic_long_t copy_bytes;

/* Where a module counts when it has no copies. Set once, under kerncov_lock. */
static u64 __percpu *spill;

static unsigned int nr_copies(void)
{
	return nr_cpu_ids > 1 ? num_possible_cpus() : 0;
}

static size_t bytes_of(const struct kerncov_piece *piece)
{
	return sizeof(u64) * piece->count * nr_copies();
}

/* A lack of memory must not end in the OOM killer. */
static u64 __percpu *alloc_counters(unsigned int count)
{
	return __alloc_percpu_gfp(sizeof(u64) * count, sizeof(u64),
				  GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
}

static void free_copies(struct kerncov_piece *piece)
{
	if (piece->copies)
		atomic_long_sub(bytes_of(piece), &copy_bytes);
	free_percpu((u64 __percpu __force *)piece->copies);
	piece->copies = 0;
}

/* No code counts in the copies any more. */
void kerncov_copies_free(struct kerncov_pieces pieces)
{
	for_each_piece(piece, pieces)
		free_copies(piece);
}

/*
 * Give copies to all @pieces of one @kind, or to none. @name is their binary's. The
 * caller sets the bases of those whose code may already be running.
 */
int kerncov_copies_alloc(struct kerncov_pieces pieces, unsigned int kind, const char *name)
{
	size_t bytes = 0;

	for_each_piece(piece, pieces)
		bytes += piece->kind == kind ? bytes_of(piece) : 0;
	if (bytes + atomic_long_read(&copy_bytes) > totalram_pages() * PAGE_SIZE / RAM_SHARE)
		goto fail;

	for_each_piece(piece, pieces) {
		if (piece->kind != kind)
			continue;
		piece->copies = bytes ? (unsigned long __force)alloc_counters(piece->count) : 0;
		if (bytes && !piece->copies)
			goto fail;
		atomic_long_add(bytes_of(piece), &copy_bytes);
		if (kind == KERNCOV_PER_CPU)
			piece->base = kerncov_per_cpu_base(piece);
	}
	return 0;
fail:
	for_each_piece(piece, pieces) {
		if (piece->kind == kind)
			free_copies(piece);
	}
	pr_err("%s: no room for %zu KiB of counters, a copy for each of %u possible CPUs; for one shared copy, use 'kerncov build --atomic' or turn off CONFIG_KERNCOV_PER_CPU\n",
	       name, bytes >> 10, nr_copies());
	return -ENOMEM;
}

/* Have a module count in copies, or nowhere if the runtime has failed. No code of it has run. */
int kerncov_copies_start(struct kerncov_pieces pieces, const char *name)
{
	lockdep_assert_held(&kerncov_lock);

	if (pieces.first == pieces.end)
		return 0;
	spill = spill ?: alloc_counters(KERNCOV_PIECE_COUNTERS);
	if (!spill)
		return -ENOMEM;
	if (kerncov_running)
		return kerncov_copies_alloc(pieces, KERNCOV_PER_CPU, name);
	for_each_piece(piece, pieces) {
		if (piece->kind == KERNCOV_PER_CPU)
			piece->base = (unsigned long __force)spill;
	}
	return 0;
}

/*
 * Have a module that is going count in no memory that the runtime will free. After
 * the last notifier, the kernel can still call the operations of its parameters.
 */
void kerncov_copies_stop(struct kerncov_pieces pieces, struct module *mod)
{
	if (pieces.first == pieces.end)
		return;
	kernel_param_lock(mod);
	for_each_piece(piece, pieces) {
		if (piece->copies)
			WRITE_ONCE(piece->base, (unsigned long __force)spill);
		else if (piece->kind == KERNCOV_CONTINUOUS_BASE)
			WRITE_ONCE(piece->base, 0);
	}
	kernel_param_unlock(mod);
	/* The loader waits likewise for a callback's last instructions. */
	synchronize_rcu();
}

/* Add all copies of a unit's @pieces to @sum. This calls no measured code. */
void kerncov_copies_add(struct kerncov_pieces pieces, u64 *sum)
{
	for_each_piece(piece, pieces) {
		for_each_copy(cpu, piece) {
			const u64 *copy = kerncov_copy(piece, cpu);

#pragma GCC unroll 8
			for (size_t i = 0, count = piece->count; i < count; i++)
				sum[i] += READ_ONCE(copy[i]);
		}
		sum += piece->count;
	}
}

/* Likewise after kerncov_copies_stop(), but at no instant is a count in both places. */
void kerncov_copies_move(struct kerncov_pieces pieces, u64 *sum)
{
	for_each_piece(piece, pieces) {
		for_each_copy(cpu, piece) {
			u64 *copy = kerncov_copy(piece, cpu);

			for (unsigned int i = 0; i < piece->count; i++) {
				if (copy[i])
					WRITE_ONCE(sum[i], sum[i] + xchg(&copy[i], 0));
			}
		}
		sum += piece->count;
	}
}

/* Take from the shared counters what their copies have now. */
void kerncov_copies_cancel(struct kerncov_pieces pieces)
{
	for_each_piece(piece, pieces) {
		for_each_copy(cpu, piece) {
			const u64 *copy = kerncov_copy(piece, cpu);

			for (unsigned int i = 0; i < piece->count; i++) {
				const u64 count = READ_ONCE(copy[i]);

				if (count)
					atomic64_sub(count, (atomic64_t *)&piece->shared[i]);
			}
		}
	}
}

void kerncov_copies_stats(struct seq_file *seq)
{
	seq_printf(seq, "cpu_copies %u\n", nr_copies());
	seq_printf(seq, "copy_bytes %ld\n", atomic_long_read(&copy_bytes));
}

void kerncov_copies_exit(void)
{
	free_percpu(spill);
}
