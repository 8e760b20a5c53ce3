// SPDX-License-Identifier: GPL-2.0
/* What each test added to the sum. Only counts that are not 0 are kept. */
#include <sys/param.h>

#include "capture/sum.h"
#include "lib/path.h"
#include "lib/text.h"

#define WORD	sizeof(__u64)

/* Find or add a test. */
struct test *captures_test(struct captures *all, const char *name)
{
	struct test *test = dict_get(&all->test_index, name);

	if (!test) {
		test = arena_alloc(&all->arena, 1, sizeof(*test));
		test->name = dict_put(&all->test_index, name, test);
		vec_add(&all->tests, test);
	}
	return test;
}

/* The last word of @size bytes may be short. */
static __u64 word_at(const char *data, size_t size, size_t index)
{
	__u64 word = 0;

	if (size - index * WORD >= WORD)
		memcpy(&word, data + index * WORD, WORD);
	else
		memcpy(&word, data + index * WORD, size % WORD);
	return word;
}

struct sparse make_sparse(struct arena *arena, const void *data, size_t size)
{
	struct sparse sparse = {};
	size_t count = 0;

	for (size_t i = 0; i < howmany(size, WORD); i++)
		count += !!word_at(data, size, i);
	sparse.words = arena_alloc(arena, count, sizeof(*sparse.words));
	for (size_t i = 0; sparse.len < count; i++) {
		struct sparse_word word = { i, word_at(data, size, i) };

		if (word.value)
			sparse.words[sparse.len++] = word;
	}
	return sparse;
}

/* The caller frees it. */
static void *make_dense(struct sparse sparse, size_t size)
{
	__u64 *words = xcalloc(howmany(size, WORD), WORD);

	for (size_t i = 0; i < sparse.len; i++)
		words[sparse.words[i].index] = sparse.words[i].value;
	return words;
}

static void keep(struct captures *all, struct addition **list, struct addition addition)
{
	addition.next = *list;
	*list = arena_copy(&all->arena, &addition, sizeof(addition));
}

void add_unit_addition(struct captures *all, struct addition **list, const struct unit *sum,
		       const struct gcda *gcda)
{
	keep(all, list, (struct addition){
		.unit = sum,
		.counters = make_sparse(&all->arena, gcda->counts, gcda->table->nr_counters * WORD),
	});
}

void add_profile_addition(struct captures *all, struct addition **list, const struct profraw *sum,
			  const struct profraw *raw)
{
	keep(all, list, (struct addition){
		.profile = sum,
		.counters = make_sparse(&all->arena, raw->counts.counters,
					profraw_counters_size(&raw->shape)),
		.bitmap = make_sparse(&all->arena, raw->counts.bitmap, raw->shape.bitmap_size),
	});
}

/* Words that come to 0 leave. */
static void subtract_sparse(struct sparse *from, struct sparse less)
{
	size_t kept = 0, at = 0;

	for (size_t i = 0; i < from->len; i++) {
		struct sparse_word word = from->words[i];

		while (at < less.len && less.words[at].index < word.index)
			at++;
		if (at < less.len && less.words[at].index == word.index)
			subtract_count(&word.value, less.words[at].value);
		if (word.value)
			from->words[kept++] = word;
	}
	from->len = kept;
}

/* It lasts to the end of the block. */
#define addition_key(list, add)	path_of("%p %p %p", list, (add)->unit, (add)->profile)

/* Take the counters of the list @less out of the list @from. @index serves all calls. */
void take_additions(struct dict *index, struct addition *from, const struct addition *less)
{
	if (from && !dict_get(index, addition_key(from, from))) {
		for (const struct addition *add = from; add; add = add->next)
			dict_put(index, addition_key(from, add), add);
	}
	for (; less; less = less->next) {
		struct addition *add = dict_get(index, addition_key(from, less));

		if (add && !(add->profile && (add->profile->shape.version & PROFRAW_FLAG_BYTES)))
			subtract_sparse(&add->counters, less->counters);
	}
}

void test_add(struct test *test, struct addition *list)
{
	for (struct addition *next; list; list = next) {
		next = list->next;
		list->next = test->additions;
		test->additions = list;
	}
}

/*
 * What @test added to @sum, as raw profiles one after another, without values.
 * It has no data if the test had no part. The caller frees the data.
 */
struct blob test_profile(const struct test *test, const struct profraw *sum)
{
	const size_t size = profraw_counters_size(&sum->shape);
	struct blob all;
	FILE *out = blob_open(&all);

	for (const struct addition *add = test->additions; add; add = add->next) {
		struct arena arena __scoped_arena = {};
		struct profraw part = { sum->shape };
		struct blob blob;

		if (add->profile != sum)
			continue;
		part.counts.counters = arena_keep(&arena, make_dense(add->counters, size));
		part.counts.bitmap = arena_keep(&arena, make_dense(add->bitmap,
								   sum->shape.bitmap_size));
		part.counts.values = arena_alloc(&arena, sum->shape.nr_sites * sum->shape.slots,
						 sizeof(*part.counts.values));
		blob = profraw_bytes(&part);
		fwrite(arena_keep(&arena, blob.data), 1, blob.size, out);
	}
	blob_close(out);
	if (!all.size)
		free(steal(all.data));
	return all;
}
