/* SPDX-License-Identifier: GPL-2.0 */
/* Memory. Running out of it is the one error that ends the tool on the spot. */
#ifndef KERNCOV_LIB_ALLOC_H
#define KERNCOV_LIB_ALLOC_H

#include "lib/base.h"

/* For a pointer that is freed when it goes out of scope. */
#define __scoped	__cleanup(free_scoped)

/* Hand over what @ptr owns, and leave it NULL. */
#define steal(ptr)	((typeof(ptr))steal_pointer(&(ptr)))

/* Memory that is freed all at once, with the object that holds the arena. Zeroed, it is empty. */
struct arena {
	struct arena_item *items;
	char *next;		/* the free part of the newest chunk */
	size_t left;
	size_t chunk_size;
};

#define __scoped_arena	__cleanup(arena_free)

void *must_have(void *memory);
void *xcalloc(size_t count, size_t size);
void *xgrow(void *ptr, size_t old_count, size_t count, size_t size);
void *xcopy(const void *data, size_t size);
char *xstrdup(const char *text);
void free_scoped(void *variable);
void *steal_pointer(void *variable);

void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_text(struct arena *arena, const char *text);
__printf(2, 3) char *arena_format(struct arena *arena, const char *fmt, ...);
void *arena_keep(struct arena *arena, void *memory);
void arena_free(struct arena *arena);

#endif /* KERNCOV_LIB_ALLOC_H */
