/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Incremental builds. Each build starts from a fresh copy of the source. If the
 * last one had the same settings, what it made is copied in from aside, and make
 * decides what is out of date. A source counts as new when its text is, whatever
 * its time says.
 */
#ifndef KERNCOV_BUILD_REUSE_H
#define KERNCOV_BUILD_REUSE_H

#include "build/builder.h"

/* Zeroed, it is empty. */
struct reuse {
	struct vec sources;	/* the files of the fresh copy, each as "/NAME" */
	struct vec hashes;	/* of their texts */
	struct vec links;	/* each as "/NAME TARGET" */
	char *settings;		/* a hash of all that make might overlook */
	bool reused;
	struct vec modules;	/* the files of the last build that a command must make again */
};

#define __scoped_reuse	__cleanup(reuse_free)

void reuse_look(struct reuse *reuse, const struct builder *builder, const char *copy,
		const char *command);
__must_check int reuse_products(struct reuse *reuse, const struct builder *builder,
				const char *copy, bool own_build);
__must_check int reuse_save(const struct reuse *reuse, const struct builder *builder,
			    const char *copy);
void reuse_free(struct reuse *reuse);

#endif /* KERNCOV_BUILD_REUSE_H */
