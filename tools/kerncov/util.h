/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory, text, files and processes. The tool runs briefly, so small
 * allocations last until it exits, and a failure that leaves nothing useful to
 * do ends it with err().
 */
#ifndef KERNCOV_UTIL_H
#define KERNCOV_UTIL_H

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#define EXIT_USAGE	2

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define __printf(a, b)	__attribute__((__format__(printf, a, b)))
#define __noreturn	__attribute__((__noreturn__))
/* For a pointer in code that runs for each of any number of inputs. */
#define __scoped	__attribute__((__cleanup__(free_scoped)))

/* A growing array of pointers, with a NULL after the last. Zeroed, it is empty. */
struct vec {
	void **at;
	size_t len;
};

#define vec_for_each(item, vec) \
	for (size_t i_##item = 0; i_##item < (vec)->len && ((item) = (vec)->at[i_##item]); \
	     i_##item++)

/* A map from strings to pointers. Zeroed, it is empty. */
struct map {
	void *root;
};

struct blob {
	char *data;		/* followed by a NUL */
	size_t size;
};

/* util.c */
void free_scoped(void *variable);
void *xcalloc(size_t count, size_t size);
void *xgrow(void *ptr, size_t old_count, size_t count, size_t size);
void *xcopy(const void *data, size_t size);
char *hex(const void *data, size_t size);
__printf(1, 2) char *format(const char *fmt, ...);
void vec_add(struct vec *vec, const void *item);
void vec_add_list(struct vec *vec, const char *const items[]);
#define vec_add_all(vec, ...) vec_add_list(vec, (const char *const[]){ __VA_ARGS__, NULL })
void *vec_after(const struct vec *vec, size_t index);
bool vec_has(const struct vec *vec, const char *text);
void vec_add_new(struct vec *vec, const char *text);
void vec_sort(struct vec *vec, int (*compare)(const void *a, const void *b));
void vec_sort_texts(struct vec *vec);
void vec_free(struct vec *vec);
char *vec_join(const struct vec *vec, const char *separator);
void *map_get(const struct map *map, const char *key);
void map_put(struct map *map, const char *key, void *value);
void map_free(struct map *map);
const char *after(const char *text, const char *prefix);
char *without_bom(char *text);
bool ends_with(const char *text, const char *suffix);
char *escape(const char *text);
void put_record(FILE *out, const char *key, const char *value);
bool next_record(char **text, char **key, char **value);

/* path.c */
char *path_clean(const char *path);
char *path_absolute(const char *path);
char *path_dir(const char *path);
const char *path_base(const char *path);
const char *path_below(const char *path, const char *dir);
bool path_ends_in(const char *path, const char *name);
char *path_suffix(const char *path, const char *suffix);
char *tool_file(const char *name);
char *data_file(const char *name);

/* file.c */
#define FILE_LIMIT	(512UL << 20)

/* A file that gets its name only once it is whole and on disk. */
struct output {
	const char *name;
	char *final;		/* NULL if written in place, as a pipe is */
	char *temp;
	FILE *file;
};

bool is_file(const char *path);
bool is_dir(const char *path);
int read_file(const char *path, struct blob *blob);
struct blob must_read(const char *path);
const char *read_decompressed(const char *path, size_t limit, struct blob *blob);
bool same_file(const char *a, const char *b);
bool files_differ(const char *a, const char *b);
void write_file(const char *path, const void *data, size_t size);
void update_file(const char *path, const void *data, size_t size);
void write_all(int fd, const char *name, const char *data, size_t size);
void copy_fd(int from, const char *from_name, int to, const char *to_name);
void copy_file(const char *from, const char *to);
void make_dirs(const char *path);
void make_link(const char *target, const char *path);
struct vec list_dir(const char *path);
void remove_tree(const char *path);
void remove_at_exit(const char *path);
void forget_removals(void);
char *make_temp_dir(void);

/* output.c */
void output_open(struct output *out, const char *name);
void output_sync(struct output *out);
void output_close(struct output *out);
void output_copy(struct output *out, const char *from);

/* storage.c */
enum storage {
	STORAGE_LOCAL,
	STORAGE_REMOTE,
	STORAGE_LOCKLESS,	/* remote, and may grant a lock without enforcing it */
};

enum storage storage_of(const char *path);
bool map_file(const char *path, struct blob *blob);

/* process.c */
struct spawn {
	const char *dir;	/* NULL to inherit, as for the others */
	const char *out;	/* a file for standard output */
	const char *err;	/* a file for standard error; may be @out */
	FILE **pipe;		/* receives standard output, and error too if !@err */
};

extern _Atomic int interrupted;

void catch_signals(void);
void check_interrupted(void);
char *find_program(const char *name);
char *need_program(const char *name, const char *package);
pid_t spawn(const struct vec *argv, struct spawn how);
pid_t fork_worker(void);
int exit_code(int wait_status);
int wait_for(pid_t pid);
char *output_of(const struct vec *argv);
void run_to_file(const struct vec *argv, const char *out);
int nr_cpus(void);

#endif /* KERNCOV_UTIL_H */
