// SPDX-License-Identifier: GPL-2.0
/* What the KUnit suites share. */
#include <linux/mount.h>
#include <linux/sizes.h>

#include "crash/map.h"
#include "crash/region.h"
#include "test.h"

#define TAR_BLOCK	512
#define TAR_SIZE_AT	124

/* Suites run one at a time. */
static struct vfsmount *debugfs;
static struct file *window;
static void *copies[32];
static unsigned int nr_copies;

int kerncov_test_suite_init(struct kunit_suite *suite)
{
	debugfs = kern_mount(get_fs_type("debugfs"));
	return PTR_ERR_OR_ZERO(debugfs);
}

void kerncov_test_suite_exit(struct kunit_suite *suite)
{
	kern_unmount(debugfs);
}

/* Remove the made-up binaries and nothing else. */
void kerncov_test_exit(struct kunit *test)
{
	struct kerncov_binary *binary, *next;

	if (window)
		__fput_sync(window);
	window = NULL;
	while (nr_copies)
		kvfree(copies[--nr_copies]);

	mutex_lock(&kerncov_lock);
	list_for_each_entry_safe(binary, next, &kerncov_binaries, list) {
		if (str_has_prefix(binary->name, "kunit ") && binary->loaded)
			kerncov_binary_unload(binary);
	}
	list_for_each_entry_safe(binary, next, &kerncov_binaries, list) {
		if (str_has_prefix(binary->name, "kunit "))
			kerncov_binary_discard(binary);
	}
	kerncov_snapshot_resize();
	mutex_unlock(&kerncov_lock);
}

struct kerncov_binary *kerncov_test_load(const char *name, const char *id,
					 const struct kerncov_desc *desc)
{
	struct kerncov_binary *binary;

	mutex_lock(&kerncov_lock);
	binary = kerncov_binary_load(name, id, NULL, desc);
	mutex_unlock(&kerncov_lock);
	return binary;
}

void kerncov_test_unload(struct kerncov_binary *binary, bool persist)
{
	mutex_lock(&kerncov_lock);
	swap(kerncov_persist, persist);
	kerncov_binary_unload(binary);
	kerncov_persist = persist;
	mutex_unlock(&kerncov_lock);
}

bool kerncov_test_exists(const char *path)
{
	struct file *file = file_open_root_mnt(debugfs, path, O_RDONLY, 0);

	if (!IS_ERR(file))
		__fput_sync(file);
	return !IS_ERR(file);
}

struct file *kerncov_test_open(struct kunit *test, const char *path, int flags)
{
	struct file *file = file_open_root_mnt(debugfs, path, flags, 0);

	if (file == ERR_PTR(-EBUSY))
		kunit_skip(test, "%s is in use", path);
	KUNIT_ASSERT_NOT_ERR_OR_NULL_MSG(test, file, "%s", path);
	return file;
}

/* A snapshot of a whole kernel is too large for kunit_kmalloc(). */
static void *alloc_copy(struct kunit *test, size_t size)
{
	KUNIT_ASSERT_LT(test, nr_copies, ARRAY_SIZE(copies));
	copies[nr_copies] = kvzalloc(size, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, copies[nr_copies]);
	return copies[nr_copies++];
}

static struct test_bytes read_and_close(struct kunit *test, struct file *file)
{
	const size_t size = vfs_llseek(file, 0, SEEK_END);
	void *data = alloc_copy(test, size);
	loff_t pos = 0;

	KUNIT_EXPECT_EQ(test, kernel_read(file, data, size, &pos), size);
	__fput_sync(file);
	return (struct test_bytes){ data, size };
}

struct test_bytes kerncov_test_read(struct kunit *test, const char *path)
{
	return read_and_close(test, kerncov_test_open(test, path, O_RDONLY));
}

static void write_to(struct kunit *test, struct file *file)
{
	loff_t pos = 0;

	KUNIT_EXPECT_EQ(test, kernel_write(file, "0\n", 2, &pos), 2);
}

