/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_CHOICE_H
#define KERNCOV_BUILD_CHOICE_H

#include "build/request.h"
#include "work/kernel.h"

void choice_recall(struct build_request *req, const struct kernel *tree, struct arena *arena);
__must_check int choice_save(const struct build_request *req, const struct kernel *tree);

#endif /* KERNCOV_BUILD_CHOICE_H */
