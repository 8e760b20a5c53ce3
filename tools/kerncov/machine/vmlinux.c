// SPDX-License-Identifier: GPL-2.0
/*
 * Under emulation, a bzImage takes up to half of its boot to unpack itself. The host
 * does that five times as fast, and QEMU can start the result at its PVH entry point.
 * An EFI_ZBOOT image has to be unpacked too, since a guest has no EFI.
 */
#include <sys/mman.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/unpack.h"
#include "machine/vmlinux.h"

/*
 * The user's words for QEMU may choose firmware that has no PVH. That entry also
 * runs C code early, which instrumentation has broken in several releases.
 */
static bool is_suitable(const struct job *job)
{
	static const char *const instrumented[] = {
		"GCOV_KERNEL", "KASAN", "KCOV", "KCSAN", "KERNCOV", "KMSAN",
	};

	if (!job->config.text || !config_is_set(&job->config, "PVH") ||
	    job->machine.qemu_args.len || arch_has_kvm(job->machine.arch))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(instrumented); i++) {
		if (config_is_set(&job->config, instrumented[i]))
			return false;
	}
	return true;
}

/* By the kernel's x86 boot protocol. It is empty unless we know its format. */
static struct blob find_payload(char *image, size_t size)
{
	enum { SETUP_SECTORS_AT = 0x1f1, PAYLOAD_AT = 0x248, SECTOR = 512 };
	struct { __u32 offset, size; } payload;
	const char *compressor;
	size_t start;

	if (size < PAYLOAD_AT + sizeof(payload))
		return (struct blob){};
	memcpy(&payload, image + PAYLOAD_AT, sizeof(payload));
	start = ((size_t)(__u8)image[SETUP_SECTORS_AT] + 1) * SECTOR + payload.offset;
	if (start + payload.size > size || payload.size < SECTOR)
		return (struct blob){};
	compressor = compressor_of(image + start, payload.size);
	if (!compressor)
		return (struct blob){};
	/* The unpacked size follows the data, but for gzip it is a part of it. */
	return (struct blob){
		.data = image + start,
		.size = payload.size - (strcmp(compressor, "gzip") ? sizeof(__u32) : 0),
	};
}

static int unpack_to(int fd, struct blob payload, const char *image)
{
	int packed __scoped_fd = memfd_create("payload", MFD_CLOEXEC), result = 0;
	struct unpack *unpack;
	const void *data;
	ssize_t size;

	if (packed < 0 || pwrite(packed, payload.data, payload.size, 0) != (ssize_t)payload.size)
		return fail_errno("cannot unpack %s", image);
	unpack = unpack_open(dup(packed));
	while (!result && (size = unpack_read(unpack, &data)) > 0)
		result = write_all(fd, "the unpacked kernel", data, size);
	if (unpack_problem(unpack))
		result = fail("%s is damaged: %s", image, unpack_problem(unpack));
	unpack_close(unpack);
	return result;
}

/* Set *@fd to a file in memory, which children inherit, unless the image is to boot as it is. */
int vmlinux_unpack(const struct job *job, int *fd)
{
	const char *path = job->machine.kernel;
	char *data __scoped = NULL;
	struct blob image, payload;

	if (is_zboot_image(path)) {
		if (kernel_image_read(path, &image))
			return -1;
		data = image.data;
		*fd = memfd_create("Image", 0);
		return write_all(*fd, "the unpacked kernel", data, image.size);
	}
	if (!is_suitable(job))
		return 0;
	if (read_file(path, &image))
		return -1;
	data = image.data;
	payload = find_payload(data, image.size);
	if (!payload.size)
		return 0;
	*fd = memfd_create("vmlinux", 0);
	return *fd < 0 ? fail_errno("cannot unpack %s", path) : unpack_to(*fd, payload, path);
}
