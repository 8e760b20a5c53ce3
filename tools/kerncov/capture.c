// SPDX-License-Identifier: GPL-2.0
/* Make sense of an input's members, and add its counts to those of the others. */
#include <linux/kerncov_capture.h>

#include "capture.h"
#include "input.h"

struct manifest {
	const char *top;	/* what comes before CAPTURE_ROOT in member names */
	struct map owners;	/* a struct vec of IDs, by member name */
};

static void complain(struct captures *all, const struct input *input, const char *problem)
{
	warnx("%s %s", escape(input->name), problem);
	all->incomplete = true;
}

static void add_binary(struct captures *all, const char *id, const char *name)
{
	struct seen_binary *binary;

	if (map_get(&all->binary_index, id))
		return;
	binary = xcalloc(1, sizeof(*binary));
	*binary = (struct seen_binary){ id, name };
	vec_add(&all->binaries, binary);
	map_put(&all->binary_index, id, binary);
}

static void add_owner(struct captures *all, const struct input *input, struct manifest *manifest,
		      const char *id, const char *member)
{
	char *name = path_clean(format("%s/%s", manifest->top, member));
	struct vec *ids = map_get(&manifest->owners, name);

	if (!ids) {
		ids = xcalloc(1, sizeof(*ids));
		map_put(&manifest->owners, name, ids);
		if (!map_get(&input->index, name))
			complain(all, input,
				 format("lacks %s, which its manifest lists", escape(member)));
	}
	add_binary(all, id, id);
	vec_add(ids, id);
}

static void note_run(struct captures *all, const struct input *input, const char *run)
{
	const char *other = map_get(&all->runs, run);

	if (other)
		warnx("%s and %s are from one boot with no reset between, so some runs count twice",
		      escape(other), escape(input->name));
	map_put(&all->runs, run, (void *)input->name);
}

/* Return NULL, or why the whole input is refused. */
static const char *read_manifest(struct captures *all, const struct input *input,
				 struct manifest *manifest, char *text)
{
	const char *boot = NULL;
	char *key, *value;

	if (!next_record(&text, &key, &value) || strcmp(key, "format"))
		return "has a damaged manifest";
	if (strcmp(value, CAPTURE_VERSION))
		return format("has format %s; use the newer kerncov that wrote it", escape(value));

	while (next_record(&text, &key, &value)) {
		char *rest = strchr(value, ' ');

		if (!strcmp(key, "test") && !vec_has(&all->tests, value))
			vec_add(&all->tests, value);
		else if (!strcmp(key, "boot"))
			boot = value;
		else if (!strcmp(key, "generation") && boot)
			note_run(all, input, format("%s %s", boot, value));
		else if (!strcmp(key, "partial") && strcmp(value, "0"))
			complain(all, input,
				 "is partial: the runtime dropped units, and the kernel's log says which and why");
		else if (!strcmp(key, "binary") && rest)
			add_binary(all, format("%.*s", (int)(rest - value), value), rest + 1);
		else if (!strcmp(key, "member") && rest)
			add_owner(all, input, manifest, format("%.*s", (int)(rest - value), value),
				  rest + 1);
	}
	return NULL;
}

static const char *find_manifest(struct captures *all, const struct input *input,
				 struct manifest *manifest)
{
	const struct member *member, *found = NULL;
	bool marked = false;

	vec_for_each(member, &input->members) {
		marked |= ends_with(member->name, "/" CAPTURE_MARK);
		if (!ends_with(member->name, "/" CAPTURE_MANIFEST))
			continue;
		if (found)
			return "holds several captures; unpack it and name the folder";
		found = member;
	}
	if (!found)
		return marked ? "is cut short: its manifest is missing" : NULL;

	manifest->top = format("%.*s", (int)(strlen(found->name) - strlen("/" CAPTURE_MANIFEST)),
			       found->name);
	return read_manifest(all, input, manifest, found->blob.data);
}

