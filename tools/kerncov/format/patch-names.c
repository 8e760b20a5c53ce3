// SPDX-License-Identifier: GPL-2.0
#include "format/patch-names.h"
#include "lib/path.h"
#include "lib/text.h"

/* A name is in C's quotes if it has odd bytes, and otherwise ends at a tab or the last word. */
char *take_name(struct arena *arena, const char *text)
{
	static const char letters[] = "abtnvfr";
	char *name = arena_alloc(arena, strlen(text) + 1, 1), *out = name;

	if (*text != '"') {
		size_t len = strcspn(text, "\t");

		while (len && text[len - 1] == ' ')
			len--;
		return memcpy(name, text, len);
	}
	for (text++; *text && *text != '"'; text++) {
		if (*text != '\\' || !text[1]) {
			*out++ = *text;
		} else if (strspn(++text, "01234567") >= 3) {
			*out++ = (char)strtol(path_of("%.3s", text), NULL, 8);
			text += 2;
		} else {
			const char *letter = strchr(letters, *text);

			*out++ = (char)(letter ? '\a' + (letter - letters) : *text);
		}
	}
	return name;
}

/* The file that "--- @old" and "+++ @new" mean. First parts that differ are prefixes. */
const char *choose_path(const char *old, const char *new)
{
	const bool removed = !strcmp(new, NO_FILE), one = removed || !strcmp(old, NO_FILE);
	const char *name = removed ? old : new;
	const size_t first = strcspn(name, "/");

	if (!first || !name[first])
		return name;
	if (one)
		return first == 1 && strchr("abciwo", *name) ? name + 2 : name;
	for (const char *tail = name; *tail; tail += strcspn(tail, "/"), tail += !!*tail) {
		if (ends_with(old, tail) &&
		    (!strcmp(old, tail) || old[strlen(old) - strlen(tail) - 1] == '/'))
			return tail;
	}
	return strncmp(old, new, first + 1) ? name + first + 1 : name;
}

/*
 * The file that two @names mean, as in "diff --git". They may hold @between
 * themselves, so look for the place at which both have the same last part.
 */
const char *path_of_pair(struct arena *arena, const char *names, const char *between)
{
	const char *path = NULL;

	if (strlen(names) > 4UL * PATH_MAX)
		return NULL;
	for (const char *at = names; (at = strstr(at, between)); at++) {
		struct arena trial __scoped_arena = {};
		const char *old = take_name(&trial, arena_format(&trial, "%.*s", (int)(at - names),
								 names));
		const char *new = take_name(&trial, at + strlen(between));
		const bool alike = !strcmp(path_base(old), path_base(new));

		if (alike || !path)
			path = arena_text(arena, choose_path(old, new));
		if (alike)
			break;
	}
	return path;
}
