// SPDX-License-Identifier: GPL-2.0
/* KUnit tests of a made-up unit whose counters are in two pieces, with a copy for each CPU. */
#include <linux/kerncov.h>
#include <linux/mm.h>

#include "../kerncov/test.h"
#include "gcov.h"

#define NAME		"/kunit/copies.gcda"
#define FILE		"gcov" NAME
#define FIRST_COUNT	40	/* bytes of header, function record and arcs tag */
#define COUNTERS	(KERNCOV_PIECE_COUNTERS + 3)
#define LAST		(COUNTERS - 1)

static u64 shared[COUNTERS];
static struct kerncov_piece pieces[2];

static void emit(void)
{
	llvm_gcda_start_file(NAME, GCDA_VERSION_408, 1);
	kerncov_gcda_pieces(pieces);
	llvm_gcda_emit_function(0, 0, 0);
	llvm_gcda_emit_arcs(COUNTERS, shared);
	llvm_gcda_summary_info();
	llvm_gcda_end_file();
}

static void construct(void)
{
	llvm_gcov_init(emit, NULL);
}

static const kerncov_ctor_t ctors[] = { construct };
static const struct kerncov_desc desc = {
	.version = KERNCOV_DESC_VERSION, .mode = KERNCOV_MODE_GCOV,
	.ctors = ctors, .ctors_end = ctors + ARRAY_SIZE(ctors),
	.pieces = pieces, .pieces_end = pieces + ARRAY_SIZE(pieces),
};

static void clear_pieces(void)
{
	memset(shared, 0, sizeof(shared));
	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++)
		pieces[i] = (struct kerncov_piece){
			.shared = shared + i * KERNCOV_PIECE_COUNTERS, .kind = KERNCOV_PER_CPU,
			.count = i ? COUNTERS - KERNCOV_PIECE_COUNTERS : KERNCOV_PIECE_COUNTERS,
		};
}

static struct kerncov_binary *load(struct kunit *test)
{
	clear_pieces();
	mutex_lock(&kerncov_lock);
	KUNIT_EXPECT_EQ(test, kerncov_copies_start(kerncov_pieces_of(&desc), "kunit copies"), 0);
	mutex_unlock(&kerncov_lock);
	return kerncov_test_load("kunit copies", "c1", &desc);
}

/* Count as measured code does: once on each CPU and once in the shared array. Return how often. */
static u64 count_everywhere(size_t index)
{
	u64 __percpu *base = (u64 __percpu __force *)pieces[index / KERNCOV_PIECE_COUNTERS].base;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu_ptr(base, cpu)[index % KERNCOV_PIECE_COUNTERS]++;
	shared[index]++;
	return num_possible_cpus() + 1;
}

static u64 count_in(struct test_bytes file, size_t index)
{
	return file.data ? ((const u64 *)(file.data + FIRST_COUNT))[index] : U64_MAX;
}

static u64 count(struct kunit *test, size_t index)
{
	return count_in(kerncov_test_read(test, FILE), index);
}

static u64 member_count(struct kunit *test, struct test_bytes tar, size_t index)
{
	return count_in(kerncov_test_member(test, tar, CAPTURE_ROOT FILE), index);
}

static void file_is_the_sum_of_all_copies(struct kunit *test)
{
	u64 first, last;

	load(test);
	first = count_everywhere(0);
	last = count_everywhere(LAST) + count_everywhere(LAST);
	KUNIT_EXPECT_EQ(test, count(test, 0), first);
	KUNIT_EXPECT_EQ(test, count(test, 1), 0);
	KUNIT_EXPECT_EQ(test, count(test, LAST), last);
}

static void reset_takes_all_copies_away(struct kunit *test)
{
	u64 calls;

	load(test);
	count_everywhere(LAST);
	kerncov_test_write(test, FILE);
	KUNIT_EXPECT_EQ(test, count(test, LAST), 0);
	calls = count_everywhere(LAST);
	KUNIT_EXPECT_EQ(test, count(test, LAST), calls);
}

/* That is how vmlinux is reset. */
static void cancelling_writes_to_no_copy(struct kunit *test)
{
	u64 calls;

	load(test);
	calls = count_everywhere(LAST);
	kerncov_copies_cancel(kerncov_pieces_of(&desc));
	for_each_copy(cpu, &pieces[1])
		KUNIT_EXPECT_EQ(test, kerncov_copy(&pieces[1], cpu)[2], 1);
	KUNIT_EXPECT_EQ(test, count(test, LAST), pieces[1].copies ? 1 : calls);
}

static void window_has_what_each_copy_gained(struct kunit *test)
{
	u64 calls;

	load(test);
	count_everywhere(LAST);
	kerncov_test_window_start(test);
	calls = count_everywhere(LAST);
	KUNIT_EXPECT_EQ(test, member_count(test, kerncov_test_window_end(test), LAST), calls);
}

static void copies_outlive_an_unload_after_a_reset(struct kunit *test)
{
	struct kerncov_binary *binary = load(test);
	u64 calls;

	count_everywhere(LAST);
	kerncov_test_write(test, FILE);
	calls = count_everywhere(LAST);
	kerncov_test_unload(binary, true);
	KUNIT_EXPECT_EQ(test, pieces[1].copies, 0);
	load(test);
	calls += count_everywhere(LAST);
	KUNIT_EXPECT_EQ(test, count(test, LAST), calls);
}

static void copies_that_do_not_fit_are_refused_whole(struct kunit *test)
{
	clear_pieces();
	pieces[1].count = min_t(u64, U32_MAX, totalram_pages() * PAGE_SIZE / sizeof(u64));
	KUNIT_EXPECT_EQ(test, kerncov_copies_alloc(kerncov_pieces_of(&desc), KERNCOV_PER_CPU,
						   "kunit copies"), nr_cpu_ids > 1 ? -ENOMEM : 0);
	KUNIT_EXPECT_EQ(test, pieces[0].copies, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(file_is_the_sum_of_all_copies),
	KUNIT_CASE(reset_takes_all_copies_away),
	KUNIT_CASE(cancelling_writes_to_no_copy),
	KUNIT_CASE(window_has_what_each_copy_gained),
	KUNIT_CASE(copies_outlive_an_unload_after_a_reset),
	KUNIT_CASE(copies_that_do_not_fit_are_refused_whole),
	{}
};

static struct kunit_suite suite = {
	.name = "kerncov-counters",
	.suite_init = kerncov_test_suite_init,
	.suite_exit = kerncov_test_suite_exit,
	.exit = kerncov_test_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
