// SPDX-License-Identifier: GPL-2.0
/* QEMU's command line. */
#include "guest/guest.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"
#include "machine/disks.h"
#include "machine/qemu.h"
#include "machine/shares.h"

/* no_timer_check: on a busy host the kernel takes a late timer for a broken one. */
#define KERNEL_ARGS	"console=%s loglevel=5 %s panic=-1 no_timer_check rdinit=" GUEST_INIT

/* QEMU's options are lists, in which a comma is written twice. */
static const char *quote(struct arena *arena, const char *text)
{
	char *quoted = arena_alloc(arena, 2 * strlen(text) + 1, 1), *out = quoted;

	for (; *text; text++) {
		*out++ = *text;
		if (*text == ',')
			*out++ = ',';
	}
	return quoted;
}

/* QEMU takes one dash or two. */
static bool is_option(const char *word, const char *name)
{
	return *word == '-' && !strcmp(word + 1 + (word[1] == '-'), name);
}

/* The word after the user's last -@name, "" if that is the last word, or NULL if there is none. */
static const char *user_option(const struct machine *machine, const char *name)
{
	const char *value = NULL;

	for (size_t i = 0; i < machine->qemu_args.len; i++) {
		if (is_option(machine->qemu_args.at[i], name))
			value = i + 1 < machine->qemu_args.len ? machine->qemu_args.at[i + 1] : "";
	}
	return value;
}

/* Likewise, what follows @setting in a -machine. */
static const char *user_setting(const struct machine *machine, const char *setting)
{
	const char *value = NULL, *word;

	vec_for_each(word, &machine->qemu_args) {
		const char *next = machine->qemu_args.at[i_word + 1];

		if ((is_option(word, "machine") || is_option(word, "M")) && next &&
		    strstr(next, setting))
			value = strstr(next, setting) + strlen(setting);
	}
	return value;
}

/* QEMU lets a later -cpu replace ours, but not a later -accel or -smp. */
static void add_cpus(struct vec *argv, struct arena *arena, const struct machine *machine)
{
	const char *accel = user_option(machine, "accel") ?: user_setting(machine, "accel=") ?:
			    user_option(machine, "enable-kvm") ? "kvm" : NULL;

	if (!accel) {
		/* Only emulation can count instructions. */
		accel = arch_has_kvm(machine->arch) && !user_option(machine, "icount") ?
			"kvm:tcg" : "tcg";
		vec_add_all(argv, "-machine", arena_format(arena, "accel=%s", accel));
	}
	vec_add_all(argv, "-cpu",
		    after(accel, "kvm") ? machine->arch->kvm_cpu : machine->arch->emulated_cpu);
	/* Without ACPI, a kernel finds one CPU a socket. */
	if (!user_option(machine, "smp"))
		vec_add_all(argv, "-smp",
			    arena_format(arena, "%ld,sockets=%ld", machine->cpus, machine->cpus));
}

/* Whether the guest's memory is in our file, from which counts can be recovered. */
bool qemu_has_our_memory(const struct machine *machine)
{
	return !user_option(machine, "numa") && !user_option(machine, "mem-path") &&
	       !user_setting(machine, "memory-backend=");
}

static void add_memory(struct vec *argv, struct arena *arena, const struct machine *machine,
		       int ram)
{
	const char *users = user_option(machine, "m"), *size = machine->memory, *unit;

	if (users && strstr(users, "size="))
		users = strstr(users, "size=") + strlen("size=");
	if (users && strcspn(users, ",") == strcspn(users, ",="))
		size = arena_format(arena, "%.*s", (int)strcspn(users, ","), users);
	vec_add_all(argv, "-m", size);
	if (!qemu_has_our_memory(machine))
		return;
	/* Without a unit, -m takes megabytes and a backend bytes. */
	unit = size[strspn(size, "0123456789")] ? "" : "M";
	vec_add_all(argv, "-machine", "memory-backend=kerncov-ram", "-object",
		    arena_format(arena,
				 "memory-backend-file,id=kerncov-ram,size=%s%s,mem-path=" FD_PATH ",share=on",
				 quote(arena, size), unit, ram));
}

