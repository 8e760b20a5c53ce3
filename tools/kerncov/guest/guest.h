/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What "kerncov run" and its guest agree on.
 *
 * The initramfs holds this program, linked statically, as GUEST_INIT, the
 * modules, and GUEST_PLAN: "key value" lines, in the order that they apply.
 *
 *	early FILE	a module needed to mount the host's files
 *	root DIR	the guest's root is not the host's, but the share "root"
 *	keep PATH	a host path that stays visible under the guest's own /tmp
 *	folder HOW	the current folder is an "overlay", or the "copy" in GUEST_FOLDER
 *	show DIR	a host folder to mount read-only at the same path
 *	index DIR	where GUEST_INDEX goes, for modprobe
 *	kernel-modules DIR	the host folder for GUEST_KERNEL_MODULES
 *	modprobe LINE	of its configuration
 *	share PATH	a writable share; the n-th has the 9p tag "share<n>"
 *	helper FILE	an in-kernel module that the user's may need
 *	runtime FILE	kerncov.ko
 *	module FILE	one of the user's, named after the module
 *	in-tree FILE	that one came with its kernel, and may find no hardware
 *	later FILE	an in-kernel module that the user's want loaded after them
 *	params TEXT	parameters for the next module
 *	unload NAME	a module to remove after the command
 *	dir PATH, env NAME=VALUE, arg WORD	the command, if any
 *	bell DEVICE	it gets standard input; this is the console
 *	terminal 1	through a terminal
 *	tests 1		after the command, ask for tests
 *	kunit 1		and name the KUnit suites that can be rerun
 *	sweep 1		load nothing of the user's, run no command, and ask for steps
 *
 * Results return through files in the share "exchange". That needs no kernel
 * option beyond 9p, and keeps the command's output apart from the console.
 *
 * The guest asks for each test with a GUEST_REQUEST. That has the "status" and
 * "milliseconds" of the test before, "late" if it was killed, and a "suite" line
 * for each that can be rerun. The host answers with a GUEST_ORDER, which has a
 * "command" or a "suite", a "timeout" and the seconds to "settle", or is empty if no
 * test is left. The next request has "unsettled" if those seconds were not enough.
 *
 * In a sweep an order is a "step" instead. A test's has a "command", or else is the plan's,
 * and gets a capture only with "capture". The value of "faults" goes to the runtime's file
 * of that name first, and each request ends with that file's text. When a step's time is
 * up, GUEST_BLOCKED names the user's function that it is waiting in, if any.
 *
 * The kernel's log comes as the records of /dev/kmsg: those of the boot in
 * GUEST_BOOT_LOG, and then the new ones, if any, in GUEST_LOG before each request and
 * before the status. A line that is no record stands for some that are missing.
 *
 * A guest that finds no room in the share removes GUEST_ROOM, which needs none, and
 * waits to be stopped.
 *
 * Output of any length passes through a few small files there. Each stream, 1
 * and 2, is a series of segments. The host creates them ahead, and removes each
 * one that it has read to GUEST_SEGMENT_SIZE. The guest waits for the next to
 * exist, so a slow reader holds the command up, as it would through a pipe.
 *
 * Input passes through GUEST_INPUT, a chunk at a time. The guest removes that file
 * when it is ready, and again whenever the command has read all of it. The host
 * then puts the next chunk there, an empty one for the end, and sends a bell to the
 * console. So the guest never polls, which a measured kernel would count.
 *
 * A machine that ssh reaches has no share. There the same program runs as the agent, and
 * each side has an exchange of its own. The link between them carries frames, each a
 * struct link_head and its data. The agent starts with GUEST_HELLO, and the host answers with
 * GUEST_VISIT, which is more of the plan, and with the initramfs as GUEST_ARCHIVE. The plan
 * has none of the lines about mounts, folders and the environment, but these:
 *
 *	machine NAME	what the user calls it
 *	build NAME ID	the build ID of vmlinux, or of one of the user's modules
 *	needs NAME	a module that the host lacks, for the machine's modprobe
 *	wants NAME	likewise, but the run can do without it
 *
 * The host cannot read a machine's memory, so all counts go home as they are made: each
 * stretch that is no test as a GUEST_PART, or all up to the first test as GUEST_CHECKPOINT.
 * With reserved RAM, GUEST_BASELINE has the counts before the run. When the host has lost an
 * agent, it gives the next one that one's hello as GUEST_REVISIT, with the "boot" of that
 * baseline. This agent only ends the earlier one, or sends GUEST_PREVIOUS.
 */
