// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the guest's modules. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define MODPROBE_CONFIG	"/run/modprobe.d/kerncov.conf"
#define UNLOAD_TRIES	40
#define UNLOAD_USECS	50000

/* As modprobe does, give a module the settings for it on the kernel's command line. */
static char *all_params(const char *file, const char *planned, bool runtime)
{
	char *prefix __scoped = path_suffix(file, ".");
	struct blob params;
	char *text __scoped = try_read_text("/proc/cmdline");
	FILE *out = blob_open(&params);
	char *rest = text, *word;

	while ((word = strsep(&rest, "\n "))) {
		if (after(word, prefix) && !strchr(word, '"'))
			fprintf(out, "%s ", after(word, prefix));
	}
	/* The kernel hands its command line's unknown settings to init. */
	if (runtime && getenv("gcov_persist"))
		fprintf(out, "gcov_persist=%s ", getenv("gcov_persist"));
	fputs(planned, out);
	blob_close(out);
	return params.data;
}

/* Return 0 or an errno. */
static int load_one(int initramfs, const char *key, const char *file, const char *planned)
{
	char *params __scoped = all_params(file, planned, !strcmp(key, "runtime"));
	int fd __scoped_fd = openat(initramfs, file, O_RDONLY | O_CLOEXEC);

	/* Soft dependencies include drivers for hardware that this guest lacks. */
	if (!syscall(SYS_finit_module, fd, params, 0) || errno == EEXIST)
		return 0;
	return strcmp(key, "module") && strcmp(key, "runtime") ? 0 : errno;
}

/*
 * Load the modules that the plan lists under @key, up to the first that fails.
 * Any real configuration has drivers that find no hardware in a guest. They fail
 * nothing, and nor do those that then lack a symbol.
 */
int load_modules(const struct plan *plan, const char *key)
{
	struct vec in_tree __scoped_vec = plan_all(plan, "in-tree");
	const char *params = "";
	bool left_out = false;

	for (size_t i = 0; i < plan->keys.len; i++) {
		const char *value = plan->values.at[i];
		int error = 0;

		if (!strcmp(plan->keys.at[i], key))
			error = load_one(plan->initramfs, key, value, params);
		params = strcmp(plan->keys.at[i], "params") ? "" : value;
		if (!error)
			continue;
		if (!vec_has(&in_tree, value))
			return fail("cannot load %s: %s", value, strerror(error));
		if (error != ENODEV && !(error == ENOENT && left_out))
			return fail("cannot load %s: %s; with --no-load, the command loads what it needs",
				    value, strerror(error));
		notice("going on without %s, which %s", value,
		       error == ENODEV ? "finds no device" : "lacks a symbol");
		left_out = true;
	}
	return 0;
}

/* Return a shell's status. udev may have loaded a machine's own of the same name meanwhile. */
int load_users_modules(const struct plan *plan)
{
	struct vec names __scoped_vec = plan_all(plan, "unload");
	const char *name;

	if (load_modules(plan, "module") || load_modules(plan, "later"))
		return 1;
	vec_for_each(name, &names) {
		if (is_other_build(plan, name))
			return !!fail("%s has loaded its own %s; blacklist that there, and run 'rmmod %s'",
				      plan_one(plan, "machine"), name, name);
	}
	return 0;
}

/* Return whether all are gone. With @patient, a module's last user gets a moment to let go. */
bool unload_modules(const struct plan *plan, bool patient)
{
	struct vec names __scoped_vec = plan_all(plan, "unload");
	int tries = patient ? UNLOAD_TRIES : 0;
	const char *name;
	bool gone = true;

	vec_for_each(name, &names) {
		long failed;

		if (is_other_build(plan, name))
			continue;
		while ((failed = syscall(SYS_delete_module, name, O_NONBLOCK)) &&
		       errno == EWOULDBLOCK && tries-- > 0)
			usleep(UNLOAD_USECS);
		if (!failed || errno == ENOENT)
			continue;
		notice(STAYS_LOADED, name);
		gone = false;
	}
	return gone;
}

int set_up_modprobe(const struct plan *plan)
{
	struct vec lines __scoped_vec = plan_all(plan, "modprobe");
	char *text __scoped = NULL;

	if (!lines.len)
		return 0;
	vec_add(&lines, "");
	text = vec_join(&lines, "\n");
	return write_file(MODPROBE_CONFIG, text, strlen(text));
}
