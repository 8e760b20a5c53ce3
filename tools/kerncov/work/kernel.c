// SPDX-License-Identifier: GPL-2.0
/* Facts about a kernel: its configuration, and where its parts are. */
#include "work/kernel.h"
#include "lib/legacy.h"

/* Read a .config. Names lose their "CONFIG_". */
void config_read(struct dict *config, const char *path)
{
	char *text = must_read(path).data, *line;

	while ((line = strsep(&text, "\r\n"))) {
		const char *name = after(strsep(&line, "="), "CONFIG_");

		if (name && line)
			dict_put(config, name, line);
	}
}

const char *config_value(const struct dict *config, const char *name)
{
	return dict_get(config, name) ?: "";
}

bool config_is_set(const struct dict *config, const char *name)
{
	return dict_get(config, name);
}

bool is_kernel_source(const char *dir)
{
	return is_file(format("%s/Kconfig", dir)) && is_file(format("%s/init/main.c", dir)) &&
	       is_file(format("%s/kernel/Makefile", dir));
}

/* A kernel's source tree, or the folder that it was given as O=. */
bool is_kernel_dir(const char *dir)
{
	return is_kernel_source(dir) || is_kernel_source(format("%s/source", dir));
}

void kernel_open(struct kernel *kernel, const char *dir)
{
	char *config = format("%s/.config", dir), *text, *line;

	if (!is_file(config) || !is_file(format("%s/Makefile", dir)))
		errx(1, "%s is not a configured kernel: it lacks .config or Makefile", escape(dir));
	*kernel = (struct kernel){ .dir = path_absolute(dir) };
	config_read(&kernel->config, config);

	/* Outside the source tree, the Makefile only includes the real one. */
	kernel->source = kernel->dir;
	text = must_read(format("%s/Makefile", dir)).data;
	while ((line = strsep(&text, "\n")) && !after(line, "VERSION")) {
		const char *top = after(line, "include ");

		if (top)
			kernel->source = path_absolute(*top == '/' ? path_dir(top) :
						       format("%s/%s", dir, path_dir(top)));
	}
}

/* What "uname -r" will say. Debian's kernel.release does not. */
char *kernel_release(const struct kernel *kernel)
{
	char *path = format("%s/include/generated/utsrelease.h", kernel->dir), *text;
	struct blob blob;

	if (try_read_file(path, &blob) || !strchr(blob.data, '"'))
		errx(1, "%s is missing; build that kernel first", escape(path));
	text = strchr(blob.data, '"') + 1;
	return strsep(&text, "\"");
}

/* The root that @dir's package was unpacked under; "" if it is installed. */
static char *package_root(const char *dir)
{
	char *usr = path_dir(path_dir(dir));

	return format("%.*s", ends_with(usr, "/usr") ? (int)(strlen(usr) - strlen("/usr")) : 0,
		      usr);
}

char *kernel_find_image(const char *dir, const char *release)
{
	char *const places[] = {
		format("%s/arch/x86/boot/bzImage", dir),
		format("%s/boot/vmlinuz-%s", package_root(dir), release),
		format("/boot/vmlinuz-%s", release),
		format("/lib/modules/%s/vmlinuz", release),
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (is_file(places[i]))
			return places[i];
	}
	return NULL;
}

/* The folder above lib/modules, as "modprobe -d" takes it, or NULL. */
char *kernel_find_modules(const char *dir, const char *release)
{
	char *const roots[] = { package_root(dir), format("%s/usr", package_root(dir)), "" };

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		if (is_file(format("%s/lib/modules/%s/modules.dep", roots[i], release)))
			return format("%s/", roots[i]);
	}
	return NULL;
}

/* The release in a bzImage's setup header (the kernel's x86 boot protocol), or NULL. */
char *image_release(const char *image)
{
	enum { MAGIC_AT = 0x202, VERSION_AT = 0x20e, VERSION_BASE = 0x200 };
	struct blob blob = must_read(image);
	char *release = NULL;
	__u16 at;

	if (blob.size > VERSION_AT + sizeof(at) && !memcmp(blob.data + MAGIC_AT, "HdrS", 4)) {
		memcpy(&at, blob.data + VERSION_AT, sizeof(at));
		if (at && (size_t)at + VERSION_BASE < blob.size) {
			const char *text = blob.data + VERSION_BASE + at;

			release = format("%.*s", (int)strcspn(text, " "), text);
		}
	}
	free(blob.data);
	return release;
}
