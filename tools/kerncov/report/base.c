// SPDX-License-Identifier: GPL-2.0
/* --base: what ran in an earlier report, and no longer does. */
#include <ctype.h>
#include <jansson.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "report/follow.h"
#include "report/json.h"

/* An earlier report. All numbers in it are reals, as a count may not fit jansson's integers. */
struct base {
	json_t *root;
	const json_t *files;
	size_t nr_lines;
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

static double number_in(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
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

/* On both sides, a line's function is the last that starts on it or before. */
static void trace_old(struct traces *traces, const json_t *file, const struct dict *textless)
{
	const json_t *functions = json_object_get(file, "functions"), *line, *fn;
	const bool by_number = dict_get(textless, text_in(file, "name"));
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
		      const struct dict *textless, const struct dict *nameless)
{
	const bool by_number = dict_get(textless, name);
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

static void add_loss(struct report *report, struct loss loss)
{
	loss.name = arena_text(&report->arena, loss.name);
	vec_add(&report->base->losses, arena_copy(&report->arena, &loss, sizeof(loss)));
}

static void compare_line(struct report *report, const struct file *file, const struct line *line,
			 const json_t *old)
{
	struct loss loss = { short_name(report, file), file, line->number, "no longer runs" };
	const json_t *forks = json_object_get(old, "branches"), *fork, *branch;
	struct vec lost __scoped_items = {};
	size_t i, n, index = 0;

	if (line->excluded)
		return;
	if (!line->count && number_in(old, "count") > 0)
		add_loss(report, loss);
	if (!line->count || line->branches_excluded)
		return;
	json_array_foreach(forks, i, fork) {
		json_array_foreach(fork, n, branch) {
			if (index < line->nr_branches && !line->branches[index].count &&
			    number_in(branch, "count") > 0)
				vec_add(&lost, branch_name(line, index));
			index++;
		}
	}
	/* With another number of branches, a macro has changed, and they are not the same ones. */
	if (lost.len && index == line->nr_branches) {
		char *names __scoped = vec_join(&lost, ", ");

		loss.text = arena_format(&report->arena, "no longer taken: %s", names);
		add_loss(report, loss);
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
	struct dict textless __scoped_dict = {}, nameless __scoped_dict = {};
	struct arena arena __scoped_arena = {};
	struct traces old = {}, new = {};
	const struct trace *trace;
	struct file *file;
	size_t i, room = 1;

	report->base = arena_alloc(&report->arena, 1, sizeof(*report->base));
	for (i = 0; i < NR_MEASURES; i++) {
		const json_t *ratio = json_object_get(totals, measure_words[i].key);

		report->base->totals.of[i].hit = (size_t)number_in(ratio, "hit");
		report->base->totals.of[i].all = (size_t)number_in(ratio, "all");
	}

	find_textless(&textless, report, base);
	old.at = arena_alloc(&arena, base->nr_lines + 1, sizeof(*old.at));
	json_array_foreach(base->files, i, old_file) {
		trace_old(&old, old_file, &textless);
		/* The base does not name the functions of a file that it excluded. */
		if (!json_array_size(json_object_get(old_file, "functions")))
			dict_put(&nameless, text_in(old_file, "name"), old_file);
	}
	for_each_file(file, report)
		room += file->source->nr_lines;
	new.at = arena_alloc(&arena, room, sizeof(*new.at));
	for_each_file(file, report)
		trace_new(&new, file->source, short_name(report, file), &textless, &nameless);
	follow_lines(&old, &new);

	trace = new.at;
	report->base->unrelated = true;
	for_each_file(file, report) {
		if (!file->source->excluded && has_common_function(trace, file->source->nr_lines))
			report->base->unrelated = false;
		for (i = 0; i < file->source->nr_lines; i++, trace++) {
			if (trace->twin && !file->source->excluded)
				compare_line(report, file, trace->line, trace->twin->line);
		}
	}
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

void print_losses(const struct report *report, FILE *out)
{
	const struct loss *loss;

	fprintf(out, "\nLines in the base: %s. %s\n", ratio_of(report->base->totals.of[LINES]),
		report->base->losses.len ? "No longer covered:" : "All that it covered still is.");
	vec_for_each(loss, &report->base->losses) {
		char *text __scoped = loss_text(loss), *safe __scoped = printable(text);

		fprintf(out, "  %s\n", safe);
	}
}
