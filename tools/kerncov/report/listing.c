// SPDX-License-Identifier: GPL-2.0
#include "lib/file.h"
#include "lib/text.h"
#include "report/listing.h"

/* Lines end where clang ends them: at LF, CRLF or CR. Return whether there is a text. */
bool listing_read(struct listing *listing, const struct source *source)
{
	const char *path = source_text(source);
	struct blob blob;
	char *at, *end, *line;

	*listing = (struct listing){};
	if (!path || try_read_file(path, &blob))
		return false;
	listing->data = blob.data;
	end = blob.data + blob.size;
	/* clang takes a NUL for a blank. */
	for (at = blob.data; (at = memchr(at, '\0', end - at));)
		*at = ' ';
	at = blob.data + bom_length(blob.data);
	while ((line = cut_line(&at)))
		vec_add(&listing->lines, line);
	return true;
}

/* NULL if there is no such line. */
const char *listing_line(const struct listing *listing, size_t number)
{
	return number && number <= listing->lines.len ? listing->lines.at[number - 1] : NULL;
}

void listing_free(struct listing *listing)
{
	vec_release(&listing->lines);
	free(steal(listing->data));
}
