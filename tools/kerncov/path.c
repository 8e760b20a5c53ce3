// SPDX-License-Identifier: GPL-2.0
/* File names as text, and where the tool's own files are. */
#include "util.h"

/* @path from the root, without ".", ".." or repeated slashes, as the runtime names a unit. */
char *path_clean(const char *path)
{
	char *clean = xcalloc(strlen(path) + 2, 1), *end = clean;

	while (*path) {
		size_t len = strcspn(path, "/");

		if (len == 2 && after(path, "..")) {
			end = memrchr(clean, '/', end - clean) ?: clean;
		} else if (len > 1 || (len && *path != '.')) {
			*end++ = '/';
			end = mempcpy(end, path, len);
		}
		path += len + (path[len] == '/');
	}
	if (end == clean)
		*end++ = '/';
	*end = '\0';
	return clean;
}

/* The real name of @path, which must exist. */
char *path_absolute(const char *path)
{
	char *real = realpath(path, NULL);

	if (!real)
		err(1, "%s", escape(path));
	return real;
}

char *path_dir(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return format(".");
	return format("%.*s", (int)(slash - path) ?: 1, path);
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* The rest of @path if it is @dir ("") or inside it ("/..."), or else NULL. */
const char *path_below(const char *path, const char *dir)
{
	const char *rest = after(path, strcmp(dir, "/") ? dir : "");

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

/* Whether @name, as a user or a patch gives it, is the clean @path or its last parts. */
bool path_ends_in(const char *path, const char *name)
{
	char *clean __scoped = path_clean(name);

	return *name == '/' ? !strcmp(path, clean) : ends_with(path, clean);
}

/* @path with @suffix in place of its own. */
char *path_suffix(const char *path, const char *suffix)
{
	const char *dot = strrchr(path_base(path), '.');

	return format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix);
}

/* A file beside this program. */
char *tool_file(const char *name)
{
	return format("%s/%s", path_dir(path_absolute("/proc/self/exe")), name);
}

/* A file of the runtime's source: under PREFIX/share once installed, or else in the checkout. */
char *data_file(const char *name)
{
	char *root = tool_file("../share/kerncov");

	if (!is_dir(root))
		root = tool_file("..");
	if (!is_file(format("%s/kernel/Kbuild", root)))
		errx(1, "the runtime's source is not in %s; run 'make install' again",
		     path_clean(tool_file("../share/kerncov")));
	return path_clean(format("%s/%s", root, name));
}
