// SPDX-License-Identifier: GPL-2.0
/*
 * Read the JSON of "llvm-cov export". A kernel's is gigabytes long, so this file
 * walks the outer levels itself, and gives jansson one function at a time.
 */
#include <ctype.h>
#include <jansson.h>
#include <stdint.h>

#include "format/export.h"
#include "lib/error.h"

#define __scoped_json	__cleanup(json_decrefp)

/* More than any source has, and few enough to loop over. */
#define MAX_LINE	0x1000000
#define NO_FILE		SIZE_MAX

struct export_reader {
	FILE *json;
	bool decisions;
	export_visitor visit;
	void *context;
};

typedef const char *(*value_reader)(const struct export_reader *reader);

/* Whether @outer holds @inner. They are in one file. */
static bool encloses(const struct mapped *outer, const struct mapped *inner)
{
	return (COMPARE(outer->line, inner->line) ?: COMPARE(outer->column, inner->column)) <= 0 &&
	       (COMPARE(outer->last_line, inner->last_line) ?:
		COMPARE(outer->end_column, inner->end_column)) >= 0;
}

/* @item if it is in @file, or else the call there of the macro that it is from, or NULL. */
const struct mapped *mapped_in_file(const struct mapped_function *function,
				    const struct mapped *item, size_t file)
{
	for (size_t depth = 0; item && depth < function->nr_files; depth++) {
		if (item->file == file)
			return item;
		item = function->callers[item->file];
	}
	return NULL;
}

bool mapped_within(const struct mapped_function *function, const struct mapped *item,
		   const struct mapped *outer)
{
	item = mapped_in_file(function, item, outer->file);
	return item && encloses(outer, item);
}

static bool read_numbers(const json_t *array, __u64 *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const json_t *number = json_array_get(array, i);

		if (!json_is_integer(number))
			return false;
		numbers[i] = json_integer_value(number);
	}
	return true;
}

/* llvm-cov subtracts without a sign, and clamps the result. */
static __u64 checked_count(struct mapped_function *function, __u64 count)
{
	function->negative |= count >= INT64_MAX;
	return count >= INT64_MAX ? 0 : count;
}

static bool read_place(struct mapped *item, const __u64 *numbers)
{
	*item = (struct mapped){ numbers[0], numbers[1], numbers[2], numbers[3] };
	return numbers[0] && numbers[0] <= numbers[2] && numbers[2] <= MAX_LINE;
}

static bool read_region(struct mapped_function *function, struct mapped *item, const json_t *array,
			struct arena *arena)
{
	__u64 numbers[8];

	if (!read_numbers(array, numbers, ARRAY_SIZE(numbers)) || !read_place(item, numbers))
		return false;
	item->count = checked_count(function, numbers[4]);
	item->file = numbers[5];
	item->expanded = numbers[6];
	item->kind = numbers[7];
	if (item->file >= function->nr_files || item->expanded >= function->nr_files)
		return false;
	if (item->kind == MAPPED_EXPANSION)
		function->callers[item->expanded] = item;
	return true;
}

static bool read_branch(struct mapped_function *function, struct mapped *item, const json_t *array,
			struct arena *arena)
{
	__u64 numbers[9];

	if (!read_numbers(array, numbers, ARRAY_SIZE(numbers)) || !read_place(item, numbers))
		return false;
	item->count = checked_count(function, numbers[4]);
	item->false_count = checked_count(function, numbers[5]);
	item->file = numbers[6];
	item->kind = numbers[8];
	return item->file < function->nr_files;
}

/* Whether @decision->file has regions for its first and last operands, and conditions between. */
static bool fits_file(const struct mapped_function *function, const struct mapped *decision)
{
	bool starts = false, ends = false;

	for (size_t i = 0; i < function->regions.len; i++) {
		const struct mapped *region = &function->regions.at[i];

		if (region->file != decision->file)
			continue;
		starts |= region->line == decision->line && region->column == decision->column;
		ends |= region->last_line == decision->last_line &&
			region->end_column == decision->end_column;
	}
	for (size_t i = 0; starts && ends && i < function->branches.len; i++) {
		const struct mapped *branch = &function->branches.at[i];

		if (branch->kind == MAPPED_CONDITION && mapped_within(function, branch, decision))
			return true;
	}
	return false;
}

/* Older releases do not state a decision's file. A macro's come in the order of its uses. */
static void find_file(const struct mapped_function *function, struct mapped *decision)
{
	size_t first = 0;

	for (const struct mapped *other = function->decisions.at; other < decision; other++) {
		if (other->file != NO_FILE && encloses(other, decision) &&
		    encloses(decision, other))
			first = other->file + 1;
	}
	for (decision->file = first; decision->file < function->nr_files; decision->file++) {
		if (fits_file(function, decision))
			return;
	}
	decision->file = NO_FILE;
}

