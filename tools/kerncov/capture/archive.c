// SPDX-License-Identifier: GPL-2.0
/* Read a tar or zip file, or a bare raw profile, into memory. Any may be compressed. */
#include <linux/kerncov_capture.h>
#include <sys/param.h>

#include "capture/entries.h"
#include "capture/input.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/unpack.h"

#define ARCHIVE_LIMIT	(4ULL << 30)
#define MEMBER_LIMIT	1000000
#define GAP_LIMIT	(64ULL << 20)	/* between members, where tar allows any number of zeros */

#define TOO_LARGE	problem_text("is larger than the limit of %llu GiB or %d members", \
				     ARCHIVE_LIMIT >> 30, MEMBER_LIMIT)

/* The input's bytes, uncompressed. */
struct stream {
	struct blob waiting;		/* what comes first */
	struct unpack *unpack;		/* the rest, or NULL */
	unsigned long long passed;
	unsigned long long most;	/* that may be passed for now */
};

static ssize_t stream_read(void *arg, const void **data)
{
	struct stream *stream = arg;
	ssize_t size = (ssize_t)MIN(stream->waiting.size, GAP_LIMIT / 2);

	if (size) {
		*data = stream->waiting.data;
		stream->waiting.data += size;
		stream->waiting.size -= size;
	} else if (stream->unpack) {
		size = unpack_read(stream->unpack, data);
	}
	stream->passed += MAX(size, 0);
	return stream->passed > stream->most ? -1 : size;
}

/* @cause is for a failure that is not the stream's own. */
static const char *unreadable(const struct stream *stream, const char *cause)
{
	if (stream->passed > ARCHIVE_LIMIT)
		return TOO_LARGE;
	if (stream->passed > stream->most)
		cause = "it has a long stretch that belongs to no member";
	else if (stream->unpack && unpack_problem(stream->unpack))
		cause = unpack_problem(stream->unpack);
	return problem_text("is cut short, damaged or not a tar archive (%s)", cause ?: "no data");
}

static const char *too_large(const char *name)
{
	return problem_text("has the member %s, larger than the limit of %lu MiB", name,
			    FILE_LIMIT >> 20);
}

/* Read the entry into @member, or only its start if that shows it to be of no use. */
static const char *read_data(struct member *member, struct entries *in, size_t stated,
			     const struct stream *stream)
{
	bool wanted = is_part_name(member->name);
	size_t size = 0, room = wanted ? MIN(stated, FILE_LIMIT) + 1 : CONTENT_SAMPLE;
	char *data __scoped = must_have(malloc(room + 1));
	ssize_t got;

	/* A zip file that was written to a pipe states no sizes. */
	while ((got = entries_read(in, data + size, room - size)) > 0) {
		size += got;
		if (size < room)
			continue;
		if (!wanted && content_of(data, size) == CONTENT_OTHER)
			return NULL;
		wanted = true;
		if (MAX(size, stated) > FILE_LIMIT)
			return too_large(member->name + 1);
		room = MIN(MAX(2 * room, stated), FILE_LIMIT) + 1;
		data = must_have(realloc(data, room + 1));
	}
	if (got < 0)
		return unreadable(stream, entries_problem(in));
	data[size] = '\0';
	member->blob = (struct blob){ steal(data), size };
	return NULL;
}

static const char *read_entry(struct input *input, struct entries *in, const struct entry *entry,
			      const struct stream *stream)
{
	const char *raw = entry->name, *link = entry->link;
	char *name __scoped = NULL;
	struct member *member;

	if (strlen(raw) > 2UL * PATH_MAX)
		return "has a member whose name is too long";
	if (after(raw, "../") || strstr(raw, "/../") || ends_with(raw, "/..") || !strcmp(raw, ".."))
		return problem_text("has the member %s, which leads outside it", raw);
	name = path_clean(raw);
	if (entry->folder || is_litter(name))
		return NULL;
	if ((entry->hard_link || (link && !ends_with(name, ".gcno"))) &&
	    (is_part_name(name) || strstr(name, "/" CAPTURE_ROOT)))
		return problem_text("has the link %s; only .gcno files may be links", raw);
	if (entry->size > (is_part_name(name) ? FILE_LIMIT : ARCHIVE_LIMIT))
		return too_large(raw);

	member = dict_get(&input->index, name);
	if (member && (is_part_name(name) || member->blob.data))
		return problem_text("has the member %s twice", raw);
	member = member ?: input_add(input, name);
	if (link && ends_with(name, ".gcno"))
		member->link = arena_text(&input->arena, link);
	return link || entry->hard_link ? NULL : read_data(member, in, entry->size, stream);
}

