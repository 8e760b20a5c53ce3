// SPDX-License-Identifier: GPL-2.0
/* Facts about a kernel: its configuration, and where its parts are. */
#include <ctype.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "work/kernel.h"

#define NEWEST_MAJOR	7
#define NEWEST_MINOR	3

int config_read(struct config *config, const char *path)
{
	struct blob blob;
	char *line;

	if (read_file(path, &blob))
		return -1;
	config->text = blob.data;
	while ((line = strsep(&blob.data, "\r\n"))) {
		const char *name = after(strsep(&line, "="), "CONFIG_");

		if (name && line)
			dict_put(&config->values, name, line);
	}
	return 0;
}

const char *config_value(const struct config *config, const char *name)
{
	return dict_get(&config->values, name) ?: "";
}

bool config_is_set(const struct config *config, const char *name)
{
	return dict_get(&config->values, name);
}

void config_free(struct config *config)
{
	free(steal(config->text));
	dict_free(&config->values);
}

bool is_kernel_source(const char *dir)
{
	return is_file(path_of("%s/Kconfig", dir)) && is_file(path_of("%s/init/main.c", dir)) &&
	       is_file(path_of("%s/kernel/Makefile", dir));
}

/* A kernel's source tree, or the folder that it was given as O=. */
bool is_kernel_dir(const char *dir)
{
	return is_kernel_source(dir) || is_kernel_source(path_of("%s/source", dir));
}

/* Outside the source tree, the Makefile only includes the real one. NULL on an error. */
static char *find_source(const char *dir)
{
	char *source __scoped = NULL;
	const char *top = "Makefile", *line;
	struct blob makefile;
	char *rest;

	if (read_file(path_of("%s/Makefile", dir), &makefile))
		return NULL;
	rest = makefile.data;
	while ((line = strsep(&rest, "\n")) && !after(line, "VERSION"))
		top = after(line, "include ") ?: top;
	source = path_dir(*top == '/' ? top : path_of("%s/%s", dir, top));
	free(makefile.data);
	return path_absolute(source);
}

/* It needs kernel_close() after an error too. */
int kernel_open(struct kernel *kernel, const char *dir)
{
	const char *config = path_of("%s/.config", dir);

	if (!is_file(config) || !is_file(path_of("%s/Makefile", dir)))
		return fail("%s is not a configured kernel: it lacks .config or Makefile", dir);
	kernel->dir = path_absolute(dir);
	kernel->source = kernel->dir ? find_source(dir) : NULL;
	return kernel->source ? config_read(&kernel->config, config) : -1;
}

void kernel_close(struct kernel *kernel)
{
	free(steal(kernel->dir));
	free(steal(kernel->source));
	config_free(&kernel->config);
}

/* What "uname -r" will say, which Debian's kernel.release does not. NULL on an error. */
char *kernel_release(const struct kernel *kernel)
{
	const char *path = path_of("%s/include/generated/utsrelease.h", kernel->dir), *quote;
	char *text __scoped = try_read_text(path);

	quote = strchr(text ?: "", '"');
	if (quote)
		return xcopy(quote + 1, strcspn(quote + 1, "\""));
	notice("%s is missing; build that kernel first", path);
	return NULL;
}

/* @release starts as "7.3" does. */
bool is_newer_than_known(const char *release)
{
	int major = 0, minor = 0;

	return sscanf(release, "%3d.%3d", &major, &minor) == 2 &&
	       (major != NEWEST_MAJOR ? major > NEWEST_MAJOR : minor > NEWEST_MINOR);
}

void notice_if_newer(const char *dir, const char *release)
{
	if (is_newer_than_known(release))
		notice("%s is Linux %s, and kerncov knows 6.1 to %d.%d; trying it all the same",
		       dir, release, NEWEST_MAJOR, NEWEST_MINOR);
}

/* The root that @dir's package was unpacked under; "" if it is installed. */
static char *package_root(const char *dir)
{
	char *src __scoped = path_dir(dir), *usr = path_dir(src);

	usr[ends_with(usr, "/usr") ? strlen(usr) - strlen("/usr") : 0] = '\0';
	return usr;
}

