/* SPDX-License-Identifier: GPL-2.0 */
/* The steps that the builds of a module folder and of a kernel tree have in common. */
#ifndef KERNCOV_BUILD_BUILDER_H
#define KERNCOV_BUILD_BUILDER_H

#include "build/kbuild.h"
#include "build/private.h"
#include "build/request.h"
#include "work/update.h"

struct builder {
	const struct build_request *req;
	struct kbuild kb;
	int lock;		/* on the work folder, or -1 */
	struct work work;
	struct private_folder private;
	struct vec binaries;	/* struct binary: what Kbuild has made */
};

#define BUILDER(request)	{ .req = (request), .lock = -1, .private.lock = -1 }
#define __scoped_builder	__cleanup(builder_close)

__must_check int builder_enter(struct builder *builder);
__must_check int builder_read_modules(struct builder *builder, const char *dir,
				      const char *object_dir);
ssize_t builder_survey(struct builder *builder, const char *dir, const char *shown);
__must_check int builder_record(struct builder *builder, const char *source, const char *copy);
void builder_close(struct builder *builder);

#endif /* KERNCOV_BUILD_BUILDER_H */