#ifndef KERNCOV_GUEST_GUEST_H
#define KERNCOV_GUEST_GUEST_H

#include "lib/base.h"

#define GUEST_INIT	"/kerncov-guest"
#define GUEST_PLAN	"plan"
#define GUEST_FOLDER	"folder"
#define GUEST_INDEX	"index"
#define GUEST_MODULES	"modules"	/* on a machine, the user's by the names of their files */
#define GUEST_AGENT	"kerncov-agent."	/* how the name of its file starts */

#define GUEST_KERNEL_MODULES "/run/kerncov/kernel-modules"
#define GUEST_RUNTIME	"kerncov"	/* the module's name */

#define GUEST_INPUT	"input"
#define GUEST_INPUT_TAKEN "input-taken"	/* how much of the last chunk the command has read */
#define GUEST_WINDOW	"window"	/* the terminal's struct winsize */
#define BELL_INPUT	'i'
#define BELL_WINDOW	'w'

#define GUEST_SEGMENT	"output-%d-%lu"	/* with the stream, and a number from 0 */
#define GUEST_SEGMENT_SIZE 0x100000UL
#define GUEST_CLOSED	"closed-%d"	/* from the host: nobody reads this stream any more */
#define GUEST_CAPTURE	"capture.tar"
#define GUEST_TEST_CAPTURE "test.tar"	/* of the test before the request */
#define GUEST_REQUEST	"request-%lu"	/* with a number from 0 */
#define GUEST_ORDER	"order-%lu"	/* with that of the request */
#define GUEST_BLOCKED	"blocked"
#define GUEST_BOOT_LOG	"boot-log"
#define GUEST_LOG	"log"
#define GUEST_ROOM	"room"
#define GUEST_STARTED	"started"	/* before the user's modules */
#define GUEST_LOADED	"loaded"	/* after them, and before any command */
#define GUEST_LOAD_FAILED "load-failed"
#define GUEST_STATUS	"status"	/* the exit status; the guest's last act */

#define GUEST_HELLO	"hello"
#define GUEST_VISIT	"visit"
#define GUEST_REVISIT	"revisit"
#define GUEST_ARCHIVE	"archive"
#define GUEST_PART	"part.tar"
#define GUEST_CHECKPOINT "checkpoint.tar"
#define GUEST_BASELINE	"baseline.tar"
#define GUEST_PREVIOUS	"previous.tar"

enum link_kind {
	LINK_PING,		/* to which a machine that has rebooted answers with a reset */
	LINK_STDOUT,		/* these two have the numbers of their streams */
	LINK_STDERR,
	LINK_FILE,		/* for the other side's exchange */
	LINK_REMOVE,
	LINK_RECORD,		/* of the kernel's log, as it comes; for the console */
	LINK_BELL,
	LINK_END,		/* the host wants no more, or the agent has left all as it was */
};

struct link_head {
	__u32 kind;
	__u32 size;
	char name[32];
};

#define STEP_LOAD	"load"
#define STEP_SET_UP	"set-up"
#define STEP_TEST	"test"
#define STEP_UNLOAD	"unload"	/* after ending what the set-up has left running */
#define STEP_SETTLE	"settle"	/* give frees that are on their way some time */

static inline bool lacks_room(int error)
{
	return error == ENOSPC || error == EDQUOT;
}

__noreturn void guest_main(void);
int agent_main(const char *self);

#endif /* KERNCOV_GUEST_GUEST_H */
