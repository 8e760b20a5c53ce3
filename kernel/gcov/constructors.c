// SPDX-License-Identifier: GPL-2.0
/* Get hold of each unit's writeout, by running the constructors that the kernel will not. */
#include <linux/kerncov.h>
#include <linux/slab.h>

#include "gcov.h"

#define WAITING_STEP	256

/*
 * vmlinux's constructors run before debugfs exists. Their counters are static,
 * so nothing is lost if the writeouts wait. All protected by kerncov_lock.
 */
static void (**waiting)(void);
static unsigned int nr_waiting, nr_not_waiting;

static void wait_for_debugfs(void (*writeout)(void))
{
	if (nr_waiting % WAITING_STEP == 0) {
		void *more = krealloc_array(waiting, nr_waiting + WAITING_STEP, sizeof(*waiting),
					    GFP_KERNEL);

		if (!more) {
			nr_not_waiting++;
			return;
		}
		waiting = more;
	}
	waiting[nr_waiting++] = writeout;
}

static void register_waiting(struct kerncov_binary *vmlinux)
{
	for (unsigned int i = 0; i < nr_waiting; i++)
		kerncov_gcov_register(vmlinux, waiting[i]);
	for (unsigned int i = 0; i < nr_not_waiting; i++)
		kerncov_drop(vmlinux, "a unit", KERNCOV_NO_MEMORY);
	kfree(waiting);
	waiting = NULL;
	nr_waiting = 0;
}

/* Clang's reset callback is not kept: the table knows every counter, and outlives it. */
void llvm_gcov_init(void (*writeout)(void), void (*reset)(void))
{
	struct kerncov_binary *binary = kerncov_binary_constructing();

	if (binary) {
		kerncov_gcov_register(binary, writeout);
		return;
	}

	mutex_lock(&kerncov_lock);
	if (kerncov_running) {
		kerncov_gcov_register(kerncov_binary_at((unsigned long)writeout), writeout);
		kerncov_snapshot_resize();
	} else if (system_state < SYSTEM_RUNNING) {
		wait_for_debugfs(writeout);
	}
	mutex_unlock(&kerncov_lock);
}
EXPORT_SYMBOL(llvm_gcov_init);

#ifdef CONFIG_MODULES
static bool has_constructors(const struct kerncov_binary *binary)
{
	return binary->mod && kerncov_module_symbol(binary->mod, "llvm_gcov_init", NULL);
}

static void run_named_constructors(struct kerncov_binary *binary)
{
	const Elf_Sym *sym = NULL;

	while ((sym = kerncov_module_symbol(binary->mod, "__llvm_gcov_init", sym)))
		kerncov_binary_construct(binary, (kerncov_ctor_t)sym->st_value);
}
#else
static bool has_constructors(const struct kerncov_binary *binary) { return false; }
static void run_named_constructors(struct kerncov_binary *binary) { }
#endif

void kerncov_gcov_load(struct kerncov_binary *binary)
{
	const struct kerncov_desc *desc = &binary->desc;

	lockdep_assert_held(&kerncov_lock);

	if (kerncov_is_vmlinux(binary))
		register_waiting(binary);
	binary->awaited = desc->ctors == desc->ctors_end && has_constructors(binary);
	if (binary->awaited && !IS_ENABLED(CONFIG_CONSTRUCTORS))
		run_named_constructors(binary);
}

/* A module that is still awaited has run code whose counters cannot be found. */
void kerncov_gcov_live(struct kerncov_binary *binary)
{
	lockdep_assert_held(&kerncov_lock);

	if (!binary->awaited)
		return;
	binary->awaited = false;
	kerncov_drop(binary, "all units", KERNCOV_NO_CONSTRUCTOR);
	kerncov_snapshot_resize();
}

/* A load can fail in a parameter's setter, before the loader has run the constructors. */
void kerncov_gcov_last_call(struct kerncov_binary *binary)
{
	if (binary->awaited)
		run_named_constructors(binary);
	kerncov_gcov_live(binary);
}
