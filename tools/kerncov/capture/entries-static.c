// SPDX-License-Identifier: GPL-2.0
/* The entries of a tar file, with no library. It may be ustar, or of GNU's or pax's dialect. */
#include <sys/param.h>

#include "capture/entries.h"
#include "capture/tar.h"
#include "lib/text.h"

#define EXTENSION_LIMIT	0x100000
#define SPARSE		"it has a sparse file, which only the full kerncov reads"

struct entries {
	entries_source *source;
	void *arg;
	struct blob waiting;	/* from the source */
	size_t left;		/* of this entry's data */
	size_t padding;		/* after that */
	char *name;
	char *link;
	const char *problem;
};

static int give_up(struct entries *in, const char *problem)
{
	in->problem = problem;
	return -1;
}

/* Return how many bytes are waiting, 0 at the end, or -1. */
static ssize_t fill(struct entries *in)
{
	ssize_t got = (ssize_t)in->waiting.size ?:
		      in->source(in->arg, (const void **)&in->waiting.data);

	in->waiting.size = MAX(got, 0);
	return got;
}

/* Copy @size bytes to @to, or if that is NULL, pass over them. */
static int take(struct entries *in, void *to, size_t size)
{
	while (size) {
		size_t some;

		if (fill(in) <= 0)
			return give_up(in, "it ends too early");
		some = MIN(size, in->waiting.size);
		if (to)
			to = mempcpy(to, in->waiting.data, some);
		in->waiting.data += some;
		in->waiting.size -= some;
		size -= some;
	}
	return 0;
}

/* The value of an octal field, or -1. */
static long long number(const char *field, size_t size)
{
	char *text __scoped = format("%.*s", (int)size, field);
	char *end;
	long long value = strtoll(text, &end, 8);

	return end == text || end[strspn(end, " ")] ? -1 : value;
}

/* Return 1, 0 at the end, or -1. Zeros do not end it, as captures may be joined with cat. */
static int next_header(struct entries *in, struct tar_header *header)
{
	static const struct tar_header zeros;
	long long size;

	do {
		ssize_t waiting = fill(in);

		if (waiting <= 0)
			return (int)waiting;
		if (take(in, header, sizeof(*header)))
			return -1;
	} while (!memcmp(header, &zeros, sizeof(zeros)));

	size = number(header->size, sizeof(header->size));
	if (size < 0 || number(header->checksum, sizeof(header->checksum)) != tar_checksum(header))
		return give_up(in, after(header->name, "PK\3\4") ?
			       "it is a zip file, which only the full kerncov reads" :
			       "it has a bad header");
	in->left = size;
	in->padding = tar_padding(size);
	return 1;
}

static void replace(char **text, const char *with)
{
	free(*text);
	*text = xstrdup(with);
}

/* Each record is "LENGTH KEY=VALUE\n". */
static int read_pax(struct entries *in, char *text, size_t size)
{
	for (const char *end = text + size; text < end;) {
		char *record;
		const long length = strtol(text, &record, 10);

		if (length <= record - text + 1 || length > end - text || *record != ' ')
			return give_up(in, "it has a bad pax header");
		record++;
		text += length;
		text[-1] = '\0';
		if (after(record, "path="))
			replace(&in->name, after(record, "path="));
		else if (after(record, "linkpath="))
			replace(&in->link, after(record, "linkpath="));
		else if (after(record, "GNU.sparse."))
			return give_up(in, SPARSE);
	}
	return 0;
}

/* Read an entry that is about the next one. */
static int read_extension(struct entries *in, char type)
{
	const size_t size = in->left;
	char *text __scoped = NULL;

	if (size > EXTENSION_LIMIT)
		return give_up(in, "it has a header that is too long");
	text = xcalloc(size + 1, 1);
	if (entries_read(in, text, size) < 0 || entries_skip(in))
		return -1;
	if (type == TAR_LONG_NAME || type == TAR_LONG_LINK)
		replace(type == TAR_LONG_NAME ? &in->name : &in->link, text);
	return type == TAR_PAX ? read_pax(in, text, size) : 0;
}

static char *short_name(const struct tar_header *header)
{
	/* GNU's dialect has other things in that field. */
	const bool divided = *header->folder && !memcmp(header->magic, TMAGIC, TMAGLEN);

	return format("%.*s%s%.*s", divided ? (int)sizeof(header->folder) : 0, header->folder,
		      divided ? "/" : "", (int)sizeof(header->name), header->name);
}

int entries_next(struct entries *in, struct entry *entry)
{
	struct tar_header header;
	int result;

	free(steal(in->name));
	free(steal(in->link));
	while ((result = next_header(in, &header)) > 0 &&
	       (header.type == TAR_LONG_NAME || header.type == TAR_LONG_LINK ||
		header.type == TAR_PAX || header.type == TAR_PAX_GLOBAL)) {
		if (read_extension(in, header.type))
			return -1;
	}
	if (result <= 0)
		return !result && (in->name || in->link) ? give_up(in, "it ends too early") :
							   result;
	if (header.type == TAR_SPARSE)
		return give_up(in, SPARSE);

	in->name = in->name ?: short_name(&header);
	in->link = in->link ?: format("%.*s", (int)sizeof(header.link), header.link);
	*entry = (struct entry){
		.name = in->name,
		.link = header.type == SYMTYPE ? in->link : NULL,
		.hard_link = header.type == LNKTYPE,
		.folder = header.type == DIRTYPE || ends_with(in->name, "/"),
		.size = in->left,
	};
	return 1;
}

ssize_t entries_read(struct entries *in, void *data, size_t size)
{
	size = MIN(size, in->left);
	in->left -= size;
	return take(in, data, size) ?: (ssize_t)size;
}

int entries_skip(struct entries *in)
{
	const size_t size = in->left + in->padding;

	in->left = 0;
	in->padding = 0;
	return take(in, NULL, size);
}

const char *entries_problem(const struct entries *in)
{
	return in->problem;
}

struct entries *entries_open(entries_source *source, void *arg)
{
	struct entries *in = xcalloc(1, sizeof(*in));

	in->source = source;
	in->arg = arg;
	return in;
}

void entries_close(struct entries *in)
{
	free(in->name);
	free(in->link);
	free(in);
}
