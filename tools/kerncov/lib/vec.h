/* SPDX-License-Identifier: GPL-2.0 */
/* A growing array of pointers, with a NULL after the last. Zeroed, it is empty. */
#ifndef KERNCOV_LIB_VEC_H
#define KERNCOV_LIB_VEC_H

#include "lib/alloc.h"

struct vec {
	void **at;
	size_t len;
};

/* For a vec that goes with its scope: one that borrows its items, and one that owns them. */
#define __scoped_vec	__cleanup(vec_release)
#define __scoped_items	__cleanup(vec_free)

#define vec_for_each(item, vec) \
	for (size_t i_##item = 0; i_##item < (vec)->len && ((item) = (vec)->at[i_##item]); \
	     i_##item++)

void vec_add(struct vec *vec, const void *item);
void vec_add_list(struct vec *vec, const char *const items[]);
#define vec_add_all(vec, ...) vec_add_list(vec, (const char *const[]){ __VA_ARGS__, NULL })
void vec_sort(struct vec *vec, int (*compare)(const void *a, const void *b));
void vec_release(struct vec *vec);
void vec_free(struct vec *vec);

/* For a vec of texts. */
bool vec_has(const struct vec *vec, const char *text);
void vec_add_new(struct vec *vec, const char *text);
void vec_sort_texts(struct vec *vec);
char *vec_join(const struct vec *vec, const char *separator);

#endif /* KERNCOV_LIB_VEC_H */
