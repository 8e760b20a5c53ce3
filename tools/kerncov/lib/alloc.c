// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "lib/alloc.h"
#include "lib/text.h"

/* An arena's chunks double from the first size to the last, so a small arena stays small. */
#define FIRST_CHUNK	512UL
#define LAST_CHUNK	(64UL << 10)

struct arena_item {
	struct arena_item *next;
	void *memory;		/* or NULL for a chunk, which follows its item */
};

/* For what any function returns that fails only for lack of memory. */
void *must_have(void *memory)
{
	if (!memory) {
		fputs("kerncov: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return must_have(calloc(count ?: 1, size));
}

/* Lengthen an array, zeroing the new part. */
void *xgrow(void *ptr, size_t old_count, size_t count, size_t size)
{
	char *bigger = must_have(reallocarray(ptr, count ?: 1, size));

	memset(bigger + old_count * size, 0, (count - old_count) * size);
	return bigger;
}

/* The copy is followed by a NUL. */
void *xcopy(const void *data, size_t size)
{
	char *copy = must_have(malloc(size + 1));

	copy[size] = '\0';
	return size ? memcpy(copy, data, size) : copy;
}

/* NULL gives NULL. */
char *xstrdup(const char *text)
{
	return text ? xcopy(text, strlen(text)) : NULL;
}

void free_scoped(void *variable)
{
	free(*(void **)variable);
}

void *steal_pointer(void *variable)
{
	void *ptr = *(void **)variable;

	*(void **)variable = NULL;
	return ptr;
}

/* Make @arena the owner of @memory, which is from malloc() or NULL. Return it. */
void *arena_keep(struct arena *arena, void *memory)
{
	struct arena_item *item = xcalloc(1, sizeof(*item));

	*item = (struct arena_item){ arena->items, memory };
	arena->items = item;
	return memory;
}

/* Not zeroed, so that what is left unused of it takes no pages. */
static void add_chunk(struct arena *arena)
{
	struct arena_item *item = must_have(malloc(sizeof(*item) + arena->chunk_size));

	*item = (struct arena_item){ arena->items };
	arena->items = item;
	arena->next = (char *)(item + 1);
	arena->left = arena->chunk_size;
}

/* A zeroed array. */
void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > LAST_CHUNK / 4)
		return arena_keep(arena, xcalloc(count, size));
#ifdef __SANITIZE_ADDRESS__
	/* The sanitizer sees the ends only of what malloc() gave. */
	return arena_keep(arena, xcalloc(count, size));
#endif
	bytes = ((bytes ?: 1) + sizeof(__u64) - 1) & -sizeof(__u64);
	if (bytes > arena->left) {
		do {
			if (arena->chunk_size < LAST_CHUNK)
				arena->chunk_size = 2 * arena->chunk_size ?: FIRST_CHUNK;
		} while (arena->chunk_size < bytes);
		add_chunk(arena);
	}
	arena->next += bytes;
	arena->left -= bytes;
	return memset(arena->next - bytes, 0, bytes);
}

/* The copy is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size + 1, 1);

	return size ? memcpy(copy, data, size) : copy;
}

/* NULL gives NULL. */
char *arena_text(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_format(struct arena *arena, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return arena_keep(arena, text);
}

/* It is then empty, and may be used again. */
void arena_free(struct arena *arena)
{
	while (arena->items) {
		struct arena_item *item = arena->items;

		arena->items = item->next;
		free(item->memory);
		free(item);
	}
	*arena = (struct arena){};
}
