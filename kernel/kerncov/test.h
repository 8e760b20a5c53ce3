/* SPDX-License-Identifier: GPL-2.0 */
/* What the KUnit suites share. They make up binaries, whose names start with "kunit ". */
#ifndef _KERNCOV_TEST_H
#define _KERNCOV_TEST_H

#include <kunit/test.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kerncov_capture.h>

#include "crash/crash.h"

/* Memory that goes with the test. @data is NULL for a file that does not exist. */
struct test_bytes {
	const void *data;
	size_t size;
};

int kerncov_test_suite_init(struct kunit_suite *suite);
void kerncov_test_suite_exit(struct kunit_suite *suite);
void kerncov_test_exit(struct kunit *test);

struct kerncov_binary *kerncov_test_load(const char *name, const char *id,
					 const struct kerncov_desc *desc);
void kerncov_test_unload(struct kerncov_binary *binary, bool persist);

/* Paths are relative to debugfs. */
bool kerncov_test_exists(const char *path);
struct file *kerncov_test_open(struct kunit *test, const char *path, int flags);
struct test_bytes kerncov_test_read(struct kunit *test, const char *path);
void kerncov_test_write(struct kunit *test, const char *path);
void kerncov_test_window_start(struct kunit *test);
struct test_bytes kerncov_test_window_end(struct kunit *test);

struct test_bytes kerncov_test_member(struct kunit *test, struct test_bytes tar, const char *name);
bool kerncov_test_manifest_has(struct kunit *test, struct test_bytes tar, const char *line);
void kerncov_test_expect_true_size(struct kunit *test);

#ifdef CONFIG_KERNCOV_CRASH
struct kerncov_region;

struct test_bytes kerncov_test_previous(struct kunit *test, struct kerncov_region *region);
struct test_bytes kerncov_test_crash(struct kunit *test, struct kerncov_entry *const *entries,
				     size_t count);
#endif

#endif /* _KERNCOV_TEST_H */
