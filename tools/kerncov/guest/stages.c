// SPDX-License-Identifier: GPL-2.0
/* What comes before and after the tests, in a guest and on a machine alike. */
#include "guest/init.h"

/* Return a shell's status, or -1. */
static int run_with_input(const struct plan *plan, const struct vec *command)
{
	const int status = feeder_open(plan) ?: run_command(plan, command);

	feeder_close();
	return status;
}

/* Load the user's modules, and run the command. Return as above. No test runs unless that is 0. */
int start_up(const struct plan *plan)
{
	struct vec command __scoped_vec = plan_all(plan, "arg");

	if (plan_one(plan, "sweep"))
		return tell_host(GUEST_LOADED, "", 0);
	if (run_in_child(plan, load_users_modules, &(struct limit){}))
		return tell_host(GUEST_LOAD_FAILED, "", 0) ?: 1;
	if (tell_host(GUEST_LOADED, "", 0) || link_is_ending())
		return -1;
	if (!command.len)
		return 0;
	return plan_one(plan, "tests") ? run_set_up(plan, &command, &(struct limit){}) :
					 run_with_input(plan, &command);
}

static int unload(const struct plan *plan)
{
	return !unload_modules(plan, link_is_open());
}

/* A module that stays loaded fails nothing. */
int wind_down(const struct plan *plan)
{
	end_set_up();
	unmount_below(plan_one(plan, "temp"));
	link_renew_patience();
	run_in_child(plan, unload, &(struct limit){});
	return 0;
}
