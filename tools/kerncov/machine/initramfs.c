// SPDX-License-Identifier: GPL-2.0
/* The guest's initramfs: its init, its modules in load order, and the rest of guest.h. */
#include <archive.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/record.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "machine/initramfs.h"
#include "machine/modprobe.h"
#include "machine/plan.h"
#include "work/binary.h"

struct packer {
	const struct job *job;
	struct archive *cpio;
	FILE *plan;
	struct vec ours;	/* struct binary: the work folder's modules */
	struct vec seen;	/* names of those */
	struct vec unload;	/* likewise, in load order */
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

/* What modprobe would do for @name, for the caller to free. NULL on an error. */
static char *ask_modprobe(const struct job *job, const char *name)
{
	char *modprobe __scoped = job->module_root ? need_program("modprobe", "kmod") : NULL;
	struct vec argv __scoped_vec = {};
	char *text;

	if (job->module_root && !modprobe)
		return NULL;
	vec_add_all(&argv, modprobe, "-C", "/dev/null", "-d", job->module_root, "-S", job->release,
		    "--show-depends", "--", name);
	text = modprobe ? output_of(&argv) : NULL;
	if (!text)
		notice("the guest needs the module %s, which is not in the work folder or in /lib/modules/%s; install that kernel's modules",
		       name, job->release);
	return text;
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
	return add_module(pk, key, name, path);
}

/* Add the kernel's module @name and all that it needs, in modprobe's order. */
static int add_kernel_module(struct packer *pk, const char *key, const char *name)
{
	char *text __scoped = ask_modprobe(pk->job, name);
	char *rest = text, *line;

	while ((line = strsep(&rest, "\n"))) {
		char *path = (char *)after(line, "insmod ");
		char *module __scoped = path ? module_name(path_base(path)) : NULL;

		if (path && ends_with(path, " "))
			path[strlen(path) - 1] = '\0';
		if (path && add_needed(pk, key, module, path))
			return -1;
	}
	return text ? 0 : -1;
}

/* Add one of the work folder's modules, after those that it depends on. */
static int add_our_module(struct packer *pk, const struct binary *module)
{
	const char *name;

	if (vec_has(&pk->seen, module->name))
		return 0;
	vec_add(&pk->seen, module->name);

	vec_for_each(name, &module->depends) {
		const struct binary *other = find_ours(pk, name);

		if (other ? add_our_module(pk, other) : add_kernel_module(pk, "helper", name))
			return -1;
	}

	if (!strcmp(module->name, GUEST_RUNTIME))
		return add_module(pk, "runtime", module->name, module->path);
	/* A module that the guest's own files depend on has to stay. */
	if (!dict_get(&pk->packed, module->name))
		vec_add(&pk->unload, module->name);
	if (module->in_tree)
		put_record(pk->plan, "in-tree", path_of("%s.ko", module->name));
	return pk->job->no_load ? 0 : add_module(pk, "module", module->name, module->path);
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

	for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
		if (own[i].wanted && !strcmp(config_value(&job->config, own[i].option), "m") &&
		    add_kernel_module(pk, own[i].key, own[i].name))
			return -1;
	}
	vec_for_each(module, &pk->ours) {
		if (add_our_module(pk, module))
			return -1;
	}
	for (size_t i = pk->unload.len; i--;)
		put_record(pk->plan, "unload", pk->unload.at[i]);
	return 0;
}

static int add_init(const struct packer *pk)
{
	const struct arch *arch = pk->job->machine.arch;
	char *path __scoped = tool_file(arch_is_native(arch) ? "kerncov-static" : arch->init);
	struct blob init;

	if (path && !arch_is_native(arch) && !is_file(path))
		return fail("an %s guest needs %s; %s", arch->name, path, arch->init_cure);
	return !path || read_file(path, &init) ? -1 : cpio_add(pk->cpio, GUEST_INIT, 0755, init);
}

static int add_folder_copy(const struct packer *pk)
{
	const char *path;

	if (pk->job->folder != FOLDER_COPY)
		return 0;
	vec_for_each(path, &pk->job->copied) {
		const char *name = path_of(GUEST_FOLDER "%s", path_below(path, pk->job->dir));
		struct stat st;

		/* The list is from the start of the run, and this may be a much later boot. */
		if (lstat(path, &st) && errno == ENOENT)
			continue;
		if (cpio_add_copy(pk->cpio, name, path))
			return -1;
	}
	return 0;
}

static int pack(struct packer *pk, int fd)
{
	struct blob plan;
	int result;

	if (archive_write_set_format_cpio_newc(pk->cpio) || archive_write_open_fd(pk->cpio, fd))
		return fail("cannot start the initramfs: %s", archive_error_string(pk->cpio));
	if (add_init(pk) || add_folder_copy(pk) || read_ours(pk))
		return -1;

	pk->plan = blob_open(&plan);
	result = add_modules(pk) ?: pack_for_modprobe(pk->cpio, pk->plan, pk->job, &pk->ours) ?:
		 plan_commands(pk->plan, pk->job);
	blob_close(pk->plan);
	if (cpio_add(pk->cpio, GUEST_PLAN, 0600, plan) || result)
		return -1;
	if (archive_write_close(pk->cpio))
		return fail("cannot write the initramfs: %s", archive_error_string(pk->cpio));
	return 0;
}

/*
 * Return a descriptor of a file in memory, which children inherit, or -1.
 * *@stray_param is set if one of the job's parameters is for no module in it.
 */
int make_initramfs(const struct job *job, const char **stray_param)
{
	struct packer pk = { .job = job, .cpio = must_have(archive_write_new()) };
	int fd = memfd_create("initramfs", 0);
	int result = fd < 0 ? fail_errno("cannot make the initramfs") : pack(&pk, fd);
	const char *param;

	vec_for_each(param, &job->params) {
		char *module __scoped = module_name(param);

		if (!result && !dict_get(&pk.packed, module))
			*stray_param = param;
	}
	archive_write_free(pk.cpio);
	binaries_free(&pk.ours);
	vec_release(&pk.seen);
	vec_release(&pk.unload);
	dict_free(&pk.packed);
	if (result)
		close_scoped(&fd);
	return result ?: fd;
}
