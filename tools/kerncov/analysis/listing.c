// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "analysis/listing.h"
#include "lib/file.h"
#include "lib/text.h"

static void count_lone_crs(struct listing *listing)
{
	const char *cr = listing->data;
	__u32 count = 0;

	while ((cr = strchr(cr, '\r')) && cr[1] == '\n')
		cr++;
	if (!cr)
		return;
	for (const char *at = listing->data; (at = strchr(at, '\n')); at++)
		listing->nr_lfs++;
	listing->lone_crs = xcalloc(listing->nr_lfs + 1, sizeof(*listing->lone_crs));
	for (size_t i = 0, lfs = 0; listing->data[i]; i++) {
		count += listing->data[i] == '\r' && listing->data[i + 1] != '\n';
		if (listing->data[i] == '\n')
			listing->lone_crs[++lfs] = count;
	}
}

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
	count_lone_crs(listing);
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

/* Where the line starts that has this @number in a patch. */
__u32 compiled_number(const struct listing *listing, __u32 number)
{
	if (!listing->lone_crs || !number)
		return number;
	return number + listing->lone_crs[MIN(number - 1, listing->nr_lfs)];
}

void listing_free(struct listing *listing)
{
	vec_release(&listing->lines);
	free(steal(listing->data));
	free(steal(listing->lone_crs));
}
