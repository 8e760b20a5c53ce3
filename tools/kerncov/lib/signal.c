// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "lib/signal.h"
#include "lib/temp.h"

_Atomic int interrupted;

static void end_tool(int number)
{
	temp_remove_all();
	signal(number, SIG_DFL);
	raise(number);
}

static void note_signal(int number)
{
	interrupted = number;
}

static void handle_signals(void (*handler)(int number))
{
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	struct sigaction action = { .sa_handler = handler }, old;

	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		/* Respect nohup. */
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

void signals_end_tool(void)
{
	handle_signals(end_tool);
}

/* From here on a signal only sets @interrupted, and makes a wait fail with EINTR. */
void signals_defer(void)
{
	handle_signals(note_signal);
}

/* For a child process, whose parent's temporary files are not its own. */
void signals_reset(void)
{
	handle_signals(SIG_DFL);
}
