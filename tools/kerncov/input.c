// SPDX-License-Identifier: GPL-2.0
/* Read an archive or a folder into memory. Nothing is extracted, so no member can land anywhere. */
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/kerncov_capture.h>
#include <locale.h>

#include "input.h"
#include "work.h"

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

	member->name = name;
	vec_add(&input->members, member);
	map_put(&input->index, name, member);
	return member;
}

static const char *archive_problem(struct archive *in)
{
	return format("is cut short, damaged or not a tar archive (%s)", archive_error_string(in));
}

static const char *read_entry(struct input *input, struct archive *in, struct archive_entry *entry)
{
	const char *raw = archive_entry_pathname(entry) ?: "", *link = archive_entry_symlink(entry);
	la_int64_t size = archive_entry_size(entry);
	struct member *member;
	char *name;

	if (strlen(raw) > 2UL * PATH_MAX)
		return "has a member whose name is too long";
	name = path_clean(raw);
	if (strstr(format("/%s/", raw), "/../"))
		return format("has the member %s, which leads outside it", escape(raw));
	if (archive_entry_hardlink(entry) || (link && !ends_with(name, ".gcno")))
		return format("has the link %s; only .gcno files may be links", escape(raw));
	if (size < 0 || (size_t)size > FILE_LIMIT)
		return format("has the member %s, larger than the limit of %lu MiB", escape(raw),
			      FILE_LIMIT >> 20);
	if (!is_wanted(name) || archive_entry_filetype(entry) == AE_IFDIR)
		return NULL;
	if (map_get(&input->index, name))
		return format("has the member %s twice", escape(raw));

	member = add_member(input, name);
	if (link) {
		member->link = format("%s", link);
		return NULL;
	}
	member->blob = (struct blob){ xcalloc(size + 1, 1), size };
	return archive_read_data(in, member->blob.data, size) == size ? NULL : archive_problem(in);
}

static const char *read_archive(struct input *input, const char *path)
{
	struct archive *in = archive_read_new();
	unsigned long long bytes = 0, members = 0;
	struct archive_entry *entry;
	const char *problem = NULL;
	int result;

	/* libarchive gives the names in a pax archive in the locale's encoding. */
	setlocale(LC_CTYPE, "C.UTF-8");
	archive_read_support_filter_bzip2(in);
	archive_read_support_filter_gzip(in);
	archive_read_support_filter_xz(in);
	archive_read_support_filter_zstd(in);
	archive_read_support_format_tar(in);
	/* Captures joined with cat must not pass for the first of them. */
	archive_read_set_format_option(in, "tar", "read_concatenated_archives", "1");
	if (archive_read_open_filename(in, strcmp(path, "-") ? path : NULL, 64 << 10))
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
	setlocale(LC_CTYPE, "C");
	return problem;
}

static bool is_archive_name(const char *name)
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

static const char *read_loose(struct input *input, const char *path, const char *name)
{
	struct member *member = add_member(input, name);
	char target[PATH_MAX] = "";

	member->dir = path_absolute(path_dir(path));
	if (ends_with(name, ".gcno") && readlink(path, target, sizeof(target) - 1) > 0)
		member->link = *target == '/' ? format("%s", target) :
			       format("%s/%s", member->dir, target);
	else if (read_file(path, &member->blob))
		return format("has %s, which cannot be read: %s", escape(name + 1),
			      strerror(errno));
	return NULL;
}

/* Read the folder @dir, which is @below the input's top. */
static const char *read_folder(struct input *input, const char *dir, const char *below)
{
	char *snapshot = format("%s/kerncov/snapshot.tar", dir), ignored;
	const char *base, *problem = NULL;
	struct vec names = list_dir(dir);

	if (errno)
		return format("has %s, which cannot be read: %s", escape(dir), strerror(errno));
	/* A copy of debugfs has the same counts twice, and only the snapshot has build IDs. */
	if (is_file(snapshot)) {
		vec_add(&input->nested, snapshot);
		return NULL;
	}

	if (is_file(format("%s/" WORK_INDEX, dir))) {
		vec_add(&input->nested, format("%s/capture.tar", dir));
		return NULL;
	}

	vec_for_each(base, &names) {
		char *path = format("%s/%s", dir, base), *name = format("%s/%s", below, base);

		if (!is_dir(path)) {
			if (is_archive_name(base))
				vec_add(&input->nested, path);
			else if (is_wanted(name))
				problem = read_loose(input, path, name);
		} else if (readlink(path, &ignored, 1) >= 0) {
			continue;
		} else if (is_file(format("%s/" CAPTURE_MARK, path))) {
			vec_add(&input->nested, path);
		} else {
			problem = read_folder(input, path, name);
		}
		if (problem)
			break;
	}
	return problem;
}

/* Return NULL, or why @path is refused. */
const char *input_read(struct input *input, const char *path)
{
	*input = (struct input){ .name = path };
	if (strcmp(path, "-") && access(path, R_OK))
		return format("cannot be read: %s", strerror(errno));
	if (is_dir(path))
		return read_folder(input, path, "");
	if (is_profraw_name(path) || !strcmp(path_base(path), "profraw"))
		return read_loose(input, path, path_clean(path_suffix(path_base(path), ".profraw")));
	if (!ends_with(path, ".gcda"))
		return read_archive(input, path);

	if (!faccessat(AT_FDCWD, path_suffix(path, ".gcno"), F_OK, AT_SYMLINK_NOFOLLOW))
		read_loose(input, path_suffix(path, ".gcno"),
			   path_clean(path_suffix(path_base(path), ".gcno")));
	return read_loose(input, path, path_clean(path_base(path)));
}
