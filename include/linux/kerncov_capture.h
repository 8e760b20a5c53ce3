/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names and text rules of a capture, shared by the runtime and the tool.
 * Documentation/formats.rst describes the format.
 */
#ifndef _LINUX_KERNCOV_CAPTURE_H
#define _LINUX_KERNCOV_CAPTURE_H

#define CAPTURE_VERSION		"1"
#define CAPTURE_ROOT		"sys/kernel/debug/"
#define CAPTURE_GCOV		CAPTURE_ROOT "gcov/"
#define CAPTURE_PROFILES	CAPTURE_ROOT "llvm-cov/"
#define CAPTURE_BUILDS		CAPTURE_ROOT "kerncov/builds/"
#define CAPTURE_MARK		CAPTURE_ROOT "kerncov/capture"
#define CAPTURE_MARK_TEXT	"kerncov capture " CAPTURE_VERSION "\n"
#define CAPTURE_MANIFEST	CAPTURE_ROOT "kerncov/manifest"

/* A manifest holds these bytes as a backslash and three octal digits. */
static inline int capture_escapes(unsigned char c)
{
	return c < ' ' || c == '\\' || c == 0x7f;
}

#endif /* _LINUX_KERNCOV_CAPTURE_H */
