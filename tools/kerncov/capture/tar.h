/* SPDX-License-Identifier: GPL-2.0 */
/* The tar format, and writing a capture's tar file into memory. */
#ifndef KERNCOV_CAPTURE_TAR_H
#define KERNCOV_CAPTURE_TAR_H

#include <tar.h>

#include "lib/base.h"

#define TAR_BLOCK	512

/* Types of entry, besides those of <tar.h>. */
#define TAR_LONG_LINK	'K'
#define TAR_LONG_NAME	'L'
#define TAR_SPARSE	'S'
#define TAR_PAX		'x'
#define TAR_PAX_GLOBAL	'g'

struct tar_header {
	char name[100];
	char mode[8];
	char uid[8];
	char gid[8];
	char size[12];
	char mtime[12];
	char checksum[8];
	char type;
	char link[100];
	char magic[8];		/* and the version */
	char owners_and_device[80];
	char folder[155];
	char unused[12];
};

static inline size_t tar_padding(size_t size)
{
	return -size % TAR_BLOCK;
}

/* It must not move between tar_start() and tar_finish(). */
struct tar {
	FILE *file;
	struct blob blob;
};

unsigned int tar_checksum(const struct tar_header *header);
void tar_start(struct tar *tar);
void tar_add(struct tar *tar, const char *name, const char *link, struct blob blob);
struct blob tar_finish(struct tar *tar, const char *manifest);

#endif /* KERNCOV_CAPTURE_TAR_H */
