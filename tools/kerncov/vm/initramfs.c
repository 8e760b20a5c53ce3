// SPDX-License-Identifier: GPL-2.0
/* The guest's initramfs: its init, its modules in load order, and the plan of guest.h. */
#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>

#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/record.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "vm/initramfs.h"
#include "vm/plan.h"
#include "work/binary.h"

#define RUNTIME	"kerncov"

struct packer {
	const struct job *job;
	struct archive *cpio;
	FILE *plan;
	struct vec ours;	/* struct binary: the work folder's modules */
	struct vec seen;	/* names of those */
	struct vec unload;	/* likewise, in load order */
	struct dict packed;	/* by the name of any module */
};

/* This frees the blob's data. */
static int add_entry(struct packer *pk, const char *name, mode_t mode, struct blob blob)
{
	struct archive_entry *entry = must_have(archive_entry_new());
	int result = 0;

	archive_entry_copy_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | mode);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)blob.size);
	if (archive_write_header(pk->cpio, entry) ||
	    archive_write_data(pk->cpio, blob.data, blob.size) != (ssize_t)blob.size)
		result = fail("cannot write the initramfs: %s", archive_error_string(pk->cpio));
	archive_entry_free(entry);
	free(blob.data);
	return result;
}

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
	return read_unpacked(path, FILE_LIMIT, &blob) ?: add_entry(pk, file, 0644, blob);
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
		if (path && add_module(pk, key, module, path))
			return -1;
	}
	return text ? 0 : -1;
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

	if (!strcmp(module->name, RUNTIME))
		return add_module(pk, "runtime", module->name, module->path);
	/* A module that the guest's own files depend on has to stay. */
	if (!dict_get(&pk->packed, module->name))
		vec_add(&pk->unload, module->name);
	return pk->job->no_load ? 0 : add_module(pk, "module", module->name, module->path);
}

static int add_modules(struct packer *pk)
{
	static const char *const early[][2] = {
		{ "VIRTIO_PCI", "virtio_pci" },
		{ "NET_9P_VIRTIO", "9pnet_virtio" },
		{ "9P_FS", "9p" },
	};
	const struct job *job = pk->job;
	struct vec files __scoped_items = {};
	const struct binary *module;
	const char *file;

	for (size_t i = 0; i < ARRAY_SIZE(early); i++) {
		if (!strcmp(config_value(&job->config, early[i][0]), "m") &&
		    add_kernel_module(pk, "early", early[i][1]))
			return -1;
	}

	if (job->module_dir && try_list_dir(job->module_dir, &files) && errno != ENOENT)
		return fail_errno("cannot read %s", job->module_dir);
	vec_for_each(file, &files) {
		if (ends_with(file, ".ko") &&
		    binary_read(&pk->ours, path_of("%s/%s", job->module_dir, file), NULL))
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

static int pack(struct packer *pk, int fd)
{
	char *path __scoped = tool_file("kerncov-static");
	struct blob init, plan;
	int result;

	if (archive_write_set_format_cpio_newc(pk->cpio) || archive_write_open_fd(pk->cpio, fd))
		return fail("cannot start the initramfs: %s", archive_error_string(pk->cpio));
	if (!path || read_file(path, &init) || add_entry(pk, GUEST_INIT, 0755, init))
		return -1;

	pk->plan = blob_open(&plan);
	result = add_modules(pk) ?: plan_commands(pk->plan, pk->job);
	blob_close(pk->plan);
	if (add_entry(pk, GUEST_PLAN, 0600, plan) || result)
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
