// SPDX-License-Identifier: GPL-2.0
/* What a capture's manifest says of binaries and runs. Documentation/formats.rst has the keys. */
#include <linux/kerncov_capture.h>

#include "capture/capture.h"
#include "lib/legacy.h"

/* Find or add a binary. @name may be NULL. */
struct seen_binary *captures_binary(struct captures *all, const char *id, const char *name)
{
	struct seen_binary *binary = dict_get(&all->binary_index, id);

	if (!binary) {
		binary = xcalloc(1, sizeof(*binary));
		binary->id = format("%s", id);
		binary->name = binary->id;
		vec_add(&all->binaries, binary);
		dict_put(&all->binary_index, binary->id, binary);
	}
	if (name && binary->name == binary->id && strcmp(name, id))
		binary->name = format("%s", name);
	return binary;
}

static int compare_optional(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

static bool may_overlap(const char *a, const char *b)
{
	return !a || !b || !strcmp(a, b);
}

static const char *copy_optional(const char *text)
{
	return text ? format("%s", text) : NULL;
}

/* Record a copy of @run, and warn if another input had some of the same. */
void captures_run(struct captures *all, const struct run *run)
{
	char *key __scoped = format("%s %s", run->boot, run->generation);
	struct run *first = dict_get(&all->run_index, key), *same = NULL, *copy;
	const struct run *overlap = NULL;

	for (struct run *other = first; other; other = other->next) {
		if (!may_overlap(run->window, other->window) ||
		    !may_overlap(run->part, other->part))
			continue;
		if (!compare_optional(run->window, other->window) &&
		    !compare_optional(run->part, other->part))
			same = other;
		/* A merged capture was warned of when it was made. */
		if (other == same || strcmp(other->input, run->input))
			overlap = other;
	}
	if (overlap && !all->quiet) {
		char *a __scoped = escape(overlap->input), *b __scoped = escape(run->input);

		warnx("%s and %s are from one boot with no reset between, so some runs count twice",
		      a, b);
	}
	if (same)
		return;

	copy = xcalloc(1, sizeof(*copy));
	*copy = (struct run){
		first ? first->boot : copy_optional(run->boot),
		first ? first->generation : copy_optional(run->generation),
		copy_optional(run->window), copy_optional(run->part), copy_optional(run->input),
		first,
	};
	vec_add(&all->runs, copy);
	dict_put(&all->run_index, first ? key : copy_optional(key), copy);
}

static void add_owner(struct captures *all, struct manifest *manifest, const char *id,
		      const char *member)
{
	struct vec *ids = dict_get(&manifest->owners, member);

	if (!ids) {
		ids = xcalloc(1, sizeof(*ids));
		dict_put(&manifest->owners, member, ids);
		vec_add(&manifest->members, member);
	}
	if (!vec_has(ids, id))
		vec_add(ids, captures_binary(all, id, NULL)->id);
}

static void add_number(unsigned long long *sum, const char *text)
{
	if (__builtin_add_overflow(*sum, strtoull(text, NULL, 10), sum))
		*sum = ~0ULL;
}

/* "KEY ID REST". Return false if it is damaged: an ID becomes part of file names. */
static bool read_binary_line(struct captures *all, struct manifest *manifest, const char *key,
			     char *rest)
{
	const char *id = strsep(&rest, " ");

	if (!*id || id[strspn(id, "0123456789abcdef-")] || !rest)
		return false;
	if (!strcmp(key, "member"))
		add_owner(all, manifest, id, rest);
	else if (!strcmp(key, "binary"))
		captures_binary(all, id, rest);
	else if (!strcmp(key, "lost"))
		add_number(&captures_binary(all, id, NULL)->lost, rest);
	else
		captures_binary(all, id, NULL)->continuous = true;
	return true;
}

static void read_run_line(struct captures *all, struct run *run, const char *key, const char *value)
{
	if (!strcmp(key, "boot")) {
		*run = (struct run){ .boot = value, .input = run->input };
	} else if (!strcmp(key, "window")) {
		run->window = value;
		all->windowed = true;
	} else if (!strcmp(key, "part")) {
		run->part = value;
	} else if (!strcmp(key, "generation") && run->boot && run->boot[strspn(run->boot, "0-")]) {
		run->generation = value;
		captures_run(all, run);
	}
}

/* Return NULL, or why the whole input is refused. @manifest points into @text. */
const char *manifest_read(struct captures *all, struct manifest *manifest, const char *input,
			  char *text)
{
	struct run run = { .input = input };
	char *key, *value;

	if (!next_record(&text, &key, &value) || strcmp(key, "format"))
		return "has a damaged manifest";
	if (strcmp(value, CAPTURE_VERSION))
		return format("has format %s; use the newer kerncov that wrote it", escape(value));

	while (next_record(&text, &key, &value)) {
		if (!strcmp(key, "member") || !strcmp(key, "binary") || !strcmp(key, "lost") ||
		    !strcmp(key, "continuous")) {
			if (!read_binary_line(all, manifest, key, value))
				return "has a damaged manifest";
		} else if (!strcmp(key, "test")) {
			vec_add(&manifest->tests, value);
			vec_add_new(&all->tests, value);
		} else if (!strcmp(key, "release")) {
			vec_add_new(&all->releases, value);
		} else if (!strcmp(key, "compiler")) {
			vec_add_new(&all->compilers, value);
		} else if (!strcmp(key, "runs")) {
			add_number(&all->nr_runs, value);
		} else if (!strcmp(key, "recovered")) {
			all->recovered |= !!strcmp(value, "0");
		} else if (!strcmp(key, "partial") && strcmp(value, "0")) {
			if (!all->quiet)
				warnx("%s is partial: the runtime dropped some data, or a crash did; the kernel's log or 'kerncov recover' said which",
				      escape(input));
			all->partial = true;
		} else {
			read_run_line(all, &run, key, value);
		}
	}
	return NULL;
}

void manifest_free(struct manifest *manifest)
{
	const char *member;

	vec_for_each(member, &manifest->members) {
		struct vec *ids = dict_get(&manifest->owners, member);

		free(ids->at);
		free(ids);
	}
	dict_free(&manifest->owners);
	free(manifest->members.at);
	free(manifest->tests.at);
}

static void put_all(FILE *out, const char *key, struct vec *texts)
{
	const char *text;

	vec_sort_texts(texts);
	vec_for_each(text, texts)
		put_record(out, key, text);
}

static int compare_runs(const void *a, const void *b)
{
	const struct run *x = *(struct run **)a, *y = *(struct run **)b;

	return strcmp(x->boot, y->boot) ?: strcmp(x->generation, y->generation) ?:
	       compare_optional(x->window, y->window) ?: compare_optional(x->part, y->part);
}

static int compare_binaries(const void *a, const void *b)
{
	return strcmp((*(struct seen_binary **)a)->id, (*(struct seen_binary **)b)->id);
}

/* Write all lines but the members', in an order of their own. With @id, for that binary alone. */
void manifest_write(FILE *out, struct captures *all, const char *id)
{
	const struct seen_binary *binary;
	const struct run *run;

	put_record(out, "format", CAPTURE_VERSION);
	put_all(out, "release", &all->releases);
	put_all(out, "compiler", &all->compilers);
	put_all(out, "test", &all->tests);
	vec_sort(&all->runs, compare_runs);
	vec_for_each(run, &all->runs) {
		put_record(out, "boot", run->boot);
		put_record(out, "window", run->window);
		put_record(out, "part", run->part ?: id);
		put_record(out, "generation", run->generation);
	}
	fprintf(out, "runs %llu\npartial %d\nrecovered %d\n", all->nr_runs, all->partial,
		all->recovered);

	vec_sort(&all->binaries, compare_binaries);
	vec_for_each(binary, &all->binaries) {
		if (!*binary->id || (id && strcmp(id, binary->id)))
			continue;
		fprintf(out, "binary %s %s\n", binary->id, escape(binary->name));
		if (binary->continuous)
			fprintf(out, "continuous %s 1\n", binary->id);
		if (binary->lost)
			fprintf(out, "lost %s %llu\n", binary->id, binary->lost);
	}
}
