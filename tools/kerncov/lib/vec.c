// SPDX-License-Identifier: GPL-2.0
#include "lib/vec.h"

void vec_add(struct vec *vec, const void *item)
{
	/* There is room for the next power of two, and the NULL. */
	if (!(vec->len & (vec->len - 1)))
		vec->at = xgrow(vec->at, vec->len, 2 * vec->len + 2, sizeof(*vec->at));
	vec->at[vec->len++] = (void *)item;
}

/* @items ends with a NULL, or is NULL. */
void vec_add_list(struct vec *vec, const char *const items[])
{
	while (items && *items)
		vec_add(vec, *items++);
}

/* @compare gets pointers to two items. */
void vec_sort(struct vec *vec, int (*compare)(const void *a, const void *b))
{
	if (vec->len)
		qsort(vec->at, vec->len, sizeof(*vec->at), compare);
}

/* Empty it. The items stay. */
void vec_release(struct vec *vec)
{
	free(vec->at);
	*vec = (struct vec){};
}

/* Empty it, and free() the items. */
void vec_free(struct vec *vec)
{
	for (size_t i = 0; i < vec->len; i++)
		free(vec->at[i]);
	vec_release(vec);
}

bool vec_has(const struct vec *vec, const char *text)
{
	const char *item;

	vec_for_each(item, vec) {
		if (!strcmp(item, text))
			return true;
	}
	return false;
}

/* Add a copy of @text, unless it is there. For short lists; a long one needs a dict. */
void vec_add_new(struct vec *vec, const char *text)
{
	if (!vec_has(vec, text))
		vec_add(vec, xstrdup(text));
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char **)a, *(char **)b);
}

void vec_sort_texts(struct vec *vec)
{
	vec_sort(vec, compare_texts);
}

char *vec_join(const struct vec *vec, const char *separator)
{
	size_t size = 1;
	const char *item;
	char *text, *end;

	vec_for_each(item, vec)
		size += strlen(item) + strlen(separator);
	text = xcalloc(size, 1);
	end = text;
	for (size_t i = 0; i < vec->len; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), vec->at[i]);
	return text;
}
