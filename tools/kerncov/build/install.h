/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_INSTALL_H
#define KERNCOV_BUILD_INSTALL_H

#include "lib/base.h"

/* Where the runtime goes in a kernel source tree. */
#define TREE_FOLDER	"kernel/kerncov"

__must_check int tree_install(const char *tree);
__must_check int tree_uninstall(const char *tree);

#endif /* KERNCOV_BUILD_INSTALL_H */
