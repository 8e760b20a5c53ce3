/* SPDX-License-Identifier: GPL-2.0 */
/* Transitional: the exiting forms, for files that do not yet return errors. Include it last. */
#include <err.h>
#include <signal.h>
#include "lib/record.h"
#include "lib/dict.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/parallel.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/signal.h"
#include "lib/storage.h"
#include "lib/text.h"
#include "lib/unpack.h"

static inline void check_interrupted(void) { if (interrupted) exit(128 + interrupted); }
static inline int or_exit(int r) { if (r < 0) { check_interrupted(); exit(1); } return r; }
#define OR_EXIT(call) or_exit(call)
#define EXIT_USAGE	2
#define PTR_OR_EXIT(call) ({ char *p_ = (call); if (!p_) exit(1); p_; })
#define files_differ(...) OR_EXIT(files_differ(__VA_ARGS__))
#define write_all(...) OR_EXIT(write_all(__VA_ARGS__))
#define write_file(...) OR_EXIT(write_file(__VA_ARGS__))
#define update_file(...) OR_EXIT(update_file(__VA_ARGS__))
#define copy_fd(...) OR_EXIT(copy_fd(__VA_ARGS__))
#define copy_file(...) OR_EXIT(copy_file(__VA_ARGS__))
#define make_dirs(...) OR_EXIT(make_dirs(__VA_ARGS__))
#define make_link(...) OR_EXIT(make_link(__VA_ARGS__))
#define output_open(...) OR_EXIT(output_open(__VA_ARGS__))
#define output_sync(...) OR_EXIT(output_sync(__VA_ARGS__))
#define output_close(...) OR_EXIT(output_close(__VA_ARGS__))
#define output_copy(...) OR_EXIT(output_copy(__VA_ARGS__))
#define spawn(...) OR_EXIT(spawn(__VA_ARGS__))
#define wait_for(...) OR_EXIT(wait_for(__VA_ARGS__))
#define run_to_file(...) OR_EXIT(run_to_file(__VA_ARGS__))
#define path_absolute(...) PTR_OR_EXIT(path_absolute(__VA_ARGS__))
#define tool_file(...) PTR_OR_EXIT(tool_file(__VA_ARGS__))
#define data_file(...) PTR_OR_EXIT(data_file(__VA_ARGS__))
#define need_program(...) PTR_OR_EXIT(need_program(__VA_ARGS__))
#define catch_signals signals_defer
#define vec_after(vec, i) ((vec)->at[(i) + 1])
#define without_bom(text) ((text) + bom_length(text))
#define map_file(path, blob) false
#define read_decompressed(path, limit, blob) ({ OR_EXIT(read_unpacked(path, limit, blob)); (const char *)NULL; })
#define fork_worker() (fflush(NULL), fork())
static inline struct blob must_read(const char *path) { struct blob b; OR_EXIT(read_file(path, &b)); return b; }
static inline struct vec list_dir(const char *path) { struct vec v = {}; if (!try_list_dir(path, &v)) errno = 0; return v; }
static inline void legacy_exit(int status, void *pid) { if ((long)pid == getpid()) temp_remove_all(); }
static inline char *make_temp_dir(void) { struct temp *t = xcalloc(1, sizeof(*t)); OR_EXIT(temp_dir(t)); on_exit(legacy_exit, (void *)(long)getpid()); return t->path; }
