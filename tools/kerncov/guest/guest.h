/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What "kerncov run" and its guest agree on.
 *
 * The initramfs holds this program, linked statically, as GUEST_INIT, the
 * modules, and GUEST_PLAN: "key value" lines, in the order that they apply.
 *
 *	early FILE	a module needed to mount the host's files
 *	keep PATH	a host path that stays visible under the guest's own /tmp
 *	share PATH	a writable share; the n-th has the 9p tag "share<n>"
 *	modprobe DIR	the folder above the kernel's lib/modules
 *	helper FILE	an in-kernel module that the user's may need
 *	runtime FILE	kerncov.ko
 *	module FILE	one of the user's, named after the module
 *	params TEXT	parameters for the next module
 *	unload NAME	a module to remove after the command
 *	dir PATH, env NAME=VALUE, arg WORD	the command, if any
 *	test TEXT	a shell command, to get a capture of its own
 *	kunit 1		so does each KUnit suite that can be rerun
 *	name TEXT	for the capture of the whole run
 *
 * Results return through files in the share "exchange". That needs no kernel
 * option beyond 9p, and keeps the command's output apart from the console.
 *
 * Output of any length passes through a few small files there. Each stream, 1
 * and 2, is a series of segments. The host creates them ahead, and removes each
 * one that it has read to GUEST_SEGMENT_SIZE. The guest waits for the next to
 * exist, so a slow reader holds the command up, as it would through a pipe.
 */
#ifndef KERNCOV_GUEST_GUEST_H
#define KERNCOV_GUEST_GUEST_H

#include "lib/base.h"

#define GUEST_INIT	"/kerncov-guest"
#define GUEST_PLAN	"plan"

#define GUEST_SEGMENT	"output-%d-%lu"	/* with the stream, and a number from 0 */
#define GUEST_SEGMENT_SIZE 0x100000UL
#define GUEST_CLOSED	"closed-%d"	/* from the host: nobody reads this stream any more */
#define GUEST_CAPTURE	"capture.tar"
#define GUEST_TESTS	"tests"		/* a folder of captures */
#define GUEST_CURRENT	"current"	/* the name of a test, while it runs */
#define GUEST_RERUN	"rerun"		/* a "suite NAME" line for each */
#define GUEST_LOAD_FAILED "load-failed"
#define GUEST_STATUS	"status"	/* the exit status; the guest's last act */

char *test_file_name(size_t number, const char *test);
__noreturn void guest_main(void);

#endif /* KERNCOV_GUEST_GUEST_H */
