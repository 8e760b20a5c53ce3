// SPDX-License-Identifier: GPL-2.0
/* An output replaces only an earlier one of its kind, so that a slip of a name loses no file. */
#include <fcntl.h>
#include <linux/kerncov_capture.h>
#include <sys/param.h>

#include "capture/replace.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/text.h"
#include "lib/unpack.h"

/* A Cobertura file has all caveats before its first element. */
#define MOST_READ	(16 << 20)

/* A file has it if it begins with @start, and has @then, if any, soon after. */
struct sign {
	const char *start;
	const char *then;
};

static const struct {
	const char *name;
	struct sign signs[3];
} kinds[] = {
	[CAPTURE_FILE] = {
		"a capture", { { CAPTURE_MARK }, { "sys/", "ustar" }, { "\x81rforpl\xff" } }
	},
	[LCOV_FILE] = { "an lcov file", { { "TN:" }, { "SF:" }, { "#", "\nend_of_record" } } },
	[COBERTURA_FILE] = { "a Cobertura file", { { "<", "<coverage" } } },
	[JSON_FILE] = { "a JSON report", { { "{", "\"kerncov-report\"" } } },
	[MARKDOWN_FILE] = { "a Markdown summary", { { "## Coverage" } } },
	[PROFDATA_FILE] = { "an indexed profile", { { "\xfflprofi\x81" } } },
	[HTML_FILE] = { "a page of kerncov's", { { "<", "\"kerncov-data/" } } },
	[JUNIT_FILE] = { "a JUnit file", { { "<", "<testsuite" } } },
};

/* Whether the file @path has @sign, once it is unpacked. One that is blank has any. */
static bool has_sign(const char *path, const struct sign *sign)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct unpack *unpack = fd < 0 ? NULL : unpack_open(fd);
	bool found = false, wanted = unpack;
	struct blob text;
	FILE *out = blob_open(&text);

	while (wanted) {
		const void *data;
		const ssize_t size = unpack_read(unpack, &data);
		const char *start;
		size_t left;

		fwrite(size > 0 ? data : "", 1, MAX(size, 0), out);
		fflush(out);
		start = text.data + bom_length(text.data);
		start += strspn(start, " \t\r\n");
		left = text.data + text.size - start;
		if (left && !after(start, sign->start))
			break;
		found = left ? !sign->then || memmem(start, left, sign->then, strlen(sign->then)) :
			       !size;
		wanted = !found && size > 0 && text.size < MOST_READ;
	}
	if (unpack)
		unpack_close(unpack);
	blob_close(out);
	free(text.data);
	return found;
}

/* Refuse @path as the name of an output of @kind if a file of another kind has it. */
int check_replaceable(const char *path, enum file_kind kind)
{
	const struct sign *signs = kinds[kind].signs;

	if (is_stdout(path) || !is_file(path))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(kinds->signs) && signs[i].start; i++) {
		if (has_sign(path, &signs[i]))
			return 0;
	}
	return fail("an output would replace %s, which is not %s; remove it, or give another name",
		    path, kinds[kind].name);
}
