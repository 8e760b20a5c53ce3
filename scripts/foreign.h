/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Corrects, for clang, what Kconfig found out about another compiler. These are
 * all the compiler probes that the kernel's headers test. None changes a
 * structure's layout, and each has a fallback that every compiler accepts.
 */
#include <linux/kconfig.h>

#undef CONFIG_CC_IS_GCC
#undef CONFIG_GCC_VERSION
#undef CONFIG_CC_IS_CLANG
#undef CONFIG_CLANG_VERSION
#define CONFIG_CC_IS_CLANG 1
#define CONFIG_GCC_VERSION 0
#define CONFIG_CLANG_VERSION \
	(__clang_major__ * 10000 + __clang_minor__ * 100 + __clang_patchlevel__)

/* Left set, these make clang drop the %gs prefix of per-CPU accesses without an error. */
#undef CONFIG_CC_HAS_NAMED_AS
#undef CONFIG_USE_X86_SEG_SUPPORT

/* Attributes that only some versions have. */
#undef CONFIG_CC_HAS_ASSUME
#undef CONFIG_CC_HAS_COUNTED_BY
#undef CONFIG_CC_HAS_COUNTED_BY_PTR
#undef CONFIG_CC_HAS_MULTIDIMENSIONAL_NONSTRING

#if __clang_major__ < 17
#undef CONFIG_CC_HAS_ASM_GOTO_OUTPUT
#undef CONFIG_CC_HAS_ASM_GOTO_TIED_OUTPUT
#endif
