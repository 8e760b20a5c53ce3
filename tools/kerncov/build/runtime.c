// SPDX-License-Identifier: GPL-2.0
/* Copying the runtime's source and the glue, to a private folder or a kernel tree. */
#include "build/runtime.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/path.h"

/* Copy the file or folder @from to @to, which is a name inside @dir. */
static int install_part(const char *from, const char *dir, const char *to, struct vec *files)
{
	struct vec names __scoped_items = {};
	const char *name;
	struct blob blob;
	int result;

	if (is_file(from)) {
		vec_add(files, xstrdup(to));
		result = read_file(from, &blob) ?:
			 update_file(path_of("%s/%s", dir, to), blob.data, blob.size);
		free(blob.data);
		return result;
	}
	if (try_list_dir(from, &names))
		return fail_errno("cannot read %s", from);
	vec_for_each(name, &names) {
		if (install_part(path_of("%s/%s", from, name), dir,
				 path_of("%s%s%s", to, *to ? "/" : "", name), files))
			return -1;
	}
	return 0;
}

/* Bring the copy in @dir up to date. Add its files' names to @files, which owns them. */
int install_runtime(const char *dir, struct vec *files)
{
	static const char *const parts[] = {
		"scripts/Makefile.exact", "scripts/build-plugin.sh", "scripts/plugin",
		"scripts/Makefile.choice", "scripts/Makefile.modules",
		"scripts/Makefile.clang", "scripts/Makefile.options",
		"scripts/dkms.sh", "scripts/mode-flags.sh", "scripts/shims",
		"scripts/Makefile.foreign", "scripts/Makefile.kerncov", "scripts/Makefile.profraw",
		"scripts/Makefile.tree", "scripts/descriptor.h", "scripts/foreign.h",
		"scripts/kerncov.lds", "scripts/profraw.lds", "scripts/raw-version.sh",
		"scripts/select.sh", "scripts/vmlinux.lds", "include", "Kconfig",
	};
	char *top __scoped = data_file("");

	if (!top || install_part(path_of("%s/kernel", top), dir, "", files))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (install_part(path_of("%s/%s", top, parts[i]), dir, parts[i], files))
			return -1;
	}
	return 0;
}
