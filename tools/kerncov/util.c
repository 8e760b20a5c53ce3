// SPDX-License-Identifier: GPL-2.0
/* Containers, and the "key value" text of manifests and work folders. */
#include <linux/kerncov_capture.h>
#include <search.h>
#include <stdarg.h>

#include "util.h"

void free_scoped(void *variable)
{
	free(*(void **)variable);
}

void *xcalloc(size_t count, size_t size)
{
	void *ptr = calloc(count ?: 1, size);

	if (!ptr)
		err(1, "cannot allocate memory");
	return ptr;
}

/* Lengthen an array, zeroing the new part. */
void *xgrow(void *ptr, size_t old_count, size_t count, size_t size)
{
	char *bigger = reallocarray(ptr, count, size);

	if (!bigger)
		err(1, "cannot allocate memory");
	memset(bigger + old_count * size, 0, (count - old_count) * size);
	return bigger;
}

/* The copy is followed by a NUL. */
void *xcopy(const void *data, size_t size)
{
	void *copy = xcalloc(size + 1, 1);

	return size ? memcpy(copy, data, size) : copy;
}

char *hex(const void *data, size_t size)
{
	char *text = xcalloc(2 * size + 1, 1);

	for (size_t i = 0; i < size; i++)
		sprintf(text + 2 * i, "%02x", ((const unsigned char *)data)[i]);
	return text;
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		err(1, "cannot allocate memory");
	va_end(args);
	return text;
}

void vec_add(struct vec *vec, const void *item)
{
	/* There is room for the next power of two, and the NULL. */
	if (!(vec->len & (vec->len - 1)))
		vec->at = xgrow(vec->at, vec->len, 2 * vec->len + 2, sizeof(*vec->at));
	vec->at[vec->len++] = (void *)item;
}

void vec_add_list(struct vec *vec, const char *const items[])
{
	while (items && *items)
		vec_add(vec, *items++);
}

/* The next item, or NULL after the last. */
void *vec_after(const struct vec *vec, size_t index)
{
	return vec->at[index + 1];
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

/* Add a copy of @text, unless it is there. */
void vec_add_new(struct vec *vec, const char *text)
{
	if (!vec_has(vec, text))
		vec_add(vec, format("%s", text));
}

/* @compare gets pointers to two items. */
void vec_sort(struct vec *vec, int (*compare)(const void *a, const void *b))
{
	if (vec->len)
		qsort(vec->at, vec->len, sizeof(*vec->at), compare);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char **)a, *(char **)b);
}

void vec_sort_texts(struct vec *vec)
{
	vec_sort(vec, compare_texts);
}

/* Free the items too. */
void vec_free(struct vec *vec)
{
	for (size_t i = 0; i < vec->len; i++)
		free(vec->at[i]);
	free(vec->at);
	*vec = (struct vec){};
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

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const ENTRY *)a)->key, ((const ENTRY *)b)->key);
}

void *map_get(const struct map *map, const char *key)
{
	ENTRY **found = tfind(&(ENTRY){ .key = (char *)key }, &map->root, compare_keys);

	return found ? (*found)->data : NULL;
}

/* The map keeps @key itself, not a copy. */
void map_put(struct map *map, const char *key, void *value)
{
	ENTRY *entry = xcalloc(1, sizeof(*entry)), **found;

	entry->key = (char *)key;
	found = tsearch(entry, &map->root, compare_keys);
	if (!found)
		err(1, "cannot allocate memory");
	(*found)->data = value;
	if (*found != entry)
		free(entry);
}

/* Keys and values stay. */
void map_free(struct map *map)
{
	tdestroy(map->root, free);
	map->root = NULL;
}

/* What follows @prefix in @text, or NULL if it does not start so. */
const char *after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? NULL : text + len;
}

/* @text, less the byte order mark that some editors put first. */
char *without_bom(char *text)
{
	return (char *)after(text, "\xef\xbb\xbf") ?: text;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && !strcmp(text + len - suffix_len, suffix);
}

/* @text made safe for one line of a file or a terminal. */
char *escape(const char *text)
{
	char *safe = xcalloc(4 * strlen(text) + 1, 1), *out = safe;

	for (; *text; text++) {
		if (capture_escapes(*text))
			out += sprintf(out, "\\%03o", (unsigned char)*text);
		else
			*out++ = *text;
	}
	return safe;
}

static void unescape(char *text)
{
	char *out = text;

	while (*text) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*out++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 |
					(text[3] - '0'));
			text += 4;
		} else {
			*out++ = *text++;
		}
	}
	*out = '\0';
}

/* Write a line, unless @value is NULL. */
void put_record(FILE *out, const char *key, const char *value)
{
	char *safe __scoped = value ? escape(value) : NULL;

	if (value)
		fprintf(out, "%s %s\n", key, safe);
}

/* Cut the next line off *@text. Return false at the end. */
bool next_record(char **text, char **key, char **value)
{
	char *line = strsep(text, "\n");

	if (!line)
		return false;
	line[strcspn(line, "\r")] = '\0';
	*key = strsep(&line, " ");
	*value = line ?: *key + strlen(*key);
	unescape(*value);
	return true;
}
