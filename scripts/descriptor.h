/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Forced into every file of a measured module.
 *
 * The descriptor goes in the generated .mod.c, which is compiled after modpost:
 * modpost would reject its references to the linker script. The reference to
 * kerncov.ko goes in the other files, where modpost does see it.
 */
#include "../include/linux/kerncov_desc.h"

#ifdef KERNCOV_DEFINE_DESC
const struct kerncov_desc __kerncov_desc = {
	.version = KERNCOV_DESC_VERSION,
	.mode = KERNCOV_MODE_GCOV,
	.note = __kerncov_note,
	.note_end = __kerncov_note_end,
	.ctors = __kerncov_ctors,
	.ctors_end = __kerncov_ctors_end,
};
#else
static const void *const __kerncov_needed __used = &kerncov_desc_v1;
#endif
