// SPDX-License-Identifier: GPL-2.0
/* The modules that a run loads, in their order, and the plan's lines about them. */
#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/record.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "machine/modprobe.h"
#include "machine/modules.h"
#include "work/binary.h"

struct packer {
	const struct job *job;
	struct archive *cpio;
	FILE *plan;
	struct vec ours;	/* struct binary: the work folder's modules */
	struct vec seen;	/* names of those */
	struct vec unload;	/* names, in load order */
	struct dict packed;	/* by the name of any module */
};

static void put_params(const struct packer *pk, const char *name)
{
	struct vec params __scoped_items = {};
	char *text __scoped = NULL;
	const char *param;

	vec_for_each(param, &pk->job->params) {
		const char *setting = strchr(param, '.') + 1, *value = strchr(setting, '=') + 1;
		char *module __scoped = module_name(param);

		if (!strcmp(module, name))
			vec_add(&params, format(strpbrk(value, " \t\n") ? "%.*s\"%s\"" : "%.*s%s",
						(int)(value - setting), setting, value));
	}
	text = vec_join(&params, " ");
	put_record(pk->plan, "params", text);
}

static int add_module(struct packer *pk, const char *key, const char *name, const char *path)
{
	const char *file = path_of("%s.ko", name);
	struct blob blob;

	if (dict_get(&pk->packed, name))
		return 0;
	dict_put(&pk->packed, name, pk);
	put_params(pk, name);
	put_record(pk->plan, key, file);
	return read_unpacked(path, FILE_LIMIT, &blob) ?: cpio_add(pk->cpio, file, 0644, blob);
}

/* What modprobe would do for @name, for the caller to free. NULL if it knows no such module. */
static char *ask_modprobe(const struct job *job, const char *name)
{
	char *modprobe __scoped = job->module_root ? need_program("modprobe", "kmod") : NULL;
	struct vec argv __scoped_vec = {};

	vec_add_all(&argv, modprobe, "-C", "/dev/null", "-d", job->module_root, "-S", job->release,
		    "--show-depends", "--", name);
	return modprobe ? output_of(&argv) : NULL;
}

/* After the path of a line "insmod PATH", modprobe prints what this host's command line sets. */
static char *cut_path(char *line)
{
	char *path = (char *)after(line, "insmod ");

	for (char *end = path; end && (end = strchr(end, ' ')); end++) {
		*end = '\0';
		if (is_file(path))
			break;
		*end = ' ';
	}
	return path;
}

static const struct binary *find_ours(const struct packer *pk, const char *name)
{
	const struct binary *module;

	vec_for_each(module, &pk->ours) {
		if (!strcmp(module->name, name))
			return module;
	}
	return NULL;
}

static int add_our_module(struct packer *pk, const struct binary *module);

/* Ours takes the place of the kernel's, unless the guest needs it to reach the host at all. */
static int add_needed(struct packer *pk, const char *key, const char *name, const char *path)
{
	const struct binary *ours = find_ours(pk, name);

	if (ours && strcmp(key, "early"))
		return add_our_module(pk, ours);
	if (ours && !dict_get(&pk->packed, name) && files_differ(ours->path, path))
		notice("the guest needs %s to reach the host's files, so it loads the kernel's and not yours",
		       name);
	if (!strcmp(key, "later") && !dict_get(&pk->packed, name))
		vec_add(&pk->unload, xstrdup(name));
	return add_module(pk, key, name, path);
}

/* Add the kernel's module @name and all that it needs, in modprobe's order. */
static int add_kernel_module(struct packer *pk, const char *key, const char *name, bool needed)
{
	const struct job *job = pk->job;
	char *text __scoped = ask_modprobe(job, name);
	char *rest = text, *line;

	if (!text && job->remotes.len && strcmp(key, "later"))
		put_record(pk->plan, needed ? "needs" : "wants", name);
	else if (!text && needed)
		return fail("the guest needs the module %s, which is not in the work folder or in /lib/modules/%s; install that kernel's modules",
			    name, job->release);
	while ((line = strsep(&rest, "\n"))) {
		const char *path = cut_path(line);
		char *module __scoped = path ? module_name(path_base(path)) : NULL;

		if (path && add_needed(pk, key, module, path))
			return -1;
	}
	return 0;
}

/* As with modprobe, a soft dependency may be an alias, and need not exist. */
static int add_dependencies(struct packer *pk, const char *key, const struct vec *names,
			    bool needed)
{
	const char *name;

	vec_for_each(name, names) {
		char *plain __scoped = module_name(name);
		const struct binary *other = find_ours(pk, plain);

		if (other ? add_our_module(pk, other) : add_kernel_module(pk, key, name, needed))
			return -1;
	}
	return 0;
}

