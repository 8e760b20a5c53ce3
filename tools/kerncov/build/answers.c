// SPDX-License-Identifier: GPL-2.0
/*
 * What Kbuild has found out about the compiler; see scripts/Makefile.options.
 * Only a build that succeeds adds to it, as a full disk makes any answer "no".
 */
#include "build/answers.h"
#include "build/stamp.h"
#include "lib/file.h"
#include "lib/hash.h"
#include "lib/path.h"
#include "lib/temp.h"
#include "lib/text.h"

#define FOLDER	"%s/answers"
#define LENT	FOLDER "/lent"
#define STAMP	FOLDER "/stamp"

/* The file for these settings. The caller frees it. */
static char *kept_file(const struct kbuild *kb)
{
	char *hash __scoped = NULL;
	struct blob text;
	FILE *out = blob_open(&text);

	kbuild_describe(kb, out);
	blob_close(out);
	hash = data_sha256(text.data, text.size);
	free(text.data);
	return format(FOLDER "/%.32s", kb->runtime, hash);
}

/* Call this before Kbuild. */
int answers_lend(const struct kbuild *kb)
{
	const char *lent = path_of(LENT, kb->runtime), *path = path_of(STAMP, kb->runtime);
	char *kept __scoped = kept_file(kb), *release __scoped = kernel_release(&kb->kernel);
	struct stamp stamp __scoped_stamp = {};

	/* Its Kbuild may ask in another way. */
	if (!release || is_newer_than_known(release))
		return release ? unsetenv("KERNCOV_ANSWERS") : -1;
	setenv("KERNCOV_ANSWERS", lent, 1);
	if (is_file(kept) && stamp_holds(path))
		return copy_file(kept, lent);
	stamp_add_toolchain(&stamp, kb);
	return remove_tree(path_of(FOLDER, kb->runtime)) ?: write_file(lent, "", 0) ?:
	       stamp_write(&stamp, path);
}

/* Call this once it has succeeded. */
int answers_keep(const struct kbuild *kb)
{
	char *kept __scoped = kept_file(kb);
	const char *lent = getenv("KERNCOV_ANSWERS");

	return lent ? copy_file(lent, kept) : 0;
}
