/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_RECOVER_H
#define KERNCOV_RECOVER_RECOVER_H

#include "capture/capture.h"
#include "lib/output.h"
#include "recover/baseline.h"

const char *recover(struct captures *all, const char *path);
const char *recover_since(struct captures *all, const char *path, const struct baseline *since);
__must_check int save_recovered(struct captures *all, const char *test, struct output *out);

#endif /* KERNCOV_RECOVER_RECOVER_H */
