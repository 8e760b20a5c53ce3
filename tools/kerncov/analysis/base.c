// SPDX-License-Identifier: GPL-2.0
/* --base: what ran in an earlier report, and no longer does. */
#include <ctype.h>

#include "analysis/listing.h"
#include "analysis/losses.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/hash.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/unpack.h"

/* An earlier report. All numbers in it are reals, as a count may not fit jansson's integers. */
struct base {
	json_t *root;
	const json_t *files;
	size_t nr_lines;
	bool described;		/* some file of it is */
};

/* FNV-1a of all but the blanks, so that a line is known again after it is indented. */
__u32 line_hash(const char *text)
{
	__u32 hash = 2166136261U;

	for (; *text; text++) {
		if (!isspace((unsigned char)*text))
			hash = (hash ^ (unsigned char)*text) * 16777619U;
	}
	return hash;
}

static bool has_number(const json_t *object, const char *key, double most)
{
	return json_is_number(json_object_get(object, key)) && number_in(object, key) >= 0 &&
	       number_in(object, key) <= most;
}

static bool is_whole_file(const json_t *file)
{
	const json_t *lines = json_object_get(file, "lines"), *item;
	const json_t *functions = json_object_get(file, "functions");
	size_t i;

	json_array_foreach(lines, i, item) {
		if (!has_number(item, "line", UINT_MAX) || !has_number(item, "count", 0x1p64) ||
		    (json_object_get(item, "hash") && !has_number(item, "hash", UINT_MAX)))
			return false;
	}
	json_array_foreach(functions, i, item) {
		if (!text_in(item, "name") || !has_number(item, "line", UINT_MAX))
			return false;
	}
	return text_in(file, "name") && json_is_array(lines) && json_is_array(functions);
}

static const char *check_base(struct base *base)
{
	json_t *totals = json_object_get(base->root, "totals");
	const json_t *item;
	const char *key;
	size_t i;

	if (strcmp(text_in(base->root, "format") ?: "", JSON_FORMAT))
		return "is not from 'kerncov report --json'";
	if (number_in(base->root, "version") > JSON_VERSION)
		return "is from a newer kerncov";
	base->files = json_object_get(base->root, "files");
	if (!json_is_array(base->files) || !json_is_object(totals))
		return "is damaged: it lacks its files or its totals";
	json_object_foreach(totals, key, item) {
		if (!has_number(item, "all", UINT_MAX) ||
		    !has_number(item, "hit", number_in(item, "all")))
			return "is damaged in its totals";
	}
	json_array_foreach(base->files, i, item) {
		if (!is_whole_file(item))
			return problem_text("is damaged in its file number %zu", i + 1);
		base->described |= json_is_true(json_object_get(item, "described"));
		base->nr_lines += json_array_size(json_object_get(item, "lines"));
	}
	return NULL;
}

void base_free(struct base *base)
{
	if (base)
		json_decref(base->root);
	free(base);
}

/* NULL on an error. */
struct base *base_read(const char *path)
{
	struct base *base;
	const char *problem;
	json_error_t error;
	struct blob blob;

	if (read_unpacked(path, FILE_LIMIT, &blob))
		return NULL;
	base = xcalloc(1, sizeof(*base));
	base->root = json_loads(blob.data + bom_length(blob.data), JSON_DECODE_INT_AS_REAL, &error);
	if (strlen(blob.data) != blob.size)
		problem = "has NUL bytes, as a capture or UTF-16 does; give a --json file";
	else if (!base->root)
		problem = problem_text("is not JSON: line %d: %s", error.line, error.text);
	else
		problem = check_base(base);
	free(blob.data);
	if (!problem)
		return base;
	notice("%s %s", path, problem);
	base_free(base);
	return NULL;
}

static bool has_hashes(const json_t *file)
{
	const json_t *lines = json_object_get(file, "lines");

	return !json_array_size(lines) || json_object_get(json_array_get(lines, 0), "hash");
}

/* The names of the files whose text either report lacks. Their lines go by number. */
static void find_textless(struct dict *names, const struct report *report, const struct base *base)
{
	const json_t *old;
	struct file *file;
	size_t i;

	json_array_foreach(base->files, i, old) {
		if (!has_hashes(old))
			dict_put(names, text_in(old, "name"), names);
	}
	for_each_file(file, report) {
		if (!source_text(file->source))
			dict_put(names, short_name(report, file), names);
	}
	if (names->len)
		notice("the text of %zu files is missing here or in the base, so their lines are compared by number",
		       names->len);
}

/* Likewise those that have not changed. Which lines are code may have, with the build. */
static void find_unchanged(struct dict *names, const struct report *report, const struct base *base)
{
	struct dict hashes __scoped_dict = {};
	const json_t *old;
	struct file *file;
	size_t i;

	json_array_foreach(base->files, i, old)
		dict_put(&hashes, text_in(old, "name"), text_in(old, "sha256"));
	for_each_file(file, report) {
		const char *before = dict_get(&hashes, short_name(report, file));
		char *hash __scoped = before ? file_sha256(source_text(file->source)) : NULL;

		if (hash && !strcmp(hash, before))
			dict_put(names, short_name(report, file), names);
	}
}

/* On both sides, a line's function is the last that starts on it or before. */
static void trace_old(struct traces *traces, const json_t *file, const struct dict *numbered)
{
	const json_t *functions = json_object_get(file, "functions"), *line, *fn;
	const bool by_number = dict_get(numbered, text_in(file, "name"));
	struct trace trace = { line_hash(text_in(file, "name")) };
	size_t i, next = 0;

	json_array_foreach(json_object_get(file, "lines"), i, line) {
		for (; next < json_array_size(functions); next++) {
			fn = json_array_get(functions, next);
			if (number_in(fn, "line") > number_in(line, "line"))
				break;
			trace.function = line_hash(text_in(fn, "name"));
		}
		trace.text = (__u32)number_in(line, by_number ? "line" : "hash");
		trace.line = line;
		traces->at[traces->len++] = trace;
	}
}