static void add_share(struct vec *argv, struct arena *arena, const char *tag, const char *path,
		      const char *model)
{
	vec_add_all(argv, "-fsdev",
		    arena_format(arena, "local,id=%s,path=%s,multidevs=remap,security_model=%s",
				 tag, quote(arena, path), model),
		    "-device",
		    arena_format(arena, "virtio-9p-pci,fsdev=%s,mount_tag=%s", tag, tag));
}

static void add_shares(struct vec *argv, struct arena *arena, const struct job *job,
		       const char *exchange)
{
	const struct share *share;

	add_share(argv, arena, "host", "/", "none,readonly=on");
	add_share(argv, arena, "exchange", exchange, "none");
	if (job->root)
		add_share(argv, arena, "root", job->root, "none,readonly=on");
	vec_for_each(share, &job->shares)
		add_share(argv, arena, path_of("share%zu", i_share), share->path,
			  share->mapped ? "mapped-xattr" : "none");
}

/* The guest's kernel names them in this order. */
static int add_disks(struct vec *argv, struct arena *arena, const struct machine *machine,
		     const char *dir)
{
	for (size_t i = 0; i < machine->disks.len; i++) {
		const struct disk *disk = machine->disks.at[i];
		const char *file = disk_file(disk, arena, path_of("%s/disk-%zu", dir, i));

		if (!file)
			return -1;
		/* By default, QEMU would pause the guest when the host has no room. */
		vec_add_all(argv, "-drive",
			    arena_format(arena,
					 "if=none,id=kerncov-disk%zu,file=%s,format=%s,werror=report%s%s",
					 i, quote(arena, file), disk->qcow2 ? "qcow2" : "raw",
					 disk->file ? "" : ",cache=unsafe,discard=unmap",
					 disk->read_only ? ",readonly=on" : ""),
			    "-device",
			    arena_format(arena, "virtio-blk-pci,drive=kerncov-disk%zu", i));
	}
	return 0;
}

/*
 * An oops ends the guest. But KUnit's fault tests cause one on purpose, before init
 * starts or when they are rerun. KUnit itself fails any other test that does.
 */
static const char *on_oops(const struct job *job)
{
	if (!config_is_set(&job->config, "KUNIT_FAULT_TEST"))
		return "oops=panic";
	return job->kunit ? "" : "sysctl.kernel.panic_on_oops=1";
}

/* No guest works without our settings, so those of a user's -append come after them. */
static void add_kernel_args(struct vec *argv, struct arena *arena, const struct job *job)
{
	const struct machine *machine = &job->machine;
	char *append __scoped = vec_join(&machine->append, " ");
	const char *more = user_option(machine, "append");
	/* Only the boot's log tells in which suite a complaint came, so it must fit. */
	const char *log = config_is_set(&job->config, "KUNIT") ? " log_buf_len=1M" : "";

	vec_add_all(argv, "-append",
		    arena_format(arena, KERNEL_ARGS "%s %s%s%s", machine->arch->console,
				 on_oops(job), log, append, more ? " " : "", more ?: ""));
}

/* Fill @argv, with words in @arena. The user's own words override ours. */
int qemu_command(struct vec *argv, struct arena *arena, const struct job *job,
		 const struct qemu_files *files)
{
	const struct machine *machine = &job->machine;
	const struct arch *arch = machine->arch;
	const char *qemu = arena_keep(arena, need_program(arch->qemu, arch->package));

	if (!qemu)
		return -1;
	vec_add_all(argv, qemu, "-nodefaults", "-display", "none", "-no-reboot");
	if (arch->board)
		vec_add_all(argv, "-machine", arch->board);
	add_cpus(argv, arena, machine);
	add_memory(argv, arena, machine, files->ram);
	vec_add_all(argv, "-chardev",
		    arena_format(arena, "pipe,id=console,path=%s/" QEMU_CONSOLE,
				 quote(arena, files->dir)),
		    "-serial", "chardev:console");
	vec_add_all(argv, "-kernel",
		    files->vmlinux < 0 ? machine->kernel :
					 arena_format(arena, FD_PATH, files->vmlinux),
		    "-initrd", arena_format(arena, FD_PATH, files->initramfs));
	add_shares(argv, arena, job, files->exchange);
	if (add_disks(argv, arena, machine, files->dir))
		return -1;
	add_kernel_args(argv, arena, job);
	vec_add_list(argv, (const char *const *)machine->qemu_args.at);
	if (user_option(machine, "append"))
		add_kernel_args(argv, arena, job);
	return 0;
}
