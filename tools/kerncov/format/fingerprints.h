/* SPDX-License-Identifier: GPL-2.0 */
/* What tells one build of a unit from another. Documentation/formats.rst has the format. */
#ifndef KERNCOV_FORMAT_FINGERPRINTS_H
#define KERNCOV_FORMAT_FINGERPRINTS_H

#include "format/gcno.h"

/* Data, or a function that has no counters. */
struct datum {
	const char *name;
	__u64 print;
	bool acts;	/* it has an effect although no code names it, as a module parameter does */
};

struct fingerprints {
	__u64 flags;
	__u64 *functions;	/* in the order of the notes */
	struct datum *data;
	size_t nr_data;
};

bool fingerprints_parse(struct fingerprints *prints, const struct gcno *gcno, struct arena *arena);

#endif /* KERNCOV_FORMAT_FINGERPRINTS_H */