void kerncov_test_write(struct kunit *test, const char *path)
{
	struct file *file = kerncov_test_open(test, path, O_WRONLY | O_TRUNC);

	write_to(test, file);
	__fput_sync(file);
}

void kerncov_test_window_start(struct kunit *test)
{
	window = kerncov_test_open(test, "kerncov/window", O_RDWR);
}

struct test_bytes kerncov_test_window_end(struct kunit *test)
{
	write_to(test, window);
	return read_and_close(test, xchg(&window, NULL));
}

/* @name is shorter than 100 bytes. */
struct test_bytes kerncov_test_member(struct kunit *test, struct test_bytes tar, const char *name)
{
	struct test_bytes found = {};
	unsigned long size;

	for (const char *at = tar.data; *at; at += TAR_BLOCK + ALIGN(size, TAR_BLOCK)) {
		KUNIT_ASSERT_EQ(test, kstrtoul(at + TAR_SIZE_AT, 8, &size), 0);
		if (strcmp(at, name))
			continue;
		KUNIT_EXPECT_NULL_MSG(test, found.data, "%s is there twice", name);
		found = (struct test_bytes){ at + TAR_BLOCK, size };
	}
	return found;
}

bool kerncov_test_manifest_has(struct kunit *test, struct test_bytes tar, const char *line)
{
	const struct test_bytes manifest = kerncov_test_member(test, tar, CAPTURE_MANIFEST);
	char whole[128];

	snprintf(whole, sizeof(whole), "\n%s\n", line);
	return strnstr(manifest.data, whole, manifest.size);
}

void kerncov_test_expect_true_size(struct kunit *test)
{
	struct file *file = kerncov_test_open(test, "kerncov/snapshot.tar", O_RDONLY);

	KUNIT_EXPECT_EQ(test, i_size_read(file_inode(file)), vfs_llseek(file, 0, SEEK_END));
	__fput_sync(file);
}

#ifdef CONFIG_KERNCOV_CRASH
/* What previous.tar would be with @region. */
struct test_bytes kerncov_test_previous(struct kunit *test, struct kerncov_region *region)
{
	struct kerncov_archive ar = {}, dry = {};
	const struct region_boot *boot;
	void *data;

	mutex_lock(&kerncov_data_lock);
	boot = kerncov_region_oldest(region);
	if (boot) {
		KUNIT_EXPECT_EQ(test, kerncov_previous_write(&ar, region, boot, false), 0);
		KUNIT_EXPECT_EQ(test, kerncov_previous_write(&dry, region, boot, true), 0);
	}
	mutex_unlock(&kerncov_data_lock);
	if (!boot)
		return (struct test_bytes){};

	KUNIT_EXPECT_EQ(test, dry.tar.size, ar.tar.size);
	data = alloc_copy(test, ar.tar.size);
	kerncov_buf_copy(&ar.tar, data);
	kerncov_buf_free(&ar.tar);
	return (struct test_bytes){ data, ar.tar.size };
}

/* The next boot's previous.tar, had this one died with only @entries in its map. */
struct test_bytes kerncov_test_crash(struct kunit *test, struct kerncov_entry *const *entries,
				     size_t count)
{
	struct kerncov_region dying = {}, next = {};
	void *memory = alloc_copy(test, SZ_16K);

	mutex_lock(&kerncov_lock);
	KUNIT_EXPECT_NULL(test, kerncov_region_open(&dying, memory, SZ_16K));
	for (size_t i = 0; i < count; i++)
		KUNIT_EXPECT_TRUE(test, kerncov_entry_rescue(entries[i], &dying));
	KUNIT_EXPECT_NULL(test, kerncov_region_open(&next, memory, SZ_16K));
	mutex_unlock(&kerncov_lock);
	return kerncov_test_previous(test, &next);
}
#endif
