/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counters that the runtime can move: the contract with scripts/plugin/ir/pieces.cpp.
 *
 * A unit has one shared array of counters. Its code reaches each piece of that
 * array through a base, which the runtime sets. This header includes nothing,
 * since kerncov_desc.h needs it.
 */
#ifndef _LINUX_KERNCOV_COUNTERS_H
#define _LINUX_KERNCOV_COUNTERS_H

/* The most counters that one alloc_percpu() can hold. */
#define KERNCOV_PIECE_COUNTERS	4096

/* The base is a per-CPU pointer, and must be set before any code runs. */
#define KERNCOV_PER_CPU		1
/* Likewise, but until it is set, the code counts in the shared array. */
#define KERNCOV_PER_CPU_LATER	2
/* The base is added to a shared counter's address. */
#define KERNCOV_CONTINUOUS_BASE	3

/**
 * struct kerncov_piece - part of a unit's counters; the unit's other pieces follow
 * @base: what the code reads; see the kinds above
 * @copies: the runtime's per-CPU pointer to a copy for each CPU, or 0
 * @shared: the piece's part of the shared array
 * @count: of its counters
 * @kind: one of the above
 * @sites: on x86, the first piece of KERNCOV_PER_CPU_LATER lists the unit's increments,
 *	each as the distance to its second byte. The first is a lock prefix, which must
 *	become that for %gs at the moment when @base is set. The list is init data.
 * @sites_end: its end
 *
 * A count is the shared counter plus all its copies. Some functions always count
 * in the shared array, with atomic additions.
 */
struct kerncov_piece {
	unsigned long base;
	unsigned long copies;
	unsigned long long *shared;
	unsigned int count;
	unsigned int kind;
	const int *sites;
	const int *sites_end;
};

/* Defined by kerncov.lds and vmlinux.lds. */
extern struct kerncov_piece __kerncov_pieces_start[], __kerncov_pieces_end[];

#endif /* _LINUX_KERNCOV_COUNTERS_H */
