/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_KERNEL_H
#define KERNCOV_KERNEL_H

#include "lib/dict.h"
#include "lib/output.h"
#include "lib/vec.h"

/* A configured kernel: a build folder, or a distribution's headers. */
struct kernel {
	const char *dir;
	const char *source;	/* the tree with the top Makefile */
	struct dict config;
};

void config_read(struct dict *config, const char *path);
const char *config_value(const struct dict *config, const char *name);
bool config_is_set(const struct dict *config, const char *name);

bool is_kernel_source(const char *dir);
bool is_kernel_dir(const char *dir);
void kernel_open(struct kernel *kernel, const char *dir);
char *kernel_release(const struct kernel *kernel);
char *kernel_find_image(const char *dir, const char *release);
char *kernel_find_modules(const char *dir, const char *release);
char *image_release(const char *image);

#endif /* KERNCOV_KERNEL_H */
