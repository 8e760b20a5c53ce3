// SPDX-License-Identifier: GPL-2.0
/* QEMU's command line. */
#include "guest/guest.h"
#include "lib/file.h"
#include "lib/process.h"
#include "vm/qemu.h"

/* no_timer_check: on a busy host the kernel takes a late timer for a broken one. */
#define KERNEL_ARGS	"console=ttyS0 loglevel=5 oops=panic panic=-1 no_timer_check " \
			"rdinit=" GUEST_INIT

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

static void add_share(struct vec *argv, struct arena *arena, const char *tag, const char *path,
		      const char *more)
{
	vec_add_all(argv, "-fsdev",
		    arena_format(arena, "local,id=%s,path=%s,security_model=none,multidevs=remap%s",
				 tag, quote(arena, path), more),
		    "-device",
		    arena_format(arena, "virtio-9p-pci,fsdev=%s,mount_tag=%s", tag, tag));
}

/*
 * QEMU moves on from a /dev/kvm that does not open. But some cloud machines have
 * one with no hardware behind it, which opens and then hangs an ordinary guest.
 * And only emulation can count instructions.
 */
static bool may_use_kvm(const struct machine *machine)
{
	char *cpus __scoped = try_read_text("/proc/cpuinfo");

	return cpus && (strstr(cpus, " vmx ") || strstr(cpus, " svm ")) &&
	       !vec_has(&machine->qemu_args, "-icount");
}

static void add_hardware(struct vec *argv, struct arena *arena, const struct machine *machine,
			 int ram)
{
	/* Without a unit, -m takes megabytes and a backend bytes. */
	const char *unit = machine->memory[strspn(machine->memory, "0123456789")] ? "" : "M";
	const bool kvm = may_use_kvm(machine);

	vec_add_all(argv, "-machine", kvm ? "accel=kvm:tcg" : "accel=tcg");
	vec_add_all(argv, "-m", machine->memory, "-machine", "memory-backend=kerncov-ram", "-object",
		    arena_format(arena,
				 "memory-backend-file,id=kerncov-ram,size=%s%s,mem-path=" FD_PATH ",share=on",
				 quote(arena, machine->memory), unit, ram));
	/*
	 * Five-level paging slows emulation. So does the promise of a fast "rep movsb",
	 * with which the kernel then copies, and which QEMU emulates byte by byte.
	 */
	vec_add_all(argv, "-cpu", kvm ? "max,la57=off" : "max,la57=off,erms=off,fsrm=off");
	/* Without ACPI, a kernel finds one CPU a socket. */
	vec_add_all(argv, "-smp",
		    arena_format(arena, "%ld,sockets=%ld", machine->cpus, machine->cpus));
}

/* Fill @argv, with words in @arena. */
int qemu_command(struct vec *argv, struct arena *arena, const struct job *job,
		 const struct qemu_files *files)
{
	const char *qemu = arena_keep(arena, need_program("qemu-system-x86_64", "qemu-system-x86"));
	const struct machine *machine = &job->machine;
	char *append __scoped = vec_join(&machine->append, " ");

	if (!qemu)
		return -1;
	vec_add_all(argv, qemu, "-nodefaults", "-display", "none", "-no-reboot");
	add_hardware(argv, arena, machine, files->ram);
	vec_add_all(argv, "-chardev",
		    arena_format(arena, "file,id=console,path=%s", quote(arena, files->console)),
		    "-serial", "chardev:console");
	vec_add_all(argv, "-kernel", machine->kernel, "-initrd",
		    arena_format(arena, FD_PATH, files->initramfs), "-append",
		    arena_format(arena, KERNEL_ARGS " %s", append));

	add_share(argv, arena, "root", "/", ",readonly=on");
	add_share(argv, arena, "exchange", files->exchange, "");
	for (size_t i = 0; i < job->shares.len; i++)
		add_share(argv, arena, path_of("share%zu", i), job->shares.at[i], "");
	vec_add_list(argv, (const char *const *)machine->qemu_args.at);
	return 0;
}
