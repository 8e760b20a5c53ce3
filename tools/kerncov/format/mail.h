/* SPDX-License-Identifier: GPL-2.0 */
/* Which part of a mail is its patch. Lines are known by their indexes in the input. */
#ifndef KERNCOV_FORMAT_MAIL_H
#define KERNCOV_FORMAT_MAIL_H

#include "lib/vec.h"

struct mail {
	size_t patch;		/* the first line after the headers and the commit's message */
	size_t end;		/* the next mail, or what follows the signature's dashes */
	bool from_git;
	bool is_cover;		/* of a series, so it has no patch */
	bool is_encoded;
	bool has_signature;
	unsigned long nr_files;	/* as its diffstat says; 0 without one */
	unsigned long nr_lines;	/* added or removed, likewise */
};

bool starts_mail(const char *line);
bool is_mail_encoding(const char *line);
struct mail mail_read(const struct vec *lines, size_t first);

#endif /* KERNCOV_FORMAT_MAIL_H */
