/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_CORE_H
#define KERNCOV_RECOVER_CORE_H

#include "recover/dump.h"

const char *core_open(struct dump *dump, __u64 file_size);

#endif /* KERNCOV_RECOVER_CORE_H */
