// SPDX-License-Identifier: GPL-2.0
/* libFuzzer targets for the tool's readers. The variable READER chooses one. */
#include <stdint.h>
#include <sys/mman.h>

#include "capture/pattern.h"
#include "coverage/graph.h"
#include "coverage/import/profiles.h"
#include "format/catalogue.h"
#include "format/decisions.h"
#include "format/export.h"
#include "format/faults.h"
#include "format/namesakes.h"
#include "format/patch.h"
#include "lib/record.h"
#include "lib/text.h"
#include "recover/recover.h"

#define TAR_BLOCK	512
#define TAR_CHECKSUM	148
#define TAR_MAGIC	257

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

static void fuzz_description(struct words record, struct arena *arena)
{
	struct description unit;
	struct noted_function fn;
	struct noted_place place;
	const char *reason;

	if (description_open(&unit, record))
		return;
	while (next_function(&unit, &fn)) {
		description_file(&unit, fn.file);
		read_function_parts(&unit, &fn, 64, true, arena);
		for (__u32 i = 0; !unit.damaged && i < fn.nr_decisions; i++) {
			const struct noted_decision *noted = &fn.decisions[i].noted;
			char *values = arena_alloc(arena, noted->nr_conditions, 1);

			for (size_t n = 0; n < noted->nr_vectors; n++)
				vector_values(noted, n, values);
		}
	}
	while (next_skipped(&unit, &place, &reason))
		description_file(&unit, place.file);
}

