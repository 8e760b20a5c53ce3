/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about a kernel. A result that is not const is the caller's to free. */
#ifndef KERNCOV_WORK_KERNEL_H
#define KERNCOV_WORK_KERNEL_H

#include "lib/dict.h"

/* In a build folder. */
#define X86_IMAGE	"arch/x86/boot/bzImage"
#define ARM64_IMAGE	"arch/arm64/boot/Image"

/* A .config. Zeroed, it is empty. */
struct config {
	char *text;		/* NULL until it is read */
	struct dict values;	/* by names without their "CONFIG_" */
};

/* A configured kernel: a build folder, or a distribution's headers. Zeroed, it is closed. */
struct kernel {
	char *dir;
	char *source;		/* the tree with the top Makefile */
	struct config config;
};

__must_check int config_read(struct config *config, const char *path);
const char *config_value(const struct config *config, const char *name);
bool config_is_set(const struct config *config, const char *name);
void config_free(struct config *config);

bool is_kernel_source(const char *dir);
bool is_kernel_dir(const char *dir);
__must_check int kernel_open(struct kernel *kernel, const char *dir);
void kernel_close(struct kernel *kernel);
char *kernel_release(const struct kernel *kernel);
bool is_newer_than_known(const char *release);
void notice_if_newer(const char *dir, const char *release);
char *kernel_find_image(const char *dir, const char *release);
char *kernel_find_modules(const char *dir, const char *release);
bool is_zboot_image(const char *path);
__must_check int kernel_image_read(const char *path, struct blob *image);
char *kernel_image_release(const char *image, bool *arm64);

#endif /* KERNCOV_WORK_KERNEL_H */
