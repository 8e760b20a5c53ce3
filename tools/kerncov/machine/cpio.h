/* SPDX-License-Identifier: GPL-2.0 */
/* Adding entries to an initramfs. A folder must come before what it holds. */
#ifndef KERNCOV_MACHINE_CPIO_H
#define KERNCOV_MACHINE_CPIO_H

#include <sys/stat.h>

#include "lib/base.h"

struct archive;

__must_check int cpio_add(struct archive *cpio, const char *name, mode_t mode, struct blob blob);
__must_check int cpio_add_folder(struct archive *cpio, const char *name);
__must_check int cpio_add_link(struct archive *cpio, const char *name, const char *target);
__must_check int cpio_add_copy(struct archive *cpio, const char *name, const char *path);

#endif /* KERNCOV_MACHINE_CPIO_H */
