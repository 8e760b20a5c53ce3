// SPDX-License-Identifier: GPL-2.0
/*
 * Follow the measured modules as they come and go.
 *
 * Most modules are not measured, and their load must cost next to nothing. So a
 * module's symbols and constants are searched only once it has shown a sign:
 *
 * - For kerncov.ko, the sign is that the module depends on it.
 * - A built-in runtime has no dependants. It knows a descriptor by the parameter
 *   that leads to it, and any other module by its constructors' first call.
 */
#include <linux/async.h>
#include <linux/moduleparam.h>
#include <linux/notifier.h>

#include "core.h"

const unsigned int kerncov_desc_v2 = KERNCOV_DESC_VERSION;
EXPORT_SYMBOL(kerncov_desc_v2);

/* Only the loading task replaces the table, and not while it runs notifiers or constructors. */
#define symbols_of(mod)	rcu_dereference_protected((mod)->kallsyms, true)

/**
 * kerncov_module_symbol() - search a module's symbols
 * @mod: a module that the current task is loading
 * @name: of the symbol
 * @after: the last one found, or NULL to start
 *
 * Until its init function returns, a module's table lists every symbol, and
 * gives one that it imports the exporter's address.
 *
 * Return: the next symbol of that name, or NULL.
 */
const Elf_Sym *kerncov_module_symbol(const struct module *mod, const char *name,
				     const Elf_Sym *after)
{
#ifdef CONFIG_KALLSYMS
	const struct mod_kallsyms *table = symbols_of(mod);
	const Elf_Sym *end = table->symtab + table->num_symtab;
	const size_t len = strlen(name);

	atomic_long_add(!after, &kerncov_symbol_searches);
	for (const Elf_Sym *sym = after ? after + 1 : table->symtab; sym < end; sym++) {
		const char *found = table->strtab + sym->st_name;

		/* Link-time optimisation numbers local symbols that clash: "name.2". */
		if (!strncmp(found, name, len) && (!found[len] || found[len] == '.'))
			return sym;
	}
#endif
	return NULL;
}

/* Of another version, only the first field can be read. */
static void copy_descriptor(struct kerncov_desc *desc, const struct kerncov_desc *own)
{
	if (own->version == KERNCOV_DESC_VERSION)
		*desc = *own;
	desc->version = own->version;
}

#ifdef MODULE
static bool depends_on_runtime(const struct module *mod)
{
#if defined(CONFIG_MODULE_UNLOAD) && defined(KERNCOV_HAS_MODULE_USE)
	const struct module_use *use;

	/* Only the loading task adds to this list. */
	list_for_each_entry(use, &mod->target_list, target_list) {
		if (use->target == THIS_MODULE)
			return true;
	}
	return false;
#elif defined(CONFIG_MODULE_UNLOAD)
	/* All that shows is whether it depends on any module. */
	return !list_empty(&mod->target_list);
#else
	/* Such a kernel keeps no record. */
	return true;
#endif
}

/* Return whether @mod shows a sign of being measured, and copy any descriptor to @desc. */
static bool find_descriptor(const struct module *mod, struct kerncov_desc *desc)
{
	const Elf_Sym *sym;

	if (!depends_on_runtime(mod))
		return false;
	sym = kerncov_module_symbol(mod, "__kerncov_desc", NULL);
	if (sym)
		copy_descriptor(desc, (const void *)sym->st_value);
	return true;
}

static struct module *stranger_at(unsigned long addr)
{
	return NULL;
}

static bool failed_unheard(const struct module *mod)
{
	return false;
}
#else
static bool find_descriptor(const struct module *mod, struct kerncov_desc *desc)
{
	for (unsigned int i = 0; i < mod->num_kp; i++) {
		if (!strcmp(mod->kp[i].name, KERNCOV_DESC_PARAM)) {
			copy_descriptor(desc, mod->kp[i].arg);
			/* A tree gives one to each module, measured or not. */
			return desc->ctors != desc->ctors_end ||
			       desc->version != KERNCOV_DESC_VERSION ||
			       desc->counters != desc->counters_end;
		}
	}
	return false;
}

static struct module *stranger_at(unsigned long addr)
{
	struct module *mod;

	preempt_disable();
	mod = __module_address(addr);
	preempt_enable();
	return mod;
}

/*
 * A parameter's setter can run, and fail the load, before the constructors show
 * their sign. A module that has been live has only its core symbols left.
 */
