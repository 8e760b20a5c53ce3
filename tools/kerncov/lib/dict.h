/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from texts to pointers. Zeroed, it is empty. */
#ifndef KERNCOV_LIB_DICT_H
#define KERNCOV_LIB_DICT_H

#include "lib/alloc.h"

struct dict {
	struct dict_slot *slots;
	size_t nr_slots;	/* 0, or a power of two */
	size_t len;
	struct arena keys;
};

#define __scoped_dict	__cleanup(dict_free)

__u64 hash_text(const char *text);
void *dict_get(const struct dict *dict, const char *key);
const char *dict_put(struct dict *dict, const char *key, const void *value);
void dict_free(struct dict *dict);

#endif /* KERNCOV_LIB_DICT_H */
