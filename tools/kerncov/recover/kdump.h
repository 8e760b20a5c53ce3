/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_KDUMP_H
#define KERNCOV_RECOVER_KDUMP_H

#include "recover/dump.h"

#define KDUMP_MAGIC	"KDUMP   "

const char *kdump_open(struct dump *dump, __u64 file_size);
size_t kdump_read(const struct dump *dump, __u64 offset, void *data, size_t size);

#endif /* KERNCOV_RECOVER_KDUMP_H */