static bool failed_unheard(const struct module *mod)
{
#ifdef CONFIG_KALLSYMS
	return symbols_of(mod) != &mod->core_kallsyms;
#else
	return false;
#endif
}
#endif

static struct kerncov_binary *take_up(struct module *mod, const struct kerncov_desc *desc)
{
	char id[2 * KERNCOV_ID_MAX + 1];
	const void *notes;
	size_t size;

	if (desc && desc->note) {
		notes = desc->note;
		size = desc->note_end - desc->note;
	} else {
		/* The loader keeps no pointer to the note, but puts it among the constants. */
		notes = kerncov_module_rodata(mod, &size);
	}
	kerncov_find_build_id(notes, size, id);
	return kerncov_binary_load(mod->name, id, mod, desc);
}

/* kerncov_binary_at() for modules. It takes up one that has shown no sign before. */
struct kerncov_binary *kerncov_module_at(unsigned long addr)
{
	struct kerncov_binary *binary;
	struct module *mod;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry(binary, &kerncov_binaries, list) {
		if (binary->mod && within_module(addr, binary->mod))
			return binary;
	}
	mod = stranger_at(addr);
	return mod ? take_up(mod, NULL) : NULL;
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

static int module_coming(struct module *mod)
{
	struct kerncov_desc desc = { .version = KERNCOV_DESC_VERSION };
	int err;

	if (!find_descriptor(mod, &desc))
		return 0;
	if (desc.version != KERNCOV_DESC_VERSION || desc.mode > KERNCOV_MODE_LAST) {
		pr_err("%s: unknown descriptor version %u or mode %u; build it and the runtime with the same kerncov\n",
		       mod->name, desc.version, desc.mode);
		return -ENOEXEC;
	}
	if (!desc.mode && kerncov_module_symbol(mod, "kerncov_gcda_pieces", NULL)) {
		pr_err("%s: its counters cannot be found without the symbol __kerncov_desc; do not strip that\n",
		       mod->name);
		return -ENOEXEC;
	}

	mutex_lock(&kerncov_lock);
	err = kerncov_copies_start(kerncov_pieces_of(&desc), mod->name);
	if (!err && kerncov_running)
		take_up(mod, &desc);
	mutex_unlock(&kerncov_lock);
	return err;
}

static void module_live(struct module *mod)
{
	const struct kerncov_format *format;
	struct kerncov_binary *binary;

	mutex_lock(&kerncov_lock);
	binary = binary_of(mod);
	if (binary)
		binary->started = true;
	for_each_format(format) {
		if (binary && format->live)
			format->live(binary);
	}
	mutex_unlock(&kerncov_lock);
}

/* The module's exit function has run, or its load has failed. */
static void module_going(struct module *mod)
{
	struct kerncov_binary *binary;

	mutex_lock(&kerncov_lock);
	binary = binary_of(mod);
	if (!binary && kerncov_running && failed_unheard(mod))
		binary = take_up(mod, NULL);
	mutex_unlock(&kerncov_lock);
	if (!binary)
		return;

	/*
	 * Its code may be waiting for the lock, and only this task unloads @binary. The loader
	 * waits for a started module's asynchronous calls too, but only after this.
	 */
	if (binary->started)
		async_synchronize_full();
	kerncov_copies_stop(kerncov_pieces_of(&binary->desc), mod);
	mutex_lock(&kerncov_lock);
	kerncov_binary_unload(binary);
	mutex_unlock(&kerncov_lock);
}

static int first_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *mod = data;

	if (state == MODULE_STATE_COMING)
		return notifier_from_errno(module_coming(mod));
	/* A later notifier has refused the module, and the last one hears nothing of that. */
	if (state == MODULE_STATE_GOING && mod->state == MODULE_STATE_COMING)
		module_going(mod);
	return NOTIFY_OK;
}

static int last_event(struct notifier_block *block, unsigned long state, void *mod)
{
	if (state == MODULE_STATE_LIVE)
		module_live(mod);
	else if (state == MODULE_STATE_GOING)
		module_going(mod);
	return NOTIFY_OK;
}

/* Other notifiers may call into a module as it comes, and as it goes. */
static struct notifier_block first = { .notifier_call = first_event, .priority = SHRT_MAX };
static struct notifier_block last = { .notifier_call = last_event, .priority = INT_MIN };

/* That fails only for a notifier that is registered already. */
void __init kerncov_modules_init(void)
{
	register_module_notifier(&last);
	register_module_notifier(&first);
}

void kerncov_modules_exit(void)
{
	unregister_module_notifier(&first);
	unregister_module_notifier(&last);
}