/* A machine cannot see the work folder, so its $KERNCOV_MODULES has each of the files. */
static int add_for_machine(const struct packer *pk, const struct binary *module, bool is_packed)
{
	const char *name = path_of(GUEST_MODULES "/%s", path_base(module->path));
	struct blob blob;

	put_record(pk->plan, "build", path_of("%s %s", module->name, module->id));
	if (is_packed)
		return cpio_add_link(pk->cpio, name, path_of("../%s.ko", module->name));
	return read_file(module->path, &blob) ?: cpio_add(pk->cpio, name, 0644, blob);
}

/* Add one of the work folder's modules, after those that it depends on. */
static int add_our_module(struct packer *pk, const struct binary *module)
{
	const bool is_runtime = !strcmp(module->name, GUEST_RUNTIME);
	const bool loads = is_runtime || !pk->job->no_load;

	if (vec_has(&pk->seen, module->name))
		return 0;
	vec_add(&pk->seen, module->name);
	if (add_dependencies(pk, "helper", &module->depends, true) ||
	    add_dependencies(pk, "helper", &module->wanted_before, false) ||
	    (pk->job->remotes.len && add_for_machine(pk, module, loads)))
		return -1;

	if (is_runtime)
		return add_module(pk, "runtime", module->name, module->path);
	/* A module that the guest's own files depend on has to stay. */
	if (!dict_get(&pk->packed, module->name))
		vec_add(&pk->unload, xstrdup(module->name));
	if (module->in_tree)
		put_record(pk->plan, "in-tree", path_of("%s.ko", module->name));
	return loads ? add_module(pk, "module", module->name, module->path) : 0;
}

static int read_ours(struct packer *pk)
{
	const char *dir = pk->job->module_dir, *file;
	struct vec files __scoped_items = {};

	if (dir && try_list_dir(dir, &files) && errno != ENOENT)
		return fail_errno("cannot read %s", dir);
	vec_for_each(file, &files) {
		if (ends_with(file, ".ko") &&
		    binary_read(&pk->ours, path_of("%s/%s", dir, file), NULL))
			return -1;
	}
	return 0;
}

static int add_modules(struct packer *pk)
{
	const struct job *job = pk->job;
	const struct {
		const char *option, *name, *key;
		bool wanted;
	} own[] = {
		{ "PCI_HOST_GENERIC", "pci_host_generic", "early", job->machine.arch->board },
		{ "VIRTIO_PCI", "virtio_pci", "early", true },
		{ "NET_9P_VIRTIO", "9pnet_virtio", "early", true },
		{ "9P_FS", "9p", "early", true },
		{ "OVERLAY_FS", "overlay", "early", job->folder == FOLDER_OVERLAY },
		{ "VIRTIO_BLK", "virtio_blk", "helper", job->machine.disks.len },
	};
	const struct binary *module;

	for (size_t i = 0; !job->remotes.len && i < ARRAY_SIZE(own); i++) {
		if (own[i].wanted && !strcmp(config_value(&job->config, own[i].option), "m") &&
		    add_kernel_module(pk, own[i].key, own[i].name, true))
			return -1;
	}
	vec_for_each(module, &pk->ours) {
		if (add_our_module(pk, module))
			return -1;
	}
	vec_for_each(module, &pk->ours) {
		if (!job->no_load && add_dependencies(pk, "later", &module->wanted_after, false))
			return -1;
	}
	for (size_t i = pk->unload.len; i--;)
		put_record(pk->plan, "unload", pk->unload.at[i]);
	return 0;
}

/* *@stray_param is set if one of the job's parameters is for no module that the run loads. */
int pack_modules(struct archive *cpio, FILE *plan, const struct job *job, const char **stray_param)
{
	struct packer pk = { job, cpio, plan };
	const int result = read_ours(&pk) ?: add_modules(&pk) ?:
			   job->remotes.len ? 0 : pack_for_modprobe(cpio, plan, job, &pk.ours);
	const char *param;

	vec_for_each(param, &job->params) {
		char *module __scoped = module_name(param);

		if (!result && !dict_get(&pk.packed, module))
			*stray_param = param;
	}
	binaries_free(&pk.ours);
	vec_release(&pk.seen);
	vec_free(&pk.unload);
	dict_free(&pk.packed);
	return result;
}
