// SPDX-License-Identifier: GPL-2.0
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

const char *path_print(char *buffer, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(buffer, PATH_MAX + 1, fmt, args);
	va_end(args);
	return buffer;
}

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

/* The real name of @path, which must exist. NULL on an error. */
char *path_absolute(const char *path)
{
	char *real = realpath(path, NULL);

	if (!real)
		notice_errno("%s", path);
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

/* A file beside this program. NULL on an error. */
char *tool_file(const char *name)
{
	char *self __scoped = path_absolute("/proc/self/exe");

	return self ? format("%.*s%s", (int)(path_base(self) - self), self, name) : NULL;
}

/*
 * A file of the runtime's source: under PREFIX/share once installed, or else in
 * the checkout. NULL on an error.
 */
char *data_file(const char *name)
{
	char *prefix __scoped = tool_file(".."), *installed __scoped = NULL;
	const char *root;

	if (!prefix)
		return NULL;
	installed = path_clean(path_of("%s/share/kerncov", prefix));
	root = is_dir(installed) ? installed : prefix;
	if (is_file(path_of("%s/kernel/Kbuild", root)))
		return path_clean(path_of("%s/%s", root, name));
	notice("the runtime's source is not in %s; run 'make install' again", installed);
	return NULL;
}
