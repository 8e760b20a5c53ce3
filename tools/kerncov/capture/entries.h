/* SPDX-License-Identifier: GPL-2.0 */
/* Going through the entries of an archive: entries.c, or entries-static.c. */
#ifndef KERNCOV_CAPTURE_ENTRIES_H
#define KERNCOV_CAPTURE_ENTRIES_H

#include "lib/base.h"

/* Its texts last until the next entry. */
struct entry {
	const char *name;
	const char *link;	/* a symbolic link's text, or NULL */
	bool hard_link;
	bool folder;
	size_t size;
};

struct entries;

/* Point *@data at the archive's next bytes. Return how many, 0 at the end, or -1. */
typedef ssize_t entries_source(void *arg, const void **data);

struct entries *entries_open(entries_source *source, void *arg);
void entries_close(struct entries *in);

/* After one of these has returned -1, entries_problem() says why, or gives NULL. */
int entries_next(struct entries *in, struct entry *entry);	/* 1, or 0 at the end */
ssize_t entries_read(struct entries *in, void *data, size_t size);
int entries_skip(struct entries *in);				/* the rest of an entry */
const char *entries_problem(const struct entries *in);

#endif /* KERNCOV_CAPTURE_ENTRIES_H */
