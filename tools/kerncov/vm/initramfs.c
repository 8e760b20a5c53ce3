// SPDX-License-Identifier: GPL-2.0
/* The guest's initramfs: its init, its modules in load order, and the plan of guest.h. */
#include <archive.h>
#include <archive_entry.h>

#include "work/binary.h"
#include "guest/guest.h"
#include "vm/initramfs.h"
#include "work/kernel.h"
#include "lib/legacy.h"

#define RUNTIME	"kerncov"

struct packer {
	const struct job *job;
	struct archive *cpio;
	FILE *plan;
	struct dict ours;	/* struct binary, by name */
	struct vec seen;	/* module names */
	struct vec packed;	/* likewise */
	struct vec unload;	/* likewise, in load order */
};

static void add_entry(struct packer *pk, const char *name, mode_t mode, struct blob blob)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_copy_pathname(entry, name);
	archive_entry_set_mode(entry, mode);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)blob.size);
	if (archive_write_header(pk->cpio, entry) ||
	    archive_write_data(pk->cpio, blob.data, blob.size) != (ssize_t)blob.size)
		errx(1, "cannot write the initramfs: %s", archive_error_string(pk->cpio));
	archive_entry_free(entry);
	free(blob.data);
}

static void add_module(struct packer *pk, const char *key, const char *name, const char *path)
{
	char *file = format("%s.ko", name);
	struct vec params = {};
	const char *param, *problem;
	struct blob blob;

	if (vec_has(&pk->packed, name))
		return;
	vec_add(&pk->packed, name);

	vec_for_each(param, &pk->job->params) {
		const char *setting = strchr(param, '.') + 1, *value = strchr(setting, '=') + 1;

		if (!strcmp(module_name(param), name))
			vec_add(&params, format(strpbrk(value, " \t\n") ? "%.*s\"%s\"" : "%.*s%s",
						(int)(value - setting), setting, value));
	}
	put_record(pk->plan, "params", vec_join(&params, " "));
	put_record(pk->plan, key, file);
	problem = read_decompressed(path, FILE_LIMIT, &blob);
	if (problem)
		errx(1, "%s %s", escape(path), problem);
	add_entry(pk, file, AE_IFREG | 0644, blob);
}

/* Add the kernel's module @name and all that it needs, in modprobe's order. */
static void add_kernel_module(struct packer *pk, const char *key, const char *name)
{
	const struct job *job = pk->job;
	struct vec argv = {};
	char *text = NULL, *line;

	if (job->module_root) {
		vec_add_all(&argv, need_program("modprobe", "kmod"), "-C", "/dev/null", "-d",
			    job->module_root, "-S", job->release, "--show-depends", "--", name);
		text = output_of(&argv);
	}
	if (!text)
		errx(1, "the guest needs the module %s, which is not in the work folder or in /lib/modules/%s; install that kernel's modules",
		     escape(name), escape(job->release));

	while ((line = strsep(&text, "\n"))) {
		char *path = (char *)after(line, "insmod ");

		if (!path)
			continue;
		if (ends_with(path, " "))
			path[strlen(path) - 1] = '\0';
		add_module(pk, key, module_name(path_base(path)), path);
	}
}

/* Add one of the work folder's modules, after those that it depends on. */
static void add_our_module(struct packer *pk, const struct binary *module)
{
	const char *name;

	if (vec_has(&pk->seen, module->name))
		return;
	vec_add(&pk->seen, module->name);

	vec_for_each(name, &module->depends) {
		const struct binary *other = dict_get(&pk->ours, name);

		if (other)
			add_our_module(pk, other);
		else
			add_kernel_module(pk, "helper", name);
	}

	if (!strcmp(module->name, RUNTIME)) {
		add_module(pk, "runtime", module->name, module->path);
		return;
	}
	/* A module that the guest's own files depend on has to stay. */
	if (!vec_has(&pk->packed, module->name))
		vec_add(&pk->unload, module->name);
	if (!pk->job->no_load)
		add_module(pk, "module", module->name, module->path);
}

