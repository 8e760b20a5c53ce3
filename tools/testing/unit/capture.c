// SPDX-License-Identifier: GPL-2.0
/*
 * capture/: which captures hold the same runs. In the model, a boot is a row of
 * events, each a bit. Two come between one edge of a window and the next.
 */
#include "capture/overlap.h"
#include "unit.h"

#define NR_BOOTS	3
#define NR_WINDOWS	3
#define NR_EVENTS	(2UL * (2UL * NR_WINDOWS + 1))
#define NR_SUMMANDS	5

static const char *const numbers[] = { "0", "1", "2", "3", "4", "5", "6" };

struct model {
	struct summand summand;
	struct run runs[NR_BOOTS];
	__u64 events;
};

static void add_random_run(struct model *model, size_t boot)
{
	const size_t window = random_below(NR_WINDOWS + 2), last = random_below(NR_EVENTS);
	struct run *run = &model->runs[boot];
	__u64 events;

	*run = (struct run){ numbers[boot], "0", .weighed = WEIGHED_ALONE };
	if (window < NR_WINDOWS) {
		run->window = numbers[window + 1];
		events = 3ULL << (4 * window + 2);
	} else {
		run->edges = numbers[last / 2];
		events = (2ULL << last) - 1;
	}
	run->weight = __builtin_popcountll(events);
	model->events |= events << (boot * NR_EVENTS);
	model->summand.weight += run->weight;
	vec_add(&model->summand.runs, run);
}

static void make_models(struct model *models)
{
	for (struct model *model = models; model < models + NR_SUMMANDS; model++) {
		const size_t boot = random_below(NR_BOOTS);

		*model = (struct model){};
		add_random_run(model, boot);
		if (!random_below(3))
			add_random_run(model, (boot + 1) % NR_BOOTS);
	}
}

/* Choose among @models, taken from @first on. Return the events that then count. */
static __u64 choose(struct model *models, size_t first)
{
	struct vec summands __scoped_vec = {};
	__u64 counted = 0;

	for (size_t i = 0; i < NR_SUMMANDS; i++)
		vec_add(&summands, &models[(first + i) % NR_SUMMANDS].summand);
	choose_summands(&summands);
	for (size_t i = 0; i < NR_SUMMANDS; i++) {
		if (models[i].summand.standing != COUNTS)
			continue;
		assert(!(counted & models[i].events));
		counted |= models[i].events;
	}
	return counted;
}

static void no_event_counts_twice_and_none_is_dropped_without_a_refusal(void)
{
	int found[CLASHES + 1] = {};

	for (int round = 0; round < 5000; round++) {
		struct model models[NR_SUMMANDS];
		bool refused = false;
		__u64 counted, all = 0;

		make_models(models);
		counted = choose(models, 0);
		for (const struct model *one = models; one < models + NR_SUMMANDS; one++) {
			const struct model *other = (void *)one->summand.other;

			found[one->summand.standing]++;
			refused |= one->summand.standing == CLASHES;
			all |= one->events;
			assert(one->summand.standing != CLASHES || (one->events & other->events));
			assert(!one->summand.inside || !(one->events & ~other->events));
		}
		assert(refused || counted == all);
		assert(refused || choose(models, 1 + random_below(NR_SUMMANDS - 1)) == all);
		for (size_t i = 0; i < NR_SUMMANDS; i++)
			vec_release(&models[i].summand.runs);
	}
	assert(found[COUNTS] && found[REPEATS] && found[CLASHES]);
}

const struct unit_test capture_tests[] = {
	UNIT_TEST(no_event_counts_twice_and_none_is_dropped_without_a_refusal),
	{}
};