/* The name that the compiler gave the unit that is stored as @name. */
static const char *unit_path(const char *name, const char *link)
{
	const char *rest = strstr(name, "/" CAPTURE_BUILDS);

	if (rest)
		return strstr(rest + strlen(CAPTURE_BUILDS), "/gcov/") ?
		       strstr(rest + strlen(CAPTURE_BUILDS), "/gcov/") + strlen("/gcov") : name;
	rest = strstr(name, "/" CAPTURE_GCOV);
	if (rest)
		return rest + strlen(CAPTURE_GCOV);
	/* A copied folder may start anywhere in the tree, but its links are whole. */
	if (link)
		return path_clean(path_suffix(link, ".gcda"));
	return path_below(name, "/gcov") ?: name;
}

static void add_unit(struct captures *all, const struct input *input,
		     const struct manifest *manifest, const struct member *member)
{
	struct member *notes = map_get(&input->index, path_suffix(member->name, ".gcno"));
	const struct vec *ids = map_get(&manifest->owners, member->name);
	struct unit *unit = xcalloc(1, sizeof(*unit)), *sum;
	const char *problem = gcda_parse(&unit->gcda, member->blob);
	char *key;

	unit->path = unit_path(member->name, notes ? notes->link : NULL);
	unit->notes = notes && notes->link ? notes->link : path_suffix(unit->path, ".gcno");
	unit->dir = member->dir;
	if (ids)
		unit->ids = *ids;

	key = format("%s %x %s", vec_join(&unit->ids, ","), unit->gcda.table->stamp, unit->path);
	sum = map_get(&all->unit_index, key);
	if (!problem && sum && !gcda_same_shape(sum->gcda.table, unit->gcda.table))
		problem = "has other functions than in an earlier input";

	if (problem) {
		complain(all, input, format("has %s, which %s", escape(member->name + 1), problem));
	} else if (sum) {
		gcda_add(&sum->gcda, &unit->gcda);
	} else {
		if (notes) {
			unit->notes_data = notes->blob;
			notes->blob.data = NULL;
		}
		vec_add(&all->units, unit);
		map_put(&all->unit_index, key, unit);
		return;
	}
	gcda_free(&unit->gcda);
	free(unit);
	free(key);
}

/* The profiles keep the member's data. */
static void add_profiles(struct captures *all, const struct input *input, struct member *member)
{
	struct vec found = {};
	const char *problem = profraw_split(&found, member->blob);
	const struct profraw *raw;

	if (problem) {
		complain(all, input, format("has %s, which %s", escape(member->name + 1), problem));
		return;
	}
	vec_for_each(raw, &found) {
		vec_add(&all->profiles, raw);
		add_binary(all, raw->id, raw->id);
	}
	member->blob.data = NULL;
}

/* The number of data files in @input, and in *@empty how many of them have no bytes. */
static size_t count_data(const struct input *input, size_t *empty)
{
	const struct member *member;
	size_t count = 0;

	*empty = 0;
	vec_for_each(member, &input->members) {
		if (ends_with(member->name, ".gcda") || is_profraw_name(member->name)) {
			count++;
			*empty += !member->blob.size;
		}
	}
	return count;
}

/* Add an archive, a folder or a single file. What is wrong is named, and left out. */
void captures_add(struct captures *all, const char *path)
{
	struct manifest manifest = {};
	const char *problem, *nested;
	struct member *member;
	size_t count, empty;
	struct input input;

	problem = input_read(&input, path) ?: find_manifest(all, &input, &manifest);
	count = count_data(&input, &empty);
	if (!problem && count && empty == count)
		problem =
			"has only empty files: the kernel's own debugfs states size 0, so tar stores nothing; use 'kerncov collect'";
	if (!problem && !count && !manifest.top && !input.nested.len)
		problem = "holds no coverage data";
	if (problem)
		complain(all, &input, problem);

	vec_for_each(member, &input.members) {
		if (!problem && ends_with(member->name, ".gcda"))
			add_unit(all, &input, &manifest, member);
		else if (!problem && is_profraw_name(member->name))
			add_profiles(all, &input, member);
	}
	/* The manifest's text stays in use. */
	vec_for_each(member, &input.members) {
		if (!ends_with(member->name, "/" CAPTURE_MANIFEST))
			free(member->blob.data);
	}
	vec_for_each(nested, &input.nested)
		captures_add(all, nested);
}
