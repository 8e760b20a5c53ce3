// SPDX-License-Identifier: GPL-2.0
/* Follow modules as they come and go, and run the constructors that the loader will not. */
#include <linux/kerncov_desc.h>
#include <linux/notifier.h>

#include "core.h"

const unsigned int kerncov_desc_v1 = 1;
EXPORT_SYMBOL(kerncov_desc_v1);

/*
 * Return the address of the next symbol called @name, from index *@next on.
 * Until its init function returns, a module's table lists every symbol, and
 * gives one that it imports the exporter's address.
 */
static void *next_symbol(const struct module *mod, const char *name, unsigned int *next)
{
#ifdef CONFIG_KALLSYMS
	/* Only the loading task replaces the table, and not while it runs notifiers. */
	const struct mod_kallsyms *table = rcu_dereference_protected(mod->kallsyms, true);
	const size_t len = strlen(name);

	while (*next < table->num_symtab) {
		const Elf_Sym *sym = &table->symtab[(*next)++];
		const char *found = table->strtab + sym->st_name;

		/* Link-time optimisation numbers local symbols that clash: "name.2". */
		if (!strncmp(found, name, len) && (!found[len] || found[len] == '.'))
			return (void *)sym->st_value;
	}
#endif
	return NULL;
}

static void *find_symbol_in(const struct module *mod, const char *name)
{
	unsigned int next = 0;

	return next_symbol(mod, name, &next);
}

static void run_named_constructors(const struct module *mod)
{
	unsigned int next = 0;
	kerncov_ctor_t ctor;

	while ((ctor = next_symbol(mod, "__llvm_gcov_init", &next)))
		ctor();
}

static int module_coming(struct module *mod)
{
	char id[2 * KERNCOV_ID_MAX + 1];
	const struct kerncov_desc *desc;
	struct kerncov_binary *binary;
	const void *notes;
	size_t size;

	desc = find_symbol_in(mod, "__kerncov_desc");
	if (desc && (desc->version != KERNCOV_DESC_VERSION || desc->mode > KERNCOV_MODE_PROFRAW)) {
		pr_err("%s: unknown descriptor version %u or mode %u; load the kerncov.ko that was built with it\n",
		       mod->name, desc->version, desc->mode);
		return -ENOEXEC;
	}

	if (desc) {
		notes = desc->note;
		size = desc->note_end - desc->note;
	} else {
		/* The loader keeps no pointer to the note, but puts it among the constants. */
		notes = kerncov_module_rodata(mod, &size);
	}
	kerncov_find_build_id(notes, size, id);

	mutex_lock(&kerncov_lock);
	binary = kerncov_binary_load(mod->name, id, mod);
	if (binary && desc)
		kerncov_binary_describe(binary, desc);
	/* Where the kernel has a gcov runtime of its own, the calls go there. */
	if (binary && !__is_defined(KERNCOV_WITHOUT_GCOV))
		binary->awaited = !(desc && desc->ctors < desc->ctors_end) &&
				  find_symbol_in(mod, "llvm_gcov_init");
	mutex_unlock(&kerncov_lock);
	/* With nowhere to record a loss, later captures would pass for whole. */
	if (!binary)
		return -ENOMEM;

	if (desc) {
		for (const kerncov_ctor_t *ctor = desc->ctors; ctor < desc->ctors_end; ctor++)
			(*ctor)();
	} else if (!IS_ENABLED(CONFIG_CONSTRUCTORS)) {
		run_named_constructors(mod);
	}
	return 0;
}

static struct kerncov_binary *binary_of(const struct module *mod)
{
	struct kerncov_binary *binary;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry(binary, &kerncov_binaries, list) {
		if (binary->mod == mod)
			return binary;
	}
	return NULL;
}

static void module_live(struct module *mod)
{
	struct kerncov_binary *binary;

	mutex_lock(&kerncov_lock);
	binary = binary_of(mod);
	if (binary && binary->awaited) {
		binary->awaited = false;
		kerncov_drop(binary, "all units", KERNCOV_NO_CONSTRUCTOR);
		kerncov_snapshot_resize();
	}
	mutex_unlock(&kerncov_lock);
}

/* The module's exit function has run, or its load has failed. */
static void module_going(struct module *mod)
{
	struct kerncov_binary *binary;

	mutex_lock(&kerncov_lock);
	binary = binary_of(mod);
	if (binary && binary->awaited) {
		/* A parameter's setter ran and failed, before the loader's constructors. */
		mutex_unlock(&kerncov_lock);
		run_named_constructors(mod);
		mutex_lock(&kerncov_lock);
	}
	if (binary)
		kerncov_binary_unload(binary);
	mutex_unlock(&kerncov_lock);
}

static int module_event(struct notifier_block *block, unsigned long state, void *mod)
{
	if (state == MODULE_STATE_COMING)
		return notifier_from_errno(module_coming(mod));
	if (state == MODULE_STATE_LIVE)
		module_live(mod);
	else if (state == MODULE_STATE_GOING)
		module_going(mod);
	return NOTIFY_OK;
}

struct notifier_block kerncov_module_notifier = {
	.notifier_call = module_event,
	/* Last, because other notifiers may still call into a module that is going. */
	.priority = INT_MIN,
};
