/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a work folder gets from its private folder, under the same names: objects,
 * notes, modules, their symbols and .cmd files, and the sources that those list.
 * A capture's .gcno links lead to these notes.
 */
#ifndef KERNCOV_BUILD_PRODUCTS_H
#define KERNCOV_BUILD_PRODUCTS_H

#include "build/private.h"

#define SYMBOLS	"Module.symvers"

__must_check int products_prepare(const struct work *work, const struct private_folder *folder);
__must_check int products_publish(const struct work *work, const struct private_folder *folder,
				  const char *copy);

#endif /* KERNCOV_BUILD_PRODUCTS_H */
