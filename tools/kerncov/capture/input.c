// SPDX-License-Identifier: GPL-2.0
/* Open an input of any kind, and get at its members' bytes. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "capture/input.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/storage.h"
#include "lib/text.h"
#include "lib/unpack.h"

#define UNREADABLE	problem_text("cannot be read: %s", strerror(errno))

/* @name is clean. */
struct member *input_add(struct input *input, const char *name)
{
	struct member *member = arena_alloc(&input->arena, 1, sizeof(*member));

	member->name = dict_put(&input->index, name, member);
	vec_add(&input->members, member);
	return member;
}

/* No data if the file must be read instead: a remote one can change under a mapping. */
static struct blob map_file(int fd, const char *path)
{
	struct stat st;
	void *data;

	if (fd < 0 || getenv("LLVM_PROFILE_NO_MMAP") || fstat(fd, &st) || !S_ISREG(st.st_mode) ||
	    storage_of(path) != STORAGE_LOCAL)
		return (struct blob){};
	data = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	return data == MAP_FAILED ? (struct blob){} : (struct blob){ data, st.st_size };
}

/* Give a member of a folder its bytes. Return NULL, or what is wrong with the member. */
const char *member_load(struct member *member)
{
	int fd __scoped_fd = -1;

	if (!member->path || member->link || member->blob.data)
		return NULL;
	if (is_profraw_name(member->name) || ends_with(member->name, ".gcda")) {
		fd = open(member->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		member->blob = map_file(fd, member->path);
		member->mapped = member->blob.data;
	}
	if (!member->mapped && try_read_file(member->path, &member->blob) && errno != EFBIG)
		return UNREADABLE;
	if (!member->blob.data || member->blob.size > FILE_LIMIT)
		return problem_text("is larger than the limit of %lu MiB", FILE_LIMIT >> 20);
	return NULL;
}

static void free_blob(struct member *member)
{
	if (member->mapped)
		munmap(member->blob.data, member->blob.size);
	else
		free(member->blob.data);
	member->blob = (struct blob){};
	member->mapped = false;
}

/* A member of an archive keeps its bytes, since they cannot be loaded again. */
void member_unload(struct member *member)
{
	if (member->path)
		free_blob(member);
}

/* Fill the zeroed @manifest from @member, or NULL. Return NULL, or what the capture has wrong. */
const char *load_manifest(struct manifest *manifest, struct member *member)
{
	if (!member)
		return "is cut short: its manifest is missing";
	return member_load(member) ?:
	       manifest_parse(manifest, arena_text(&manifest->arena, member->blob.data ?: ""));
}

/* A .gcda file that is named on its own brings the notes that lie beside it. */
static void add_gcda(struct input *input, const char *path)
{
	char *notes __scoped = path_suffix(path, ".gcno");

	if (!faccessat(AT_FDCWD, notes, F_OK, AT_SYMLINK_NOFOLLOW))
		add_loose_file(input, notes, path_base(notes));
	add_loose_file(input, path, path_base(path));
}

static const char *input_read(struct input *input, const char *path)
{
	const bool named = strcmp(path, "-");
	struct blob blob = {};
	const char *problem;
	int fd;

	if (named && is_dir(path))
		return read_folder(input, path);
	fd = open_input(path);
	if (fd < 0)
		return UNREADABLE;
	if (ends_with(path, ".gcda")) {
		close(fd);
		add_gcda(input, path);
		return NULL;
	}
	if (named)
		blob = map_file(fd, path);
	problem = read_archive(input, fd, blob);
	if (blob.data)
		munmap(blob.data, blob.size);
	return problem;
}

static const char *input_read_blob(struct input *input, struct blob blob)
{
	int fd = -1;

	/* unpack_open() takes only files. */
	if (is_compressed(blob.data, blob.size)) {
		fd = memfd_create("capture", MFD_CLOEXEC);
		if (fd < 0 || pwrite(fd, blob.data, blob.size, 0) != (ssize_t)blob.size) {
			close_scoped(&fd);
			return UNREADABLE;
		}
	}
	return read_archive(input, fd, blob);
}

/*
 * Fill the zeroed @input, which the caller then frees, from @file. That is in
 * memory, or has a path, where "-" is standard input.
 */
const char *input_open(struct input *input, const struct member *file)
{
	return file->path ? input_read(input, file->path) : input_read_blob(input, file->blob);
}

void input_free(struct input *input)
{
	struct member *member;

	vec_for_each(member, &input->members)
		free_blob(member);
	vec_release(&input->members);
	dict_free(&input->index);
	arena_free(&input->arena);
}
