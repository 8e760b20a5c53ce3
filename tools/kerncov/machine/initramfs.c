// SPDX-License-Identifier: GPL-2.0
/* The guest's initramfs, or a machine's archive: the modules, the plan and the rest of guest.h. */
#include <archive.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "machine/copies.h"
#include "machine/initramfs.h"
#include "machine/modules.h"
#include "machine/plan.h"

static int add_init(struct archive *cpio, const struct job *job)
{
	struct blob init;

	return arch_read_init(job->machine.arch, &init) ?: cpio_add(cpio, GUEST_INIT, 0755, init);
}

static int add_folder_copy(struct archive *cpio, const struct job *job)
{
	const char *path;

	if (job->folder != FOLDER_COPY)
		return 0;
	vec_for_each(path, &job->copied) {
		const char *name = path_of(GUEST_FOLDER "%s", path_below(path, job->dir));
		struct stat st;

		/* The list is from the start of the run, and this may be a much later boot. */
		if (lstat(path, &st) && errno == ENOENT)
			continue;
		if (cpio_add_copy(cpio, name, path))
			return -1;
	}
	return 0;
}

static int pack(struct archive *cpio, const struct job *job, int fd, const char **stray_param)
{
	struct blob text;
	FILE *plan;
	int result;

	if (archive_write_set_format_cpio_newc(cpio) || archive_write_open_fd(cpio, fd))
		return fail("cannot start the initramfs: %s", archive_error_string(cpio));
	if (job->remotes.len ? pack_copies(cpio, job) :
			       add_init(cpio, job) || add_folder_copy(cpio, job))
		return -1;

	plan = blob_open(&text);
	result = pack_modules(cpio, plan, job, stray_param) ?: plan_commands(plan, job);
	blob_close(plan);
	if (cpio_add(cpio, GUEST_PLAN, 0600, text) || result)
		return -1;
	if (archive_write_close(cpio))
		return fail("cannot write the initramfs: %s", archive_error_string(cpio));
	return 0;
}

/*
 * Return a descriptor of a file in memory, or -1.
 * *@stray_param is set if one of the job's parameters is for no module in it.
 */
int make_initramfs(const struct job *job, const char **stray_param)
{
	struct archive *cpio = must_have(archive_write_new());
	const int fd = memfd_create("initramfs", MFD_CLOEXEC);
	const int result = fd < 0 ? fail_errno("cannot make the initramfs") :
				    pack(cpio, job, fd, stray_param);

	archive_write_free(cpio);
	if (result)
		close_scoped(&fd);
	return result ?: fd;
}
