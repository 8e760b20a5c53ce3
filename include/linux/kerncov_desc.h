/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The descriptor that "kerncov build" links into a module. It tells the runtime
 * what a stock kernel's loader does not.
 *
 * This header is forced into users' sources, ahead of their own first line, so
 * it includes none of the kernel's.
 */
#ifndef _LINUX_KERNCOV_DESC_H
#define _LINUX_KERNCOV_DESC_H

#include "kerncov_counters.h"
#include "kerncov_faults.h"

#define KERNCOV_DESC_VERSION	2
#define KERNCOV_MODE_GCOV	1
#define KERNCOV_MODE_PROFRAW	2
#define KERNCOV_MODE_LAST	KERNCOV_MODE_PROFRAW

/* A parameter whose argument is the descriptor. With "=" in its name, nobody can set it. */
#define KERNCOV_DESC_PARAM	"kerncov=descriptor"

typedef void (*kerncov_ctor_t)(void);

/**
 * struct kerncov_desc - the module's symbol __kerncov_desc
 * @version: KERNCOV_DESC_VERSION
 * @mode: KERNCOV_MODE_*
 * @note: start of the GNU build ID note
 * @note_end: its end
 * @ctors: start of the coverage constructors, which the loader does not see
 * @ctors_end: their end
 * @pieces: start of the pieces of all its units
 * @pieces_end: their end
 * @calls: start of the calls of all its units that have switches
 * @calls_end: their end
 * @raw_version: of the raw profile that the module's compiler expects, with its mode's flags
 * @records: start of __llvm_prf_data
 * @records_end: its end
 * @counters: start of __llvm_prf_cnts
 * @counters_end: its end
 * @bitmap: start of __llvm_prf_bits
 * @bitmap_end: its end
 * @names: start of __llvm_prf_names
 * @names_end: its end
 * @counter_bias: what the code adds to a counter's address; NULL unless it is continuous
 * @bitmap_bias: likewise for the bitmap
 * @versions: start of the objects' own words for @raw_version, which overrule it
 * @versions_end: their end
 *
 * The bounds of an empty section are equal, and must not be followed. Any change
 * to the fields needs a new version.
 */
struct kerncov_desc {
	unsigned int version;
	unsigned int mode;
	const void *note;
	const void *note_end;
	const kerncov_ctor_t *ctors;
	const kerncov_ctor_t *ctors_end;
	struct kerncov_piece *pieces;
	struct kerncov_piece *pieces_end;
	const struct kerncov_call *calls;
	const struct kerncov_call *calls_end;
	unsigned long long raw_version;
	void *records;
	void *records_end;
	unsigned long long *counters;
	unsigned long long *counters_end;
	unsigned char *bitmap;
	unsigned char *bitmap_end;
	const void *names;
	const void *names_end;
	long *counter_bias;
	long *bitmap_bias;
	const unsigned long long *versions;
	const unsigned long long *versions_end;
};

extern const struct kerncov_desc __kerncov_desc;

/* Defined by kerncov.lds. */
extern const char __kerncov_note[], __kerncov_note_end[];
extern const kerncov_ctor_t __kerncov_ctors[], __kerncov_ctors_end[];
extern const struct kerncov_call __kerncov_calls_start[], __kerncov_calls_end[];

/* Defined by profraw.lds. */
extern char __kerncov_records[], __kerncov_records_end[];
extern unsigned long long __kerncov_counters[], __kerncov_counters_end[];
extern unsigned char __kerncov_bitmap[], __kerncov_bitmap_end[];
extern const char __kerncov_names[], __kerncov_names_end[];
extern const unsigned long long __kerncov_versions[], __kerncov_versions_end[];

/* Named by clang. */
extern long __llvm_profile_counter_bias, __llvm_profile_bitmap_bias;

/* Exported by each runtime that reads version 2. Users refer to it to load after one. */
extern const unsigned int kerncov_desc_v2;

#endif /* _LINUX_KERNCOV_DESC_H */
