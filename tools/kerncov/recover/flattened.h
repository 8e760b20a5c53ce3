/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_FLATTENED_H
#define KERNCOV_RECOVER_FLATTENED_H

#include "recover/dump.h"

#define FLATTENED_MAGIC	"makedumpfile"

const char *unflatten(struct dump *dump, __u64 file_size);

#endif /* KERNCOV_RECOVER_FLATTENED_H */