/* One that the user may read, or else one that is barred. NULL if there is none. */
char *kernel_find_image(const char *dir, const char *release)
{
	char *root __scoped = package_root(dir);
	const char *const places[] = {
		path_of("%s/" X86_IMAGE, dir),
		path_of("%s/" ARM64_IMAGE, dir),
		path_of("%s/boot/vmlinuz-%s", root, release),
		path_of("%s/usr/lib/modules/%s/vmlinuz", root, release),
		path_of("%s/lib/modules/%s/vmlinuz", root, release),
		path_of("/boot/vmlinuz-%s", release),
		path_of("/lib/modules/%s/vmlinuz", release),
	};
	const char *barred = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (!access(places[i], R_OK))
			return xstrdup(places[i]);
		if (errno == EACCES && !barred)
			barred = places[i];
	}
	return barred ? xstrdup(barred) : NULL;
}

/* The folder above lib/modules, as "modprobe -d" takes it, or NULL if there is none. */
char *kernel_find_modules(const char *dir, const char *release)
{
	char *root __scoped = package_root(dir);
	const char *const roots[] = { root, path_of("%s/usr", root), "" };

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		if (is_file(path_of("%s/lib/modules/%s/modules.dep", roots[i], release)))
			return format("%s/", roots[i]);
	}
	return NULL;
}

/* The release that a bzImage's setup header points to (the kernel's x86 boot protocol), or NULL. */
static const char *x86_release(const char *image, size_t size)
{
	enum { MAGIC_AT = 0x202, VERSION_AT = 0x20e, VERSION_BASE = 0x200 };
	__u16 at = 0;

	if (size > VERSION_AT + sizeof(at) && !memcmp(image + MAGIC_AT, "HdrS", 4))
		memcpy(&at, image + VERSION_AT, sizeof(at));
	return at && (size_t)at + VERSION_BASE < size ? image + VERSION_BASE + at : NULL;
}

/* The release in the banner of an arm64 Image, whose header names none, or NULL. */
static const char *arm64_release(const char *image, size_t size)
{
	static const char banner[] = "Linux version ";
	const char *at = image, *end = at + size;
	enum { MAGIC_AT = 0x38 };

	if (size < MAGIC_AT + 4 || memcmp(image + MAGIC_AT, "ARM\x64", 4))
		return NULL;
	while ((at = memmem(at, end - at, banner, strlen(banner)))) {
		at += strlen(banner);
		if (isdigit((unsigned char)*at))
			break;
	}
	return at;
}

/* An EFI program that unpacks the kernel, as CONFIG_EFI_ZBOOT makes. */
struct zboot_header {
	char mz[4];
	char type[4];
	__u32 offset, size;
};

bool is_zboot_image(const char *path)
{
	int fd __scoped_fd = open(path, O_RDONLY | O_CLOEXEC);
	struct zboot_header header;

	return read(fd, &header, sizeof(header)) == sizeof(header) && !memcmp(header.mz, "MZ", 2) &&
	       !memcmp(header.type, "zimg", sizeof(header.type));
}

/* Read the image at @path, out of whatever is only around it. The caller frees the data. */
int kernel_image_read(const char *path, struct blob *image)
{
	int fd __scoped_fd = -1;
	char *data __scoped = NULL;
	struct zboot_header header;
	struct blob whole;

	if (!is_zboot_image(path))
		return read_unpacked(path, FILE_LIMIT, image);
	if (read_file(path, &whole))
		return -1;
	data = whole.data;
	memcpy(&header, data, sizeof(header));
	if ((size_t)header.offset + header.size > whole.size)
		return fail("%s is cut short", path);
	fd = memfd_create("payload", MFD_CLOEXEC);
	if (write_all(fd, path, data + header.offset, header.size) ||
	    read_unpacked(path_of("/proc/self/fd/%d", fd), FILE_LIMIT, image))
		return fail("the kernel inside %s cannot be unpacked", path);
	return 0;
}

/* NULL on an error. Set *@arm64 to whether the image is for that, rather than for x86. */
char *kernel_image_release(const char *image, bool *arm64)
{
	char *data __scoped = NULL;
	const char *release;
	struct blob blob;

	if (kernel_image_read(image, &blob))
		return NULL;
	data = blob.data;
	release = x86_release(data, blob.size);
	*arm64 = !release;
	release = release ?: arm64_release(data, blob.size);
	if (release)
		return xcopy(release, strcspn(release, " "));
	notice("%s is not an x86 bzImage, or an arm64 Image, Image.gz or vmlinuz.efi", image);
	return NULL;
}