static void trace_new(struct traces *traces, const struct source *source, const char *name,
		      const struct dict *numbered, const struct dict *nameless)
{
	const bool by_number = dict_get(numbered, name);
	struct listing listing __scoped_listing;
	size_t next = dict_get(nameless, name) ? source->functions.len : 0;
	struct trace trace = { line_hash(name) };

	listing_read(&listing, source);
	for (const struct line *line = source->lines; line < source->lines + source->nr_lines;
	     line++) {
		const char *text = listing_line(&listing, line->number);

		for (; next < source->functions.len; next++) {
			const struct function *fn = source->functions.at[next];

			if (fn->line > line->number)
				break;
			trace.function = line_hash(fn->name);
		}
		trace.text = by_number ? line->number : text ? line_hash(text) : 0;
		trace.line = line;
		traces->at[traces->len++] = trace;
	}
}

/* A file that ran, and of which no line is left. If it is gone, nothing is lost. */
static void check_vanished(struct report *report, const json_t *file, const struct trace *traces)
{
	const size_t count = json_array_size(json_object_get(file, "lines"));
	const char *name = text_in(file, "name");
	struct loss loss = { name };
	size_t ran = 0;

	for (size_t i = 0; i < count; i++) {
		if (traces[i].twin)
			return;
		ran += number_in(traces[i].line, "count") > 0;
	}
	for (size_t i = 0; i < report->nr_files; i++) {
		if (!strcmp(short_name(report, &report->files[i]), name))
			return;
	}
	if (!ran || json_object_get(file, "excluded") || filter_reason(report, name))
		return;
	loss.text = arena_format(&report->arena, "no longer measured; %zu of its lines ran", ran);
	if (is_file(*name == '/' ? name : path_of("%s/%s", report->root ?: report->top, name)) ||
	    is_file(text_in(file, "path") ?: ""))
		add_loss(report, loss);
}

/*
 * Whether the base has one of the functions that these lines are in. A line such as
 * "return 0;" is in any code, so its twin proves that only if it is under the same names.
 */
static bool has_common_function(const struct trace *traces, size_t count)
{
	for (size_t first = 0, end; first < count; first = end) {
		size_t nr_twins = 0;

		for (end = first; end < count && traces[end].function == traces[first].function;
		     end++) {
			const struct trace *at = &traces[end];

			if (at->twin && at->twin->file == at->file &&
			    at->twin->function == at->function)
				return true;
			nr_twins += !!at->twin;
		}
		if (nr_twins > 1 && 2 * nr_twins > end - first)
			return true;
	}
	return false;
}

void compare_with_base(struct report *report, const struct base *base)
{
	const json_t *totals = json_object_get(base->root, "totals"), *old_file;
	struct dict numbered __scoped_dict = {}, nameless __scoped_dict = {};
	struct arena arena __scoped_arena = {};
	struct traces old = {}, new = {};
	const struct trace *trace;
	struct file *file;
	size_t i, room = 1, nr_unlike = 0;

	report->base = arena_alloc(&report->arena, 1, sizeof(*report->base));
	for (i = 0; i < NR_MEASURES; i++) {
		const json_t *ratio = json_object_get(totals, measure_words[i].key);

		report->base->totals.of[i].hit = (size_t)number_in(ratio, "hit");
		report->base->totals.of[i].all = (size_t)number_in(ratio, "all");
	}

	find_textless(&numbered, report, base);
	find_unchanged(&numbered, report, base);
	old.at = arena_alloc(&arena, base->nr_lines + 1, sizeof(*old.at));
	json_array_foreach(base->files, i, old_file) {
		trace_old(&old, old_file, &numbered);
		/* The base does not name the functions of a file that it excluded. */
		if (!json_array_size(json_object_get(old_file, "functions")))
			dict_put(&nameless, text_in(old_file, "name"), old_file);
	}
	for_each_file(file, report)
		room += file->source->nr_lines;
	new.at = arena_alloc(&arena, room, sizeof(*new.at));
	for_each_file(file, report)
		trace_new(&new, file->source, short_name(report, file), &numbered, &nameless);
	follow_lines(&old, &new);

	trace = new.at;
	report->base->unrelated = true;
	for_each_file(file, report) {
		if (!file->source->excluded && has_common_function(trace, file->source->nr_lines))
			report->base->unrelated = false;
		if (!file->source->excluded)
			find_losses(report, file, trace,
				    file->source->described == base->described);
		nr_unlike += file->source->described != base->described;
		trace += file->source->nr_lines;
	}
	if (nr_unlike)
		notice("in %zu files, only one of the two reports knows the branches by their words, so only lines are compared",
		       nr_unlike);
	if (report->base->unrelated)
		add_loss(report, (struct loss){
			"the base", .text = "it has nothing in common with this report",
		});
	trace = old.at;
	json_array_foreach(base->files, i, old_file) {
		check_vanished(report, old_file, trace);
		trace += json_array_size(json_object_get(old_file, "lines"));
	}
}

/* The caller frees it. */
char *loss_text(const struct loss *loss)
{
	return loss->file ? format("%s:%u: %s", loss->name, loss->line, loss->text) :
			    format("%s: %s", loss->name, loss->text);
}
