/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names and text rules of a capture, shared by the runtime and the tool.
 * Documentation/formats.rst describes the format.
 */
#ifndef _LINUX_KERNCOV_CAPTURE_H
#define _LINUX_KERNCOV_CAPTURE_H

#ifdef __KERNEL__
#include <linux/kernel.h>
#else
#include <stdio.h>
#endif

#define CAPTURE_VERSION		"1"
#define CAPTURE_ROOT		"sys/kernel/debug/"
#define CAPTURE_GCOV_DIR	"gcov"
#define CAPTURE_PROFILES_DIR	"llvm-cov"
#define CAPTURE_GCOV		CAPTURE_ROOT CAPTURE_GCOV_DIR "/"
#define CAPTURE_PROFILES	CAPTURE_ROOT CAPTURE_PROFILES_DIR "/"
#define CAPTURE_BUILDS		CAPTURE_ROOT "kerncov/builds/"
#define CAPTURE_MARK		CAPTURE_ROOT "kerncov/capture"
#define CAPTURE_MARK_TEXT	"kerncov capture " CAPTURE_VERSION "\n"
#define CAPTURE_MANIFEST	CAPTURE_ROOT "kerncov/manifest"

#define CAPTURE_FOLDER_MAX	128

/**
 * capture_folder() - where a build's files of one format go
 * @out: room for CAPTURE_FOLDER_MAX bytes
 * @dir: CAPTURE_GCOV_DIR or CAPTURE_PROFILES_DIR
 * @id: the build ID in hex, of 64 digits at most; "" if there is none
 * @conflict: 0 unless conflicting builds share the file's name. Then 1, and higher for each
 *	further file of that name and @id, which only a sum of captures can have.
 *
 * Return: @out, which ends in a slash.
 */
static inline char *capture_folder(char *out, const char *dir, const char *id,
				   unsigned int conflict)
{
	if (!conflict)
		snprintf(out, CAPTURE_FOLDER_MAX, CAPTURE_ROOT "%s/", dir);
	else if (conflict == 1 && *id)
		snprintf(out, CAPTURE_FOLDER_MAX, CAPTURE_BUILDS "%.64s/%s/", id, dir);
	else
		snprintf(out, CAPTURE_FOLDER_MAX, CAPTURE_BUILDS "%.64s-%u/%s/",
			 *id ? id : "unknown", conflict, dir);
	return out;
}

/* A manifest holds these bytes as a backslash and three octal digits. */
static inline int capture_escapes(unsigned char c)
{
	return c < ' ' || c == '\\' || c == 0x7f;
}

#endif /* _LINUX_KERNCOV_CAPTURE_H */
