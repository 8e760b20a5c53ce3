/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_COLLECT_H
#define KERNCOV_COLLECT_H

#include "capture/pattern.h"

struct collection {
	struct pattern pattern;
	const char *test;	/* a name for the manifest, or NULL */
	bool reset;
	int (*during)(const void *arg);	/* if set, save only what runs during this call */
	const void *arg;
};

int collect(const struct collection *what);

#endif /* KERNCOV_COLLECT_H */
