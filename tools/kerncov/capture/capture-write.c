// SPDX-License-Identifier: GPL-2.0
/* Write captures. The result does not depend on the order in which its inputs were added. */
#include <archive.h>
#include <archive_entry.h>
#include <linux/kerncov_capture.h>
#include <time.h>

#include "capture/capture.h"
#include "lib/legacy.h"

struct writer {
	struct captures *all;
	struct archive *tar;
	FILE *manifest;
	struct dict folders;	/* how often each "ID path" has been used */
};

static void check_tar(struct archive *tar, bool failed)
{
	if (failed)
		errx(1, "cannot write the capture: %s", strerror(archive_errno(tar)));
}

struct archive *tar_start(FILE *out)
{
	struct archive *tar = archive_write_new();

	/* With no blocking, each piece goes straight to @out. */
	check_tar(tar, archive_write_set_format_gnutar(tar) ||
		  archive_write_set_bytes_per_block(tar, 0) || archive_write_open_FILE(tar, out));
	return tar;
}

/* Add a link to @link, or if that is NULL, a file. */
void tar_add(struct archive *tar, const char *name, const char *link, struct blob blob)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_copy_pathname(entry, name);
	archive_entry_copy_symlink(entry, link);
	archive_entry_set_mode(entry, (link ? AE_IFLNK : AE_IFREG) | 0644);
	archive_entry_set_size(entry, (la_int64_t)blob.size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	check_tar(tar, archive_write_header(tar, entry) < ARCHIVE_WARN ||
		  archive_write_data(tar, blob.data, blob.size) != (ssize_t)blob.size);
	archive_entry_free(entry);
}

void tar_finish(struct archive *tar, const char *manifest)
{
	tar_add(tar, CAPTURE_MANIFEST, NULL, (struct blob){ (char *)manifest, strlen(manifest) });
	check_tar(tar, archive_write_close(tar));
	archive_write_free(tar);
}

/* Where @path goes if it has rivals. One build can have several, as with different partners. */
static char *rival_folder(struct writer *wr, const char *id, const char *path)
{
	char *key = format("%s %s", id, path);
	size_t *uses = dict_get(&wr->folders, key) ?: xcalloc(1, sizeof(*uses));

	dict_put(&wr->folders, key, uses);
	if (++*uses == 1 && *id)
		return format(CAPTURE_BUILDS "%s/", id);
	return format(CAPTURE_BUILDS "%s-%zu/", *id ? id : "unknown", *uses);
}

static void write_unit(struct writer *wr, const struct unit *unit, bool rival)
{
	const char *id = unit->ids.len ? unit->ids.at[0] : "";
	char *name = format("%sgcov%s", rival ? rival_folder(wr, id, unit->path) : CAPTURE_ROOT,
			    unit->path);
	struct blob blob = gcda_bytes(&unit->gcda);

	tar_add(wr->tar, name, NULL, blob);
	free(blob.data);
	/* A link's target can match only one of several rivals. */
	if (unit->notes_data.data)
		tar_add(wr->tar, path_suffix(name, ".gcno"), NULL, unit->notes_data);
	else if (!rival)
		tar_add(wr->tar, path_suffix(name, ".gcno"), unit->notes, (struct blob){});
	vec_for_each(id, &unit->ids)
		fprintf(wr->manifest, "member %s %s\n", id, escape(name));
}

static int compare_units(const void *a, const void *b)
{
	const struct unit *x = *(struct unit **)a, *y = *(struct unit **)b;
	const __u32 x_stamp = x->gcda.table->stamp, y_stamp = y->gcda.table->stamp;

	return strcmp(x->path, y->path) ?: strcmp(vec_join(&x->ids, ","), vec_join(&y->ids, ",")) ?:
	       (x_stamp > y_stamp) - (x_stamp < y_stamp);
}

/* An object that several binaries share goes with the first. */
static void write_units(struct writer *wr, const char *id)
{
	struct vec units = {};
	const struct unit *unit;

	vec_for_each(unit, &wr->all->units) {
		if (!id || (unit->ids.len && !strcmp(unit->ids.at[0], id)))
			vec_add(&units, unit);
	}
	vec_sort(&units, compare_units);
	for (size_t i = 0; i < units.len; i++) {
		const struct unit *before = i ? units.at[i - 1] : NULL;
		const struct unit *next = vec_after(&units, i);

		unit = units.at[i];
		write_unit(wr, unit, (before && !strcmp(before->path, unit->path)) ||
			   (next && !strcmp(next->path, unit->path)));
	}
}

static const char *profile_name(struct captures *all, const struct profraw *raw)
{
	const char *name = path_base(captures_binary(all, raw->shape.id, NULL)->name);

	return *name ? name : "default";
}

static int compare_profiles(const void *a, const void *b)
{
	const struct profraw_shape *x = &(*(struct profraw **)a)->shape;
	const struct profraw_shape *y = &(*(struct profraw **)b)->shape;

	return strcmp(x->id, y->id) ?: (x->version > y->version) - (x->version < y->version) ?:
	       (x->nr_records > y->nr_records) - (x->nr_records < y->nr_records) ?:
	       memcmp(x->records, y->records, x->nr_records * x->layout->record_size);
}

static void write_profile(struct writer *wr, const struct profraw *raw, bool alone)
{
	const char *own = profile_name(wr->all, raw), *folder = CAPTURE_ROOT;
	struct blob blob = profraw_bytes(raw);
	const struct profraw *other;
	bool rival = false;
	char *name;

	vec_for_each(other, &wr->all->profiles)
		rival |= !alone && other != raw && !strcmp(own, profile_name(wr->all, other));
	if (rival)
		folder = rival_folder(wr, raw->shape.id, own);
	name = format("%sllvm-cov/%s.profraw", folder, own);
	tar_add(wr->tar, name, NULL, blob);
	free(blob.data);
	if (*raw->shape.id)
		fprintf(wr->manifest, "member %s %s\n", raw->shape.id, escape(name));
}

static void close_memory(FILE *file)
{
	if (ferror(file) || fclose(file))
		err(1, "cannot allocate memory");
}

/* One capture of all, or with @id, of that binary. */
struct blob captures_encode(struct captures *all, const char *id)
{
	struct blob blob, manifest;
	FILE *out = open_memstream(&blob.data, &blob.size);
	struct writer wr = { all, tar_start(out), open_memstream(&manifest.data, &manifest.size) };
	const struct profraw *raw;

	tar_add(wr.tar, CAPTURE_MARK, NULL,
		(struct blob){ CAPTURE_MARK_TEXT, strlen(CAPTURE_MARK_TEXT) });
	manifest_write(wr.manifest, all, id);
	write_units(&wr, id);
	vec_sort(&all->profiles, compare_profiles);
	vec_for_each(raw, &all->profiles) {
		if (!id || !strcmp(id, raw->shape.id))
			write_profile(&wr, raw, id);
	}
	close_memory(wr.manifest);
	tar_finish(wr.tar, manifest.data);
	close_memory(out);
	return blob;
}

/* The raw profiles one after another, as llvm-profdata takes them. */
struct blob captures_encode_bare(struct captures *all)
{
	struct blob blob;
	FILE *out = open_memstream(&blob.data, &blob.size);
	const struct profraw *raw;

	vec_sort(&all->profiles, compare_profiles);
	vec_for_each(raw, &all->profiles) {
		struct blob one = profraw_bytes(raw);

		fwrite(one.data, 1, one.size, out);
		free(one.data);
	}
	close_memory(out);
	return blob;
}
