// SPDX-License-Identifier: GPL-2.0
/* Read an archive or a folder into memory. Nothing is extracted, so no member can land anywhere. */
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/kerncov_capture.h>
#include <locale.h>
#include <sys/mman.h>

#include "capture/input.h"
#include "work/work.h"
#include "lib/legacy.h"

#define ARCHIVE_LIMIT	(4ULL << 30)
#define MEMBER_LIMIT	1000000

/* Of a copied llvm-cov/ folder only the files of single binaries count: "profraw" repeats them. */
bool is_profraw_name(const char *name)
{
	return ends_with(name, ".profraw");
}

static bool is_wanted(const char *name)
{
	return ends_with(name, ".gcda") || ends_with(name, ".gcno") || is_profraw_name(name) ||
	       ends_with(name, "/" CAPTURE_MARK) || ends_with(name, "/" CAPTURE_MANIFEST);
}

static struct member *add_member(struct input *input, const char *name)
{
	struct member *member = xcalloc(1, sizeof(*member));

	member->name = format("%s", name);
	vec_add(&input->members, member);
	dict_put(&input->index, member->name, member);
	return member;
}

static const char *archive_problem(struct archive *in)
{
	return format("is cut short, damaged or not a tar archive (%s)", archive_error_string(in));
}

static const char *read_entry(struct input *input, struct archive *in, struct archive_entry *entry)
{
	char *name __scoped = NULL;
	const char *raw = archive_entry_pathname(entry) ?: "", *link = archive_entry_symlink(entry);
	la_int64_t size = archive_entry_size(entry);
	struct member *member;

	if (strlen(raw) > 2UL * PATH_MAX)
		return "has a member whose name is too long";
	name = path_clean(raw);
	if (after(raw, "../") || strstr(raw, "/../") || ends_with(raw, "/..") || !strcmp(raw, ".."))
		return format("has the member %s, which leads outside it", escape(raw));
	if (archive_entry_hardlink(entry) || (link && !ends_with(name, ".gcno")))
		return format("has the link %s; only .gcno files may be links", escape(raw));
	if (size < 0 || (size_t)size > FILE_LIMIT)
		return format("has the member %s, larger than the limit of %lu MiB", escape(raw),
			      FILE_LIMIT >> 20);
	if (!is_wanted(name) || archive_entry_filetype(entry) == AE_IFDIR)
		return NULL;
	if (dict_get(&input->index, name))
		return format("has the member %s twice", escape(raw));

	member = add_member(input, name);
	if (link) {
		member->link = format("%s", link);
		return NULL;
	}
	member->blob = (struct blob){ xcalloc(size + 1, 1), size };
	return archive_read_data(in, member->blob.data, size) == size ? NULL : archive_problem(in);
}

/* Read from @blob, or if that has no data, from the file. */
static const char *read_archive(struct input *input, const char *path, struct blob blob)
{
	struct archive *in = archive_read_new();
	unsigned long long bytes = 0, members = 0;
	struct archive_entry *entry;
	const char *problem = NULL;
	static locale_t utf8;
	int result;

	/* libarchive gives the names in a pax archive in the locale's encoding. */
	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	uselocale(utf8);
	archive_read_support_filter_bzip2(in);
	archive_read_support_filter_gzip(in);
	archive_read_support_filter_xz(in);
	archive_read_support_filter_zstd(in);
	archive_read_support_format_tar(in);
	/* Captures joined with cat must not pass for the first of them. */
	archive_read_set_format_option(in, "tar", "read_concatenated_archives", "1");
	if (blob.data ? archive_read_open_memory(in, blob.data, blob.size) :
			archive_read_open_filename(in, strcmp(path, "-") ? path : NULL, 64 << 10))
		problem = archive_problem(in);

	while (!problem && (result = archive_read_next_header(in, &entry)) != ARCHIVE_EOF) {
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
			problem = archive_problem(in);
			break;
		}
		problem = read_entry(input, in, entry);
		bytes += archive_entry_size(entry);
		if (!problem && (bytes > ARCHIVE_LIMIT || ++members > MEMBER_LIMIT))
			problem = format("is larger than the limit of %llu GiB or %d members",
					 ARCHIVE_LIMIT >> 30, MEMBER_LIMIT);
	}
	archive_read_free(in);
	uselocale(LC_GLOBAL_LOCALE);
	return problem;
}

bool is_archive_name(const char *name)
{
	static const char *const patterns[] = {
		"*.tar", "*.tar.gz", "*.tgz", "*.tar.bz2", "*.tar.xz", "*.tar.zst",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], name, 0))
			return true;
	}
	return false;
}

/* A pool's file may have any name. */
static bool starts_as_capture(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char name[sizeof(CAPTURE_MARK)] = "";
	bool marked;

	if (fd < 0)
		return false;
	marked = read(fd, name, sizeof(name)) > 0 && !memcmp(name, CAPTURE_MARK, sizeof(name));
	close(fd);
	return marked;
}

