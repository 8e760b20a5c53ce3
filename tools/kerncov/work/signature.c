// SPDX-License-Identifier: GPL-2.0
/* Whether a kernel demands signed modules, and which modules are not signed. */
#include <fnmatch.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "work/signature.h"

/* A signed module ends in this. */
#define MARKER	"~Module signature appended~\n"

/* Neither of these can be turned off again by a later word. */
static const char *demanding_word(const struct config *config, const char *word)
{
	if (!fnmatch("module.sig[_-]enforce?(=@([1yYtT]|[oO][nN])*)", word, FNM_EXTMATCH))
		return "module.sig_enforce on its command line";
	if (config_is_set(config, "SECURITY_LOCKDOWN_LSM") &&
	    !fnmatch("lockdown=@(integrity|confidentiality)", word, FNM_EXTMATCH))
		return "lockdown on its command line";
	return NULL;
}

/* What makes a kernel that boots with @command_line refuse unsigned modules, or NULL. */
const char *signature_demand(const struct config *config, const char *command_line)
{
	static const char *const options[] = {
		"CONFIG_MODULE_SIG_FORCE", "CONFIG_LOCK_DOWN_KERNEL_FORCE_INTEGRITY",
		"CONFIG_LOCK_DOWN_KERNEL_FORCE_CONFIDENTIALITY",
	};
	char *words __scoped = format("%s %s", config_value(config, "CMDLINE"), command_line);
	const char *demand = NULL, *word;
	char *rest = words;

	if (!config_is_set(config, "MODULE_SIG"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (config_is_set(config, after(options[i], "CONFIG_")))
			return options[i];
	}
	/* What follows "--" is for init. */
	while (!demand && (word = strsep(&rest, " \t\n\"")) && strcmp(word, "--"))
		demand = demanding_word(config, word);
	return demand;
}

/* Add the modules in @dir that have no signature to @paths, which owns them. */
int list_unsigned(const char *dir, struct vec *paths)
{
	const size_t length = strlen(MARKER);
	struct vec names __scoped_items = {};
	struct blob module;
	const char *name;

	if (try_list_dir(dir, &names) && errno != ENOENT)
		return fail_errno("cannot read %s", dir);
	vec_for_each(name, &names) {
		char *path __scoped = format("%s/%s", dir, name);

		if (!ends_with(name, ".ko"))
			continue;
		if (read_file(path, &module))
			return -1;
		if (module.size < length || strcmp(module.data + module.size - length, MARKER))
			vec_add(paths, steal(path));
		free(module.data);
	}
	return 0;
}
