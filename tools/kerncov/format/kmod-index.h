/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_FORMAT_KMOD_INDEX_H
#define KERNCOV_FORMAT_KMOD_INDEX_H

#include "lib/vec.h"

struct kmod_item {
	const char *key;	/* ASCII; no other item has the same */
	const char *value;
};

struct blob kmod_index_encode(struct vec *items);

#endif /* KERNCOV_FORMAT_KMOD_INDEX_H */
