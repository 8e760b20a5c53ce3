// SPDX-License-Identifier: GPL-2.0
/* Carrying out the host's orders: tests and KUnit suites, each with its capture, and steps. */
#include <fcntl.h>

#include "capture/collect.h"
#include "guest/init.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/record.h"
#include "lib/text.h"

#define SUITES		DEBUGFS "/kunit"
#define DRAFT		"request"
#define NAP_USECS	2000

struct order {
	const struct plan *plan;
	char *text;		/* what the next four point into */
	const char *command;
	const char *suite;
	const char *step;
	const char *faults;
	bool capture;
	unsigned int timeout;
	unsigned long settle;	/* seconds */
	struct report {
		int status;	/* below 0 if it did not run */
		struct limit limit;
		double seconds;
		bool unsettled;
	} *report;
};

static int run_shell(const struct order *order)
{
	struct vec argv __scoped_vec = {};

	if (order->command)
		vec_add_all(&argv, "sh", "-c", "--", order->command);
	else
		argv = plan_all(order->plan, "arg");
	return run_test_command(order->plan, &argv, &order->report->limit);
}

static int rerun_suite(const char *suite)
{
	int fd __scoped_fd = open(path_of(SUITES "/%s/run", suite), O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, "1", 1) != 1 ? fail_errno("cannot rerun %s", suite) : 0;
}

/* The console says so too, but may be behind. */
static bool suite_failed(const char *suite)
{
	char *text __scoped = try_read_text(path_of(SUITES "/%s/results", suite));

	return text && strstr(text, "\nnot ok ");
}

static int run_timed(const void *arg)
{
	const struct order *order = arg;
	const double start = now();

	if (order->suite)
		order->report->status = rerun_suite(order->suite);
	else if (!order->step || !strcmp(order->step, STEP_TEST))
		order->report->status = run_shell(order);
	else
		order->report->status = run_step(order->plan, order->step, &order->report->limit);
	order->report->seconds = now() - start;
	order->report->unsettled = order->settle && !link_is_ending() && !settle(order->settle);
	return order->report->status;
}

/* The host sees for itself whether there is a capture. */
static void run_test(const struct order *order)
{
	const char *name = order->step && !order->capture ? GUEST_PART : GUEST_TEST_CAPTURE;

	*order->report = (struct report){ -1, { order->timeout } };
	if (order->faults && tell_runtime(order->faults))
		return;
	if (order->step && !order->capture && !link_is_open()) {
		run_timed(order);
		return;
	}
	check_room(collect(&(struct collection){
		.pattern.text = name, .during = run_timed, .arg = order,
	}));
	link_pass(name);
	if (order->suite && !order->report->status)
		order->report->status = suite_failed(order->suite);
}

static void put_suites(FILE *out)
{
	struct vec suites __scoped_items = {};
	const char *name;

	try_list_dir(SUITES, &suites);
	vec_for_each(name, &suites) {
		if (!access(path_of(SUITES "/%s/run", name), F_OK))
			put_record(out, "suite", name);
	}
}

static int send_request(const struct plan *plan, unsigned long turn, const struct report *report)
{
	const char *name = path_of(GUEST_REQUEST, turn);
	struct blob text;
	FILE *out = blob_open(&text);
	int result;

	if (report->status >= 0)
		fprintf(out, "status %d\nmilliseconds %.0f\n", report->status,
			report->seconds * 1000);
	put_record(out, "late", report->limit.late ? "1" : NULL);
	put_record(out, "unsettled", report->unsettled ? "1" : NULL);
	if (plan_one(plan, "kunit"))
		put_suites(out);
	if (plan_one(plan, "sweep"))
		put_fault_state(out);
	blob_close(out);
	result = log_send(GUEST_LOG) ?: check_room(write_file(DRAFT, text.data, text.size));
	free(text.data);
	if (!result && rename(DRAFT, name))
		return check_room(fail_errno("cannot ask the host for a test"));
	link_pass(name);
	return result;
}

/* Wait for the answer. @order then points into the result, which the caller frees. */
static void await_order(unsigned long turn, struct order *order)
{
	const char *path = path_of(GUEST_ORDER, turn);
	char *rest, *key, *value;

	while (!link_is_ending() && !(order->text = try_read_text(path))) {
		if (link_is_open())
			streams_wait(-1);
		else
			usleep(NAP_USECS);
	}
	unlink(path);
	for (rest = order->text; next_record(&rest, &key, &value);) {
		if (!strcmp(key, "command"))
			order->command = value;
		else if (!strcmp(key, "suite"))
			order->suite = value;
		else if (!strcmp(key, "step"))
			order->step = value;
		else if (!strcmp(key, "faults"))
			order->faults = value;
		else if (!strcmp(key, "capture"))
			order->capture = true;
		else if (!strcmp(key, "timeout"))
			order->timeout = strtoul(value, NULL, 10);
		else if (!strcmp(key, "settle"))
			order->settle = strtoul(value, NULL, 10);
	}
}

static void order_free(struct order *order)
{
	free(order->text);
}

/* Tests inherit this. Short of memory, the kernel then kills them before the set-up's daemons. */
static void offer_tests_first(void)
{
	int fd __scoped_fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	dprintf(fd, "1000");
}

/* Return 0 once the host has no more, however they went, or -1 on an error. */
int run_tests(const struct plan *plan)
{
	struct report report = { -1 };

	if (getpid() == 1)
		offer_tests_first();
	for (unsigned long turn = 0; !link_is_ending() && !send_request(plan, turn, &report);
	     turn++) {
		struct order order __cleanup(order_free) = { plan, .report = &report };

		await_order(turn, &order);
		if (!order.command && !order.suite && !order.step)
			return 0;
		/* What the load and the set-up have set off is no test's. */
		if (!turn && order.settle)
			settle(order.settle);
		run_test(&order);
	}
	return -1;
}
