/* SPDX-License-Identifier: GPL-2.0 */
/* Forced into every file of the runtime: all that differs between kernel versions. */
#ifndef _KERNCOV_COMPAT_H
#define _KERNCOV_COMPAT_H

#define pr_fmt(fmt) "kerncov: " fmt

#include <linux/kmsg_dump.h>
#include <linux/module.h>
#include <linux/version.h>

/* Kconfig says the same, but kerncov.ko is built without it. */
#if !defined(CONFIG_64BIT) || defined(CONFIG_CPU_BIG_ENDIAN) || defined(CONFIG_UML) || \
	!defined(CONFIG_MMU)
#error "kerncov needs a 64-bit, little-endian machine with an MMU, and not UML"
#endif

#ifdef __CHECKER__
#define __VERSION__ "sparse"
#endif

#ifdef CONFIG_MODULES
/* Linux 6.4 replaced core_layout with one allocation for each kind of memory. */
static inline const void *kerncov_module_rodata(const struct module *mod, size_t *size)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 0)
	*size = mod->mem[MOD_RODATA].size;
	return mod->mem[MOD_RODATA].base;
#else
	*size = mod->core_layout.ro_size - mod->core_layout.text_size;
	return mod->core_layout.base + mod->core_layout.text_size;
#endif
}
#endif

/* Linux 6.17 made struct module_use private to the loader. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define KERNCOV_HAS_MODULE_USE
#endif

/* reserve_mem= came with Linux 6.11. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
static inline int reserve_mem_find_by_name(const char *name, phys_addr_t *start, phys_addr_t *size)
{
	return 0;
}
#endif

/* Since Linux 6.12 a dumper gets more than the reason. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
#define kerncov_dump_detail		struct kmsg_dump_detail *
#define kerncov_dump_reason(detail)	((detail)->reason)
#else
#define kerncov_dump_detail		enum kmsg_dump_reason
#define kerncov_dump_reason(detail)	(detail)
#endif

/* No header declares these in every version; under other names they clash with none that does. */
extern const char kerncov_vmlinux_notes[] __asm__("__start_notes");
extern const char kerncov_vmlinux_notes_end[] __asm__("__stop_notes");

#endif /* _KERNCOV_COMPAT_H */