/* Releases have added numbers between the place and the conditions: the third is the file. */
static bool read_decision(struct mapped_function *function, struct mapped *item,
			  const json_t *array, struct arena *arena)
{
	size_t nr_numbers = 0;
	const json_t *shown;
	__u64 numbers[9];

	while (json_is_integer(json_array_get(array, nr_numbers)))
		nr_numbers++;
	shown = json_array_get(array, nr_numbers);
	if (nr_numbers < 6 || nr_numbers > ARRAY_SIZE(numbers) || !json_array_size(shown) ||
	    !read_numbers(array, numbers, nr_numbers) || !read_place(item, numbers) ||
	    numbers[nr_numbers - 1] != MAPPED_DECISION)
		return false;

	item->kind = MAPPED_DECISION;
	item->nr_conditions = json_array_size(shown);
	item->shown = arena_alloc(arena, item->nr_conditions, sizeof(*item->shown));
	for (size_t i = 0; i < item->nr_conditions; i++) {
		if (!json_is_boolean(json_array_get(shown, i)))
			return false;
		item->shown[i] = json_is_true(json_array_get(shown, i));
	}
	if (nr_numbers < ARRAY_SIZE(numbers)) {
		find_file(function, item);
		return true;
	}
	item->file = numbers[6];
	return item->file < function->nr_files;
}

static const char *read_list(struct mapped_function *function, struct mapped_list *list,
			     const json_t *object, const char *key, typeof(read_region) *read_item,
			     struct arena *arena)
{
	const json_t *array = json_object_get(object, key);

	if (!json_is_array(array))
		return problem_text("%s has no \"%s\"", function->name, key);
	list->len = json_array_size(array);
	list->at = arena_alloc(arena, list->len, sizeof(*list->at));
	for (size_t i = 0; i < list->len; i++) {
		if (!read_item(function, &list->at[i], json_array_get(array, i), arena))
			return problem_text("one of the \"%s\" of %s is incomplete or out of range",
					    key, function->name);
	}
	return NULL;
}

/* Not for a number, after which jansson would swallow a character. */
static json_t *next_value(const struct export_reader *reader)
{
	return json_loadf(reader->json, JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY, NULL);
}

static const char *read_function(const struct export_reader *reader)
{
	json_t *object __scoped_json = next_value(reader);
	struct arena arena __scoped_arena = {};
	struct mapped_function function = {};
	const char *problem;
	json_error_t error;
	json_int_t count;
	json_t *files;

	if (!object)
		return "a function is cut short or damaged";
	if (json_unpack_ex(object, &error, 0, "{s:s, s:I, s:o}", "name", &function.name, "count",
			   &count, "filenames", &files))
		return problem_text("in a function: %s", error.text);
	/* A static function's name starts with its unit's. */
	while (strpbrk(function.name, ":;"))
		function.name = strpbrk(function.name, ":;") + 1;
	function.count = checked_count(&function, count);
	function.nr_files = json_array_size(files);
	function.files = arena_alloc(&arena, function.nr_files, sizeof(*function.files));
	function.callers = arena_alloc(&arena, function.nr_files, sizeof(const struct mapped *));
	for (size_t i = 0; i < function.nr_files; i++) {
		function.files[i] = json_string_value(json_array_get(files, i));
		if (!function.files[i])
			return problem_text("a file of %s has no name", function.name);
	}

	problem = read_list(&function, &function.regions, object, "regions", read_region, &arena) ?:
		  read_list(&function, &function.branches, object, "branches", read_branch, &arena);
	if (!problem && reader->decisions)
		problem = read_list(&function, &function.decisions, object, "mcdc_records",
				    read_decision, &arena);
	if (!problem && !function.regions.len)
		problem = problem_text("%s has no regions", function.name);
	if (!problem)
		reader->visit(reader->context, &function);
	return problem;
}

/* Take the next character, after any white space, if it is @wanted. */
static bool take(const struct export_reader *reader, char wanted)
{
	int c;

	do {
		c = getc(reader->json);
	} while (isspace(c));
	if (c != wanted)
		ungetc(c, reader->json);
	return c == wanted;
}

static const char *read_array(const struct export_reader *reader, value_reader read_item)
{
	const char *problem;

	if (!take(reader, '['))
		return "a list is missing";
	if (take(reader, ']'))
		return NULL;
	do {
		problem = read_item(reader);
	} while (!problem && take(reader, ','));
	return problem ?: take(reader, ']') ? NULL : "a list is cut short or damaged";
}

/* Give @read_item each item of the list @key of an object, and pass over its other members. */
static const char *read_member(const struct export_reader *reader, const char *key,
			       value_reader read_item)
{
	static const char damaged[] = "an object is cut short or damaged";
	bool found = false;

	if (!take(reader, '{'))
		return damaged;
	do {
		json_t *name __scoped_json = next_value(reader);
		json_t *other __scoped_json = NULL;
		const char *problem;

		if (!json_is_string(name) || !take(reader, ':'))
			return damaged;
		if (!strcmp(json_string_value(name), key)) {
			found = true;
			problem = read_array(reader, read_item);
		} else {
			other = next_value(reader);
			problem = other ? NULL : damaged;
		}
		if (problem)
			return problem;
	} while (take(reader, ','));
	if (!take(reader, '}'))
		return damaged;
	return found ? NULL : problem_text("there is no \"%s\"", key);
}

static const char *read_data(const struct export_reader *reader)
{
	return read_member(reader, "functions", read_function);
}

/*
 * Give @visit each function, with its @decisions if asked. Return NULL, or what
 * is wrong. The file of a decision that cannot be placed is out of range.
 */
const char *export_read(FILE *json, bool decisions, export_visitor visit, void *context)
{
	const struct export_reader reader = { json, decisions, visit, context };

	return read_member(&reader, "data", read_data);
}