static const char *read_loose(struct input *input, const char *path, const char *name)
{
	char *clean __scoped = path_clean(name), *dir __scoped = path_dir(path);
	struct member *member = add_member(input, clean);
	char target[PATH_MAX] = "";

	member->dir = path_absolute(dir);
	if (ends_with(name, ".gcno") && readlink(path, target, sizeof(target) - 1) > 0)
		member->link = *target == '/' ? format("%s", target) :
			       format("%s/%s", member->dir, target);
	else if ((is_profraw_name(name) || ends_with(name, ".gcda")) &&
		 map_file(path, &member->blob))
		member->mapped = true;
	else if (try_read_file(path, &member->blob))
		return format("has %s, which cannot be read: %s", escape(clean + 1),
			      strerror(errno));
	if (member->blob.size > FILE_LIMIT)
		return format("has %s, larger than the limit of %lu MiB", escape(clean + 1),
			      FILE_LIMIT >> 20);
	return NULL;
}

static bool has_file(const char *dir, const char *name)
{
	char *path __scoped = format("%s/%s", dir, name);

	return is_file(path);
}

static const char *read_folder(struct input *input, const char *dir, const char *below);

static const char *read_folder_entry(struct input *input, const char *dir, const char *below,
				     const char *base)
{
	char *path __scoped = format("%s/%s", dir, base), ignored;
	char *name __scoped = format("%s/%s", below, base);

	if (is_dir(path)) {
		if (readlink(path, &ignored, 1) >= 0)
			return NULL;
		if (!has_file(path, CAPTURE_MARK))
			return read_folder(input, path, name);
	} else if (is_wanted(name) && (!is_profraw_name(name) || strstr(name, CAPTURE_ROOT))) {
		return read_loose(input, path, name);
	} else if (!is_archive_name(base) && !is_profraw_name(base)) {
		/* A writer's temporary file is hidden, and the run before's capture is ".old". */
		if (*base == '.' || ends_with(base, ".old") || !is_file(path) ||
		    !starts_as_capture(path))
			return NULL;
	}
	vec_add(&input->nested, format("%s", path));
	return NULL;
}

/* Read the folder @dir, which is @below the input's top. */
static const char *read_folder(struct input *input, const char *dir, const char *below)
{
	const char *problem = NULL;
	struct vec names;

	/* A copy of debugfs has the same counts twice, and only the snapshot has build IDs. */
	if (has_file(dir, "kerncov/snapshot.tar")) {
		vec_add(&input->nested, format("%s/kerncov/snapshot.tar", dir));
		return NULL;
	}
	if (has_file(dir, WORK_INDEX)) {
		vec_add(&input->nested, format("%s/capture.tar", dir));
		return NULL;
	}

	names = list_dir(dir);
	if (errno)
		return format("has %s, which cannot be read: %s", escape(dir), strerror(errno));
	for (size_t i = 0; !problem && i < names.len; i++)
		problem = read_folder_entry(input, dir, below, names.at[i]);
	vec_free(&names);
	return problem;
}

/* Return NULL, or why @path is refused. Either way the caller frees @input. */
const char *input_read(struct input *input, const char *path)
{
	char *other __scoped = NULL;
	struct blob blob = {};
	const char *problem;

	*input = (struct input){ .name = path };
	if (strcmp(path, "-") && access(path, R_OK))
		return format("cannot be read: %s", strerror(errno));
	if (is_dir(path))
		return read_folder(input, path, "");
	if (is_profraw_name(path) || !strcmp(path_base(path), "profraw")) {
		other = path_suffix(path_base(path), ".profraw");
		return read_loose(input, path, other);
	}
	if (ends_with(path, ".gcda")) {
		other = path_suffix(path, ".gcno");
		if (!faccessat(AT_FDCWD, other, F_OK, AT_SYMLINK_NOFOLLOW))
			read_loose(input, other, path_base(other));
		return read_loose(input, path, path_base(path));
	}

	if (!strcmp(path, "-") || !map_file(path, &blob))
		return read_archive(input, path, blob);
	problem = read_archive(input, path, blob);
	munmap(blob.data, blob.size);
	return problem;
}

/* Likewise for an archive in memory. */
const char *input_read_blob(struct input *input, const char *name, struct blob blob)
{
	*input = (struct input){ .name = name };
	return read_archive(input, name, blob);
}

void input_free(struct input *input)
{
	struct member *member;

	vec_for_each(member, &input->members) {
		if (member->mapped)
			munmap(member->blob.data, member->blob.size);
		else
			free(member->blob.data);
		free(member->name);
		free(member->dir);
		free(member->link);
	}
	vec_free(&input->members);
	vec_free(&input->nested);
	dict_free(&input->index);
}
