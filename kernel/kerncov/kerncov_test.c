// SPDX-License-Identifier: GPL-2.0
/* KUnit tests of the core: buffers, tar members, build IDs and manifest lines. */
#include <kunit/test.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "core.h"

/* Return all of @buf with a NUL after it, and free @buf. */
static char *take_contents(struct kunit *test, struct kerncov_buf *buf)
{
	char *bytes = kunit_kzalloc(test, buf->size + 1, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	KUNIT_ASSERT_EQ(test, buf->error, 0);
	kerncov_buf_copy(buf, bytes);
	kerncov_buf_free(buf);
	return bytes;
}

static void buffer_reads_across_chunks(struct kunit *test)
{
	const size_t piece = 999, total = 600 * piece, step = 4001;
	u8 *bytes = kunit_kmalloc(test, step, GFP_KERNEL);
	struct kerncov_buf buf;
	size_t wrong = 0;
	loff_t pos = 0;
	ssize_t got;

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	kerncov_buf_init(&buf, false);
	for (size_t at = 0; at < total; at += piece) {
		for (size_t i = 0; i < piece; i++)
			bytes[i] = (at + i) % 251;
		kerncov_buf_add(&buf, bytes, piece);
	}
	KUNIT_EXPECT_FALSE(test, list_is_singular(&buf.chunks));

	do {
		struct kvec vec = { bytes, step };
		struct iov_iter to;

		iov_iter_kvec(&to, ITER_DEST, &vec, 1, step);
		got = kerncov_buf_read(&buf, &pos, &to);
		for (ssize_t i = 0; i < got; i++)
			wrong += bytes[i] != (size_t)(pos - got + i) % 251;
	} while (got > 0);

	KUNIT_EXPECT_EQ(test, got, 0);
	KUNIT_EXPECT_EQ(test, pos, total);
	KUNIT_EXPECT_EQ(test, wrong, 0);
	kerncov_buf_free(&buf);
}

static void dry_buffer_only_counts(struct kunit *test)
{
	struct kerncov_buf buf;

	kerncov_buf_init(&buf, true);
	KUNIT_EXPECT_NULL(test, kerncov_buf_grow(&buf, SZ_1G));
	kerncov_buf_add(&buf, "abc", 3);
	KUNIT_EXPECT_EQ(test, buf.size, SZ_1G + 3);
	KUNIT_EXPECT_TRUE(test, list_empty(&buf.chunks));
}

/* The sum of a header's bytes, with spaces for the checksum itself. */
static void expect_checksum(struct kunit *test, const char *header)
{
	unsigned int sum = 0, stated;

	for (int i = 0; i < 512; i++)
		sum += i >= 148 && i < 156 ? ' ' : (u8)header[i];
	KUNIT_ASSERT_EQ(test, kstrtouint(header + 148, 8, &stated), 0);
	KUNIT_EXPECT_EQ(test, stated, sum);
}

static void tar_pads_a_file(struct kunit *test)
{
	struct kerncov_buf buf;
	char *tar;

	kerncov_buf_init(&buf, false);
	tar = kerncov_tar_file(&buf, "dir/", "file", 513);
	KUNIT_ASSERT_NOT_NULL(test, tar);
	memset(tar, 'x', 513);
	kerncov_tar_end(&buf);

	KUNIT_ASSERT_EQ(test, buf.size, 5 * 512);
	tar = take_contents(test, &buf);
	KUNIT_EXPECT_STREQ(test, tar, "dir/file");
	KUNIT_EXPECT_STREQ(test, tar + 124, "00000001001");
	expect_checksum(test, tar);
	KUNIT_EXPECT_NULL(test, memchr_inv(tar + 512 + 513, 0, 4 * 512 - 513));
}

static void tar_divides_a_name_at_a_slash(struct kunit *test)
{
	struct kerncov_buf buf;
	char name[120], *tar;

	sprintf(name, "b/c/%096d", 0);
	kerncov_buf_init(&buf, false);
	kerncov_tar_file(&buf, "a/", name, 0);

	KUNIT_ASSERT_EQ(test, buf.size, 512);
	tar = take_contents(test, &buf);
	KUNIT_EXPECT_STREQ(test, tar + 345, "a/b");
	KUNIT_EXPECT_STREQ(test, tar, name + 2);
	expect_checksum(test, tar);
}

/* Bytes of 0xff would show a checksum that is signed, or that overflows. */
static void tar_carries_long_names(struct kunit *test)
{
	struct kerncov_buf buf;
	char name[201] = "", *tar;

	memset(name, 0xff, 200);
	kerncov_buf_init(&buf, false);
	kerncov_tar_link(&buf, "", name + 100, name);

	KUNIT_ASSERT_EQ(test, buf.size, 5 * 512);
	tar = take_contents(test, &buf);
	KUNIT_EXPECT_EQ(test, tar[156], 'K');
	KUNIT_EXPECT_STREQ(test, tar + 512, &name[0]);
	KUNIT_EXPECT_EQ(test, tar[2 * 512 + 156], 'L');
	KUNIT_EXPECT_STREQ(test, tar + 3 * 512, name + 100);
	for (int block = 0; block < 5; block += 2)
		expect_checksum(test, tar + block * 512);
}

static void build_id_is_found_among_other_data(struct kunit *test)
{
	struct {
		u32 before[3], name_size, desc_size, type;
		char name[4];
		u8 desc[4];
	} data = { { 4, 4, 3 }, 4, 4, 3, "GNU", { 0x01, 0xab, 0x00, 0xff } };
	char id[2 * KERNCOV_ID_MAX + 1], *text = id;

	kerncov_find_build_id(&data, sizeof(data), id);
	KUNIT_EXPECT_STREQ(test, text, "01ab00ff");

	kerncov_find_build_id(&data, sizeof(data) - 1, id);
	KUNIT_EXPECT_STREQ(test, text, "");

	data.type = 5;
	kerncov_find_build_id(&data, sizeof(data), id);
	KUNIT_EXPECT_STREQ(test, text, "");
}

static void manifest_line_stays_one_line(struct kunit *test)
{
	struct kerncov_archive ar = {};

	kerncov_buf_init(&ar.manifest, false);
	kerncov_manifest_add(&ar, "member", "01", "a/", "\"<b>\n\\ \xc3\xa9\r");
	KUNIT_EXPECT_STREQ(test, take_contents(test, &ar.manifest),
			   "member 01 a/\"<b>\\012\\134 \xc3\xa9\\015\n");
}

static struct kunit_case kerncov_cases[] = {
	KUNIT_CASE(buffer_reads_across_chunks),
	KUNIT_CASE(dry_buffer_only_counts),
	KUNIT_CASE(tar_pads_a_file),
	KUNIT_CASE(tar_divides_a_name_at_a_slash),
	KUNIT_CASE(tar_carries_long_names),
	KUNIT_CASE(build_id_is_found_among_other_data),
	KUNIT_CASE(manifest_line_stays_one_line),
	{}
};

static struct kunit_suite kerncov_suite = {
	.name = "kerncov",
	.test_cases = kerncov_cases,
};

kunit_test_suite(kerncov_suite);