static void add_modules(struct packer *pk)
{
	static const char *const early[][2] = {
		{ "VIRTIO_PCI", "virtio_pci" },
		{ "NET_9P_VIRTIO", "9pnet_virtio" },
		{ "9P_FS", "9p" },
	};
	const struct job *job = pk->job;
	struct vec files = {}, modules = {};
	struct binary *module;
	const char *text;

	for (size_t i = 0; i < ARRAY_SIZE(early); i++) {
		if (job->config && !strcmp(config_value(job->config, early[i][0]), "m"))
			add_kernel_module(pk, "early", early[i][1]);
	}

	if (job->module_dir)
		files = list_dir(job->module_dir);
	vec_for_each(text, &files) {
		if (!ends_with(text, ".ko"))
			continue;
		OR_EXIT(binary_read(&modules, format("%s/%s", job->module_dir, text), NULL));
		module = modules.at[modules.len - 1];
		dict_put(&pk->ours, module->name, module);
	}
	vec_for_each(module, &modules)
		add_our_module(pk, module);
	for (size_t i = pk->unload.len; i--;)
		put_record(pk->plan, "unload", pk->unload.at[i]);

	vec_for_each(text, &job->params) {
		if (!vec_has(&pk->packed, module_name(text)))
			errx(EXIT_USAGE, "--param %s: this run loads no such module", escape(text));
	}
}

/* The guest has its own /tmp, /run and /dev/shm. Let @path show through them. */
static void keep(struct packer *pk, const char *path)
{
	static const char *const covered[] = { "/tmp", "/run", "/dev/shm" };

	for (size_t i = 0; path && i < ARRAY_SIZE(covered); i++) {
		const char *rest = path_below(path, covered[i]), *name;
		struct vec names = {};

		/* Keep its whole top folder: tests reach for their neighbours. */
		if (rest && *rest)
			vec_add(&names, format("%.*s", (int)strcspn(rest + 1, "/"), rest + 1));
		else if (rest && !strcmp(path, path_absolute(".")))
			names = list_dir(path);
		vec_for_each(name, &names)
			put_record(pk->plan, "keep", format("%s/%s", covered[i], name));
	}
}

static void add_command(struct packer *pk)
{
	const struct job *job = pk->job;
	char *dir = path_absolute(".");
	const char *text;

	put_record(pk->plan, "dir", dir);
	put_record(pk->plan, "modprobe", job->module_root);
	keep(pk, dir);
	keep(pk, job->module_root);
	keep(pk, job->module_dir);
	keep(pk, tool_file(""));
	keep(pk, job->command.len ? find_program(job->command.at[0]) : NULL);
	put_record(pk->plan, "name", job->name);
	put_record(pk->plan, "kunit", job->kunit ? "1" : NULL);
	vec_for_each(text, &job->tests)
		put_record(pk->plan, "test", text);
	vec_for_each(text, &job->shares)
		put_record(pk->plan, "share", text);
	vec_for_each(text, &job->command) {
		put_record(pk->plan, "arg", text);
		/* Files that it names are inputs. */
		if (is_file(text))
			keep(pk, path_absolute(text));
	}

	for (char **setting = environ; *setting; setting++)
		put_record(pk->plan, "env", *setting);
	put_record(pk->plan, "env",
		   format("PATH=%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin"));
	put_record(pk->plan, "env", "TMPDIR=/tmp");
	if (job->module_dir)
		put_record(pk->plan, "env", format("KERNCOV_MODULES=%s", job->module_dir));
}

void write_initramfs(const char *path, const struct job *job)
{
	struct packer pk = { .job = job, .cpio = archive_write_new() };
	struct blob plan = {};

	pk.plan = open_memstream(&plan.data, &plan.size);
	if (!pk.plan || archive_write_set_format_cpio_newc(pk.cpio) ||
	    archive_write_open_filename(pk.cpio, path))
		err(1, "cannot create %s", escape(path));

	add_entry(&pk, GUEST_INIT, AE_IFREG | 0755, must_read(tool_file("kerncov-static")));
	add_modules(&pk);
	add_command(&pk);
	fclose(pk.plan);
	add_entry(&pk, GUEST_PLAN, AE_IFREG | 0600, plan);
	if (archive_write_close(pk.cpio))
		errx(1, "cannot write %s: %s", escape(path), archive_error_string(pk.cpio));
	archive_write_free(pk.cpio);
}
