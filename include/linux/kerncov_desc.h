/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The descriptor that "kerncov build" links into a module. It tells the runtime
 * what a stock kernel's loader does not.
 *
 * This header is forced into users' sources, ahead of their own first line, so
 * it includes nothing.
 */
#ifndef _LINUX_KERNCOV_DESC_H
#define _LINUX_KERNCOV_DESC_H

#define KERNCOV_DESC_VERSION	1
#define KERNCOV_MODE_GCOV	1

typedef void (*kerncov_ctor_t)(void);

/**
 * struct kerncov_desc - the module's symbol __kerncov_desc
 * @version: KERNCOV_DESC_VERSION; a later version only appends fields
 * @mode: KERNCOV_MODE_*
 * @note: start of the GNU build ID note
 * @note_end: its end
 * @ctors: start of the coverage constructors, which the loader does not see
 * @ctors_end: their end
 */
struct kerncov_desc {
	unsigned int version;
	unsigned int mode;
	const void *note;
	const void *note_end;
	const kerncov_ctor_t *ctors;
	const kerncov_ctor_t *ctors_end;
};

extern const struct kerncov_desc __kerncov_desc;

/* Defined by kerncov.lds. */
extern const char __kerncov_note[], __kerncov_note_end[];
extern const kerncov_ctor_t __kerncov_ctors[], __kerncov_ctors_end[];

/* Exported by each runtime that reads version 1. Users refer to it to load after one. */
extern const unsigned int kerncov_desc_v1;

#endif /* _LINUX_KERNCOV_DESC_H */
