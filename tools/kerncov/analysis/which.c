// SPDX-License-Identifier: GPL-2.0
/* The tests that reach some code. */
#include <sys/param.h>

#include "analysis/which.h"
#include "lib/error.h"
#include "lib/text.h"

#define REASONS_SHOWN	5

static struct wanted *wanted_of(struct question *q, const struct source *source)
{
	if (!q->files)
		q->files = arena_alloc(&q->arena, q->report->nr_files, sizeof(*q->files));
	return &q->files[file_of(q->report, source) - q->report->files];
}

static void want_item(struct wanted *wanted, __u32 item, __u64 count)
{
	if (count && !wanted->has[item])
		vec_add(&wanted->items, &wanted->has[item]);
	wanted->has[item] = true;
}

/* Ask for these lines, with their branches and the functions that start there. */
void want_lines(struct question *q, const struct source *source, __u32 first, __u32 last)
{
	struct wanted *wanted = wanted_of(q, source);
	const struct function *fn;

	wanted->has = wanted->has ?: arena_alloc(&q->arena, source->nr_items + 1, sizeof(bool));
	for (const struct line *line = line_from(source, first);
	     line && line < source->lines + source->nr_lines && line->number <= last; line++) {
		want_item(wanted, line->item, line->count);
		for (__u32 i = 0; i < line->nr_branches; i++)
			want_item(wanted, line->branches[i].item, line->branches[i].count);
	}
	vec_for_each(fn, &source->functions) {
		if (first <= fn->line && fn->line <= last)
			want_item(wanted, fn->item, fn->count);
	}
}

/* The text says why. */
void want_every_test(struct question *q, const char *fmt, ...)
{
	char *why __scoped = NULL;
	va_list args;

	va_start(args, fmt);
	why = vformat(fmt, args);
	va_end(args);
	if (++q->nr_unbounded <= REASONS_SHOWN)
		notice("every test is chosen: %s", why);
}

int want_code(struct question *q, const struct code_name *name)
{
	struct vec ranges __scoped_vec = {};
	const struct code_range *range;

	if (find_code(q->report, name, &ranges))
		return -1;
	q->function = name->function;
	vec_for_each(range, &ranges) {
		const struct file *file = range->file;
		const struct line *line = line_from(file->source, range->first);

		if (name->first && name->first == name->last && !line_at(file->source, name->first))
			return fail("line %u of %s has no code", name->first, file->label);
		if (name->first && (!line || line->number > name->last))
			return fail("lines %u to %u of %s have no code", name->first, name->last,
				    file->label);
		want_lines(q, file->source, range->first, range->last);
	}
	return 0;
}

static __u64 calls_in(const struct question *q, const struct test_counts *ran)
{
	const struct function *fn;
	__u64 calls = 0;

	vec_for_each(fn, &ran->source->functions) {
		if (!strcmp(fn->name, q->function))
			calls += count_in(ran->counts, fn);
	}
	return calls;
}

/* What runs before the tests, or beside them, makes the state that each of them finds. */
static void check_outside(struct question *q, const struct test_counts *ran)
{
	const struct source *source = ran->source;
	const struct wanted *wanted = wanted_of(q, source);

	for (size_t i = 0; wanted->has && i < source->nr_lines; i++) {
		const struct line *line = &source->lines[i];

		if (wanted->has[line->item] && ran->counts[line->item]) {
			want_every_test(q, "%s:%u runs outside the tests, as when a module loads",
					short_name(q->report, file_of(q->report, source)),
					line->number);
			return;
		}
	}
}

static int ask_test(void *context, const char *test, const struct test_counts *each, size_t count)
{
	struct question *q = context;
	const size_t size = (q->nr_bits / 64 + 1) * sizeof(__u64);
	__u64 *reached __scoped = xcalloc(size, 1), most = 0, calls = 0;
	struct answer *answer;

	if (!*test) {
		for (size_t i = 0; q->of_patch && !q->nr_unbounded && i < count; i++)
			check_outside(q, &each[i]);
		return 0;
	}
	for (const struct test_counts *ran = each; ran < each + count; ran++) {
		const struct wanted *wanted = wanted_of(q, ran->source);

		for (size_t i = 0, bit = wanted->first_bit; i < wanted->items.len; i++, bit++) {
			const __u64 runs =
				ran->counts[(bool *)wanted->items.at[i] - wanted->has];

			reached[bit / 64] |= (__u64)!!runs << bit % 64;
			most = MAX(most, runs);
		}
		if (q->function && wanted->has)
			calls += calls_in(q, ran);
	}
	answer = arena_alloc(&q->arena, 1, sizeof(*answer));
	answer->test = test;
	answer->count = calls ?: most;
	if (q->minimal)
		answer->reached = arena_copy(&q->arena, reached, size);
	vec_add(&q->answers, answer);
	return 0;
}

static int compare_answers(const void *a, const void *b)
{
	const struct answer *x = *(struct answer **)a, *y = *(struct answer **)b;

	return COMPARE(y->count, x->count) ?: strcmp(x->test, y->test);
}

/* Whether @test ran code of a build that has been replaced since. */
static bool is_outdated(const struct coverage *cov, const struct test *test)
{
	const char *id;

	for (const struct addition *add = test->additions; add; add = add->next) {
		vec_for_each(id, &cov->outdated) {
			if (add->unit ? vec_has(&add->unit->ids, id) :
					!strcmp(add->profile->shape.id, id))
				return true;
		}
	}
	return false;
}

static void choose_outdated(struct question *q)
{
	const struct coverage *cov = q->report->cov;
	struct dict chosen __scoped_dict = {};
	const size_t before = q->answers.len;
	const struct answer *answer;
	const struct test *test;

	vec_for_each(answer, &q->answers)
		dict_put(&chosen, answer->test, answer);
	vec_for_each(test, &cov->captures->tests) {
		if (*test->name && !dict_get(&chosen, test->name) && is_outdated(cov, test))
			vec_add(&q->answers, arena_copy(&q->arena, &(struct answer){ test->name },
							sizeof(*answer)));
	}
	if (q->answers.len > before)
		notice("tests that last ran on an earlier build are chosen too, since what they reach now is unknown: %zu",
		       q->answers.len - before);
}

/* A test's count is that of the wanted line that it ran most often. */
int ask_tests(struct question *q)
{
	struct vec all __scoped_vec = {};
	struct answer *answer;

	for (size_t i = 0; q->files && i < q->report->nr_files; i++) {
		q->files[i].first_bit = q->nr_bits;
		q->nr_bits += q->files[i].items.len;
	}
	if ((q->nr_bits || q->nr_unbounded) && visit_tests(q->report->cov, ask_test, q))
		return -1;
	if (q->nr_unbounded > REASONS_SHOWN)
		notice("every test is chosen for %zu more changes too",
		       q->nr_unbounded - REASONS_SHOWN);
	vec_sort(&q->answers, compare_answers);
	if (q->nr_unbounded)
		return 0;
	if (q->minimal)
		keep_minimal(q);
	all = q->answers;
	q->answers = (struct vec){};
	vec_for_each(answer, &all) {
		if (answer->count)
			vec_add(&q->answers, answer);
	}
	if (q->files)
		choose_outdated(q);
	return 0;
}

void question_free(struct question *q)
{
	for (size_t i = 0; q->files && i < q->report->nr_files; i++)
		vec_release(&q->files[i].items);
	vec_release(&q->answers);
	arena_free(&q->arena);
}