static const char *read_entries(struct input *input, struct entries *in, struct stream *stream)
{
	struct entry entry;
	const char *problem;

	for (size_t members = 0; members <= MEMBER_LIMIT; members++) {
		int result;

		stream->most = MIN(stream->passed + GAP_LIMIT, ARCHIVE_LIMIT);
		result = entries_next(in, &entry);
		if (result <= 0)
			return result ? unreadable(stream, entries_problem(in)) : NULL;
		stream->most = ARCHIVE_LIMIT;
		problem = read_entry(input, in, &entry, stream);
		if (problem)
			return problem;
		if (entries_skip(in))
			return unreadable(stream, entries_problem(in));
	}
	return TOO_LARGE;
}

static const char *read_members(struct input *input, struct stream *stream)
{
	struct entries *in = entries_open(stream_read, stream);
	const char *problem = read_entries(input, in, stream);
	const void *rest;
	ssize_t got;

	entries_close(in);
	/* The checksum of compressed data is at its very end. */
	while (!problem && (got = stream_read(stream, &rest)))
		problem = got < 0 ? unreadable(stream, NULL) : NULL;
	return problem;
}

/* A file that is no archive is its own only member. */
static const char *read_whole(struct input *input, struct stream *stream, const char *suffix)
{
	char *renamed __scoped = path_suffix(path_base(input->name), suffix);
	char *name __scoped = path_clean(renamed);
	FILE *out = blob_open(&input_add(input, name)->blob);
	const void *data;
	ssize_t got;

	stream->most = FILE_LIMIT;
	while ((got = stream_read(stream, &data)) > 0)
		fwrite(data, 1, got, out);
	blob_close(out);
	if (stream->passed > FILE_LIMIT)
		return problem_text("is larger than the limit of %lu MiB", FILE_LIMIT >> 20);
	return got ? unreadable(stream, NULL) : NULL;
}

static const char *read_stream(struct input *input, struct stream *stream)
{
	const enum content content = content_of(stream->waiting.data, stream->waiting.size);

	if (content == CONTENT_PROFRAW ||
	    (content == CONTENT_OTHER && is_profraw_name(input->name)))
		return read_whole(input, stream, ".profraw");
	if (content == CONTENT_COMPRESSED)
		return read_whole(input, stream, "");
	if (content == CONTENT_GCDA)
		return "holds one unit's counts; give it its own name, NAME.gcda, uncompressed";
	/* The oldest tar format has no magic, so its reader has the last word. */
	input->foreign = content != CONTENT_ARCHIVE;
	return read_members(input, stream);
}

/* Read @blob, or if that is compressed or has no data, @fd. Close @fd, unless it is -1. */
const char *read_archive(struct input *input, int fd, struct blob blob)
{
	struct stream stream = { blob, .most = GAP_LIMIT };
	const char *problem;
	const void *start;
	ssize_t size;

	if (blob.data && !is_compressed(blob.data, blob.size)) {
		close_scoped(&fd);
		return read_stream(input, &stream);
	}
	stream.unpack = unpack_open(fd);
	size = unpack_read(stream.unpack, &start);
	stream.waiting = (struct blob){ (char *)start, size };
	problem = size < 0 ? unreadable(&stream, NULL) : read_stream(input, &stream);
	unpack_close(stream.unpack);
	return problem;
}
