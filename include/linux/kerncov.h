/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that clang calls from instrumented code.
 *
 * With -fprofile-arcs, each object's constructor passes its writeout callback to
 * llvm_gcov_init(). For each file that it describes, the callback then calls
 *
 *	start_file (emit_function emit_arcs)* summary_info end_file
 *
 * kerncov's plugin adds kerncov_gcda_pieces() after start_file, if the runtime may
 * move the file's counters.
 */
#ifndef _LINUX_KERNCOV_H
#define _LINUX_KERNCOV_H

#include <linux/types.h>

struct kerncov_piece;

void llvm_gcov_init(void (*writeout)(void), void (*reset)(void));
void llvm_gcda_start_file(const char *name, u32 version, u32 stamp);
void llvm_gcda_emit_function(u32 ident, u32 checksum, u32 cfg_checksum);
void llvm_gcda_emit_arcs(u32 nr_counters, u64 *counters);
void llvm_gcda_summary_info(void);
void llvm_gcda_end_file(void);
void kerncov_gcda_pieces(struct kerncov_piece *pieces);

/* Called on arm64, when a function starts: the address of this CPU's copy of @piece. */
unsigned long kerncov_cpu_counters(const struct kerncov_piece *piece);

/* Called from code built with -fprofile-generate, at the site @index of a function's @record. */
void __llvm_profile_instrument_target(u64 value, void *record, u32 index);
void __llvm_profile_instrument_memop(u64 size, void *record, u32 index);

#endif /* _LINUX_KERNCOV_H */
