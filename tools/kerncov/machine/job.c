// SPDX-License-Identifier: GPL-2.0
/* Filling in a job: the kernel that it boots. */
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "machine/job.h"
#include "machine/obstacles.h"

static int read_config(struct job *job, const char *path)
{
	static const char *const for_guests[] = {
		"BLK_DEV_INITRD", "BINFMT_ELF", "BINFMT_SCRIPT", "DEVTMPFS", "TMPFS", "PCI",
		"VIRTIO_PCI", "NET_9P", "NET_9P_VIRTIO", "9P_FS", NULL
	};
	struct vec needed __scoped_vec = {}, missing __scoped_vec = {};
	struct vec modules __scoped_items = {};
	const struct arch *arch;
	const char *name;

	if (config_read(&job->config, path))
		return -1;
	arch = config_is_set(&job->config, arch_arm64.option) ? &arch_arm64 : &arch_x86_64;
	if (!config_is_set(&job->config, arch->option))
		return fail("run takes only x86-64 and arm64 kernels; boot this one yourself and use 'kerncov collect'");

	job->machine.arch = arch;
	vec_add_all(&needed, "PROC_FS", "SYSFS", "DEBUG_FS");
	if (!job->remotes.len) {
		vec_add_list(&needed, for_guests);
		vec_add_all(&needed, arch->console_option,
			    arch == &arch_arm64 ? "PCI_HOST_GENERIC" : NULL);
	}
	if (job->machine.disks.len)
		vec_add(&needed, "VIRTIO_BLK");
	if (job->feed == FEED_TERMINAL)
		vec_add(&needed, "UNIX98_PTYS");
	if (job->module_dir && !try_list_dir(job->module_dir, &modules) && modules.len)
		vec_add(&needed, "MODULE_UNLOAD");
	if (job->kunit)
		vec_add(&needed, "KUNIT");
	vec_for_each(name, &needed) {
		if (!config_is_set(&job->config, name))
			vec_add(&missing, name);
	}
	if (!missing.len)
		return 0;
	name = arena_keep(&job->arena, vec_join(&missing, ", CONFIG_"));
	if (strstr(name, "9P"))
		return fail("the kernel lacks CONFIG_%s, which a guest needs; run the tests with --ssh on a machine or a VM that has booted it, or enable what is missing and build it again",
			    name);
	return fail("the kernel lacks CONFIG_%s; enable what is missing and build it again", name);
}

static int use_kernel(struct job *job, const char *kernel)
{
	struct machine *machine = &job->machine;
	bool arm64;

	if (check_image_access(kernel))
		return -1;
	machine->kernel = arena_keep(&job->arena, path_absolute(kernel));
	if (!machine->kernel)
		return -1;
	job->release = arena_keep(&job->arena, kernel_image_release(machine->kernel, &arm64));
	if (!job->release)
		return -1;
	machine->arch = arm64 ? &arch_arm64 : &arch_x86_64;
	if (job->config.text && !config_is_set(&job->config, machine->arch->option))
		return fail("%s is for %s, and the build is not; name the right one with --kernel",
			    kernel, machine->arch->name);
	if (!arch_is_native(machine->arch) && !job->root)
		return fail("an %s kernel cannot run this machine's programs; name a folder with an %s system with --root",
			    machine->arch->name, machine->arch->name);
	return 0;
}

/* With no build of ours, look beside the kernel: in its tree, or in /boot. */
static int use_lone_kernel(struct job *job)
{
	char *tree __scoped = NULL, *dir __scoped = path_dir(job->machine.kernel);
	const char *in_tree, *beside;

	if (use_kernel(job, job->machine.kernel))
		return -1;
	tree = path_clean(path_of("%s/../../../..", job->machine.kernel));
	job->module_root = arena_keep(&job->arena, kernel_find_modules(tree, job->release));
	in_tree = path_of("%s/.config", tree);
	/* An image in /lib/modules/RELEASE has no release in its name, and nor has this. */
	beside = path_of("%s/config%s%s", dir, ends_with(dir, job->release) ? "" : "-",
			 ends_with(dir, job->release) ? "" : job->release);
	if (is_file(in_tree))
		return read_config(job, in_tree);
	return is_file(beside) ? read_config(job, beside) : 0;
}

static void warn_if_stale(const struct work *work)
{
	const struct build *build;

	vec_for_each(build, &work->latest) {
		char *kept __scoped = work_source(work, build, build->source);

		if (files_differ(kept, build->source) > 0)
			notice("the source of %s has changed; run 'kerncov build' to test the new one",
			       build->name);
	}
}

static int use_image(struct job *job, const struct work *work)
{
	const char *kernel = job->machine.kernel, *kept = work_path(work, "kernel/image");

	if (!kernel && is_file(kept))
		kernel = kept;
	kernel = kernel ?: arena_keep(&job->arena, kernel_find_image(work->kdir, work->release));
	if (!kernel)
		return fail("cannot find the image of kernel %s; install the package linux-image-%s, or name it with --kernel",
			    work->release, work->release);
	if (use_kernel(job, kernel))
		return -1;
	if (strcmp(job->release, work->release))
		return fail("%s is kernel %s, but the build is for %s; name the right one with --kernel",
			    kernel, job->release, work->release);
	return 0;
}

/*
 * Settle the kernel, and the configuration and modules that go with it. Either
 * @work holds a build, or the job names a kernel.
 */
int job_find_kernel(struct job *job, const struct work *work)
{
	const struct build *vmlinux = work_latest(work, "vmlinux");

	if (!work->release)
		return use_lone_kernel(job);
	job->release = work->release;
	job->kernel_id = vmlinux ? vmlinux->id : NULL;
	job->module_dir = arena_text(&job->arena, work_path(work, "modules"));
	if (read_config(job, work_path(work, "kernel/config")) ||
	    (!job->remotes.len && use_image(job, work)))
		return -1;

	job->module_root = arena_keep(&job->arena, is_dir(work_path(work, "kernel/lib")) ?
				      xstrdup(work_path(work, "kernel")) :
				      kernel_find_modules(work->kdir, job->release));
	warn_if_stale(work);
	return check_signatures(job);
}

void job_free(struct job *job)
{
	vec_release(&job->machine.append);
	vec_release(&job->machine.qemu_args);
	vec_release(&job->machine.disks);
	vec_release(&job->remotes);
	vec_release(&job->copies);
	vec_release(&job->copied);
	vec_release(&job->params);
	vec_release(&job->shares);
	vec_release(&job->command);
	vec_release(&job->expected);
	vec_release(&job->tests);
	config_free(&job->config);
	arena_free(&job->arena);
}
