// SPDX-License-Identifier: GPL-2.0
/* libFuzzer targets for the tool's readers. The variable READER chooses one. */
#include <stdint.h>
#include <sys/mman.h>

#include "format/patch.h"
#include "capture/pattern.h"
#include "recover/recover.h"
#include "lib/legacy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void fuzz_gcda(struct blob blob)
{
	struct gcda gcda, again;

	/* What was read must read the same once it is written. */
	if (!gcda_parse(&gcda, blob)) {
		struct blob written = gcda_bytes(&gcda);

		if (gcda_parse(&again, written) ||
		    !kerncov_gcda_same_shape(gcda.table, again.table) ||
		    memcmp(gcda.counts, again.counts, gcda.table->nr_counters * sizeof(__u64)))
			abort();
		gcda_free(&again);
		free(written.data);
	}
	gcda_free(&gcda);
}

static void fuzz_profraw(struct blob blob)
{
	struct vec profiles = {};
	struct profraw *raw;

	if (!profraw_parse(&profiles, blob)) {
		struct blob written = profraw_bytes(profiles.at[0]);

		if (profraw_parse(&profiles, written))
			abort();
		if (profraw_same_shape(profiles.at[0], profiles.at[profiles.len - 1]))
			profraw_add(profiles.at[0], profiles.at[profiles.len - 1]);
		free(written.data);
	}
	vec_for_each(raw, &profiles)
		profraw_free(raw);
	free(profiles.at);
}

static void fuzz_manifest(struct blob blob)
{
	struct manifest manifest = {};

	if (!manifest_parse(&manifest, blob.data))
		free(manifest_text(&manifest));
	manifest_free(&manifest);
}

static void fuzz_patch(struct blob blob)
{
	const struct patched_file *file;
	const struct added_line *line;
	struct vec files = {};

	if (patch_parse(&files, blob))
		return;
	vec_for_each(file, &files) {
		vec_for_each(line, &file->added)
			free(escape(line->text));
	}
}

static void fuzz_pattern(struct blob blob)
{
	struct pattern pattern;

	if (!pattern_parse(&pattern, blob.data))
		free(pattern_expand(&pattern, "0123abcd"));
}

static void fuzz_image(struct blob blob)
{
	int fd = memfd_create("image", 0);
	struct captures all = {};
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	write_all(fd, path, blob.data, blob.size);
	if (!recover(&all, path))
		free(captures_encode(&all, NULL).data);
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*fuzz)(struct blob blob);
	} readers[] = {
		{ "gcda", fuzz_gcda }, { "profraw", fuzz_profraw }, { "manifest", fuzz_manifest },
		{ "patch", fuzz_patch }, { "pattern", fuzz_pattern }, { "image", fuzz_image },
	};
	char *copy __scoped = xcopy(data, size);

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		if (!strcmp(readers[i].name, getenv("READER") ?: "")) {
			readers[i].fuzz((struct blob){ copy, size });
			return 0;
		}
	}
	errx(EXIT_USAGE, "set READER to gcda, profraw, manifest, patch, pattern or image");
}
