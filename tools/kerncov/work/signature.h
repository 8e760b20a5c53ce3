/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_SIGNATURE_H
#define KERNCOV_WORK_SIGNATURE_H

#include "lib/vec.h"
#include "work/kernel.h"

#define SIGNING_CURE	"give 'kerncov build' a key that the kernel trusts, with --sign-key"

const char *signature_demand(const struct config *config, const char *command_line);
__must_check int list_unsigned(const char *dir, struct vec *paths);

#endif /* KERNCOV_WORK_SIGNATURE_H */
