/* SPDX-License-Identifier: GPL-2.0 */
/* The CPUs' copies of the counters. kerncov_counters.h has the contract with measured code. */
#ifndef _KERNCOV_COUNTERS_H
#define _KERNCOV_COUNTERS_H

#include <linux/cpumask.h>
#include <linux/kerncov_counters.h>
#include <linux/percpu.h>

struct seq_file;

/* The pieces of a binary or of a unit. */
struct kerncov_pieces {
	struct kerncov_piece *first, *end;
};

#define for_each_piece(piece, pieces) \
	for (typeof(&(pieces).first[0]) piece = (pieces).first; (piece) < (pieces).end; (piece)++)

/* for_each_possible_cpu() can call measured code, which the edge of a window must not. */
static inline unsigned int kerncov_next_cpu(unsigned int cpu)
{
	while (cpu < nr_cpu_ids && !cpu_possible(cpu))
		cpu++;
	return cpu;
}

#define for_each_copy(cpu, piece) \
	for (unsigned int cpu = 0; (piece)->copies && (cpu) < nr_cpu_ids; \
	     (cpu) = kerncov_next_cpu((cpu) + 1))

static inline u64 *kerncov_copy(const struct kerncov_piece *piece, unsigned int cpu)
{
	return per_cpu_ptr((u64 __percpu __force *)piece->copies, cpu);
}

/* The base that leads each CPU to its copy. A lone CPU has the shared array for that. */
static __always_inline unsigned long kerncov_per_cpu_base(const struct kerncov_piece *piece)
{
	const unsigned long shared = (unsigned long)piece->shared;
	const unsigned long moved = (unsigned long)per_cpu_ptr((u64 __percpu __force *)shared, 0);

	return piece->copies ?: shared - (moved - shared);
}

int kerncov_copies_alloc(struct kerncov_pieces pieces, unsigned int kind, const char *name);
int kerncov_copies_start(struct kerncov_pieces pieces, const char *name);
void kerncov_copies_stop(struct kerncov_pieces pieces, struct module *mod);
void kerncov_copies_free(struct kerncov_pieces pieces);
void kerncov_copies_add(struct kerncov_pieces pieces, u64 *sum);
void kerncov_copies_move(struct kerncov_pieces pieces, u64 *sum);
void kerncov_copies_cancel(struct kerncov_pieces pieces);
void kerncov_copies_stats(struct seq_file *seq);
void kerncov_copies_exit(void);

#endif /* _KERNCOV_COUNTERS_H */