/* Notes that were accepted must be safe to solve, whatever the counters. */
static void fuzz_gcno(struct blob blob)
{
	struct arena arena __scoped_arena = {};
	struct gcno gcno __scoped_gcno = {};
	struct source **sources;

	if (gcno_parse(&gcno, blob))
		return;
	if (gcno.description.at)
		fuzz_description(gcno.description, &arena);
	sources = arena_alloc(&arena, gcno.files.len, sizeof(struct source *));
	for (size_t i = 0; i < gcno.files.len; i++) {
		sources[i] = arena_alloc(&arena, 1, sizeof(struct source));
		sources[i]->path = gcno.files.at[i];
	}
	for (size_t i = 0; i < gcno.nr_functions; i++) {
		const struct gcno_function *fn = &gcno.functions[i];
		__u64 *counters __scoped = xcalloc(fn->nr_arcs + 1, sizeof(*counters));
		__u64 *counts __scoped = NULL;
		struct graph graph;

		if (!graph_make(&graph, fn, sources, false, &arena))
			continue;
		for (size_t n = 0; n < fn->nr_arcs; n++)
			counters[n] = (__u64)gcno.stamp << n % 40;
		counts = xcalloc(nr_counts(&graph.outline), sizeof(*counts));
		graph_count(&graph, counters, counts);
	}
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

static void derive_function(void *context, const struct mapped_function *function)
{
	const struct placed_function placed = { function, function->regions.at };
	struct arena arena __scoped_arena = {};
	struct outline outline;

	/* A longer one only takes time. */
	if (placed.body->last_line < 1000)
		derive_outline(&outline, &placed, &arena);
}

static void fuzz_export(struct blob blob)
{
	FILE *json = must_have(fmemopen(blob.data, blob.size + 1, "r"));

	export_read(json, true, derive_function, NULL);
	fclose(json);
}

static void fuzz_decisions(struct blob blob)
{
	struct arena arena __scoped_arena = {};
	struct vec decisions __scoped_vec = {};
	const struct noted_decision *decision;

	if (decisions_parse(&decisions, blob, &arena))
		return;
	vec_for_each(decision, &decisions) {
		for (size_t i = 0; i < decision->nr_vectors; i++)
			vector_values(decision, i, arena_alloc(&arena, decision->nr_conditions, 1));
	}
}

/* The first byte is the size of the mapping's records, and the names follow them. */
static void fuzz_namesakes(struct blob blob)
{
	struct namesakes found __cleanup(namesakes_free) = {};
	const size_t size = (unsigned char)*blob.data;
	char *records __scoped = NULL;

	if (size >= blob.size)
		return;
	records = xcopy(blob.data + 1, size);
	namesakes_rename_mapping(&found, (struct blob){ records, size },
				 (struct blob){ blob.data + 1 + size, blob.size - 1 - size });
}

static void fuzz_manifest(struct blob blob)
{
	struct manifest manifest = {};

	if (!manifest_parse(&manifest, blob.data))
		free(manifest_text(&manifest));
	manifest_free(&manifest);
}

static void fuzz_catalogue(struct blob blob)
{
	struct blob text;
	FILE *out = blob_open(&text);

	catalogue_convert(out, blob.data, true);
	blob_close(out);
	free(text.data);
}

static void fuzz_faults(struct blob blob)
{
	struct fault_state state __cleanup(fault_state_free) = {};
	const struct noted_call *call;
	char *key, *value;

	while (next_record(&blob.data, &key, &value))
		fault_state_parse(&state, key, value);
	vec_for_each(call, &state.chains)
		frames_copy(&state.arena, call->frame);
}

static void fuzz_patch(struct blob blob)
{
	struct patch patch __scoped_patch = {};
	const struct patched_file *file;
	const struct patch_line *line;

	if (patch_parse(&patch, blob))
		return;
	vec_for_each(file, &patch.files) {
		vec_for_each(line, &file->lines)
			free(escape(line->text));
	}
}

static void fuzz_pattern(struct blob blob)
{
	struct pattern pattern;

	if (!pattern_parse(&pattern, blob.data))
		free(pattern_expand(&pattern, "0123abcd"));
}

/* A path to a file that holds @blob, until the next call. */
static const char *file_of(struct blob blob)
{
	static char path[32];
	static int fd;

	fd = fd ?: memfd_create("input", 0);
	if (ftruncate(fd, 0) || pwrite(fd, blob.data, blob.size, 0) != (ssize_t)blob.size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

static void fuzz_image(struct blob blob)
{
	struct captures all __scoped_captures = {};

	if (!recover(&all, file_of(blob)))
		free(captures_encode(&all, NULL).data);
}

/* Without this, hardly any change to a header would get past libarchive. */
static void mend_tar_checksums(struct blob blob)
{
	for (size_t at = 0; at + TAR_BLOCK <= blob.size; at += TAR_BLOCK) {
		char *header = blob.data + at;
		unsigned int sum = 0;

		if (!after(header + TAR_MAGIC, "ustar"))
			continue;
		memset(header + TAR_CHECKSUM, ' ', 8);
		for (size_t i = 0; i < TAR_BLOCK; i++)
			sum += (unsigned char)header[i];
		snprintf(header + TAR_CHECKSUM, 7, "%06o", sum);
	}
}

/* The second reading adds to the first, or repeats it. */
static void fuzz_archive(struct blob blob)
{
	struct captures all __scoped_captures = { .keep = KEEP_BY_TEST };

	mend_tar_checksums(blob);
	captures_add_blob(&all, "first", blob);
	if (!all.refused)
		captures_add_blob(&all, "second", blob);
	captures_finish(&all);
	free(captures_encode(&all, NULL).data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*fuzz)(struct blob blob);
	} readers[] = {
		{ "archive", fuzz_archive },
		{ "catalogue", fuzz_catalogue },
		{ "decisions", fuzz_decisions },
		{ "export", fuzz_export },
		{ "faults", fuzz_faults },
		{ "gcda", fuzz_gcda },
		{ "gcno", fuzz_gcno },
		{ "image", fuzz_image },
		{ "manifest", fuzz_manifest },
		{ "namesakes", fuzz_namesakes },
		{ "patch", fuzz_patch },
		{ "pattern", fuzz_pattern },
		{ "profraw", fuzz_profraw },
	};
	char *copy __scoped = xcopy(data, size);

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		if (!strcmp(readers[i].name, getenv("READER") ?: "")) {
			readers[i].fuzz((struct blob){ copy, size });
			return 0;
		}
	}
	fputs("set READER to the name of a reader in " __FILE__ "\n", stderr);
	exit(2);
}
