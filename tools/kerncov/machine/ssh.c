// SPDX-License-Identifier: GPL-2.0
/*
 * A visit to a machine over ssh.
 *
 * Silence is no sign of a crash, since a test may suspend the machine or take its network
 * down. Only the end of the connection is, or the deadline. The visit then goes on until a
 * second agent has found out what became of the first.
 */
#include <fcntl.h>

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "machine/console.h"
#include "machine/ssh.h"

#define PING_SECONDS	2
#define STOP_SECONDS	30	/* of silence, from an agent that is to stop */
#define RETRY_SECONDS	1
#define GREET_SECONDS	20	/* for each try to reach a lost machine */

#define ssh_log(boot)	path_of("%s/ssh", (boot)->dir.path)

static int connect_to(struct boot *boot)
{
	struct visit *visit = boot->state;

	visit->connected_at = now();
	visit->ended = false;
	if (visit->lost)
		unlink(ssh_log(boot));
	return connection_open(&visit->conn, boot->name, visit->agent.size,
			       visit->lost ? ssh_log(boot) : NULL);
}

static int ssh_start(struct boot *boot)
{
	struct visit *visit = arena_alloc(&boot->arena, 1, sizeof(*visit));
	const long timeout = boot->job->machine.timeout;

	boot->state = visit;
	boot->name = boot->remote->destination;
	boot->deadline = timeout ? now() + (double)timeout : 0;
	boot->log = (struct log_reader){ .past_boot = true, .starts_anywhere = true };
	visit->bell = open(boot->files.bell, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return write_file(boot->files.console, "", 0) ?:
	       arch_read_init(boot->job->machine.arch, &visit->agent) ?: connect_to(boot);
}

/* Return whether the machine is fit for the build. */
static bool answer_greeting(struct boot *boot, const struct greeting *greeting)
{
	const struct job *job = boot->job;
	struct visit *visit = boot->state;

	if (strcmp(greeting->release, job->release) ||
	    strcmp(greeting->arch, job->machine.arch->uname)) {
		notice("%s runs kernel %s on %s, but the build is for %s on %s; boot that, or build for this one with --kdir",
		       boot->name, greeting->release, greeting->arch, job->release,
		       job->machine.arch->uname);
		return false;
	}
	connection_write(&visit->conn, visit->agent.data, visit->agent.size);
	return true;
}

static void finish(struct visit *visit)
{
	connection_close(&visit->conn);
	visit->over = true;
}

/* The connection has ended, or is of no more use. */
static void hang_up(struct boot *boot)
{
	struct visit *visit = boot->state;

	visit->ssh_status = connection_close(&visit->conn);
	visit->over = visit->ended || !visit->hello || boot->stop == STOPPED;
	if (visit->ended || !visit->hello || visit->lost)
		return;
	visit->lost = true;
	visit->give_up_at = now() + (double)boot->job->machine.wait;
	boot->deadline = 0;
	feed_end(&boot->feed);
	if (visit->over)
		notice("%s does not answer, and may still have the modules loaded", boot->name);
	else
		notice("%s %s; waiting up to %ld s for it", boot->name,
		       boot->stop ? "does not answer" : "has closed the connection",
		       boot->job->machine.wait);
}

/* Return whether anything has moved. */
static bool talk(struct boot *boot)
{
	struct visit *visit = boot->state;
	struct connection *conn = &visit->conn;
	struct greeting greeting;
	struct link_head head;
	bool moved;
	int taken;

	if ((visit->lost ? visit->later_hello : visit->hello) && !visit->ended) {
		if (!visit->lost && !boot->stop)
			mirror_give(boot);
		if (now() > visit->pinged_at + PING_SECONDS) {
			visit->pinged_at = now();
			connection_send(conn, LINK_PING, "", "", 0);
		}
	}
	moved = connection_pump(conn);
	if (connection_greeting(conn, &greeting) && !answer_greeting(boot, &greeting)) {
		finish(visit);
		return true;
	}
	taken = mirror_take(boot);
	if (taken < 0)
		finish(visit);
	else if ((conn->ended && !connection_peek(conn, &head)) ||
		 (visit->lost && !conn->greeted && now() > visit->connected_at + GREET_SECONDS))
		hang_up(boot);
	/* The connection may outlast the agent, if a process of a test still has it. */
	if (visit->ended && taken > 0)
		visit->give_up_at = now() + RETRY_SECONDS;
	else if (moved && boot->stop && !visit->lost && taken > 0)
		visit->give_up_at = now() + STOP_SECONDS;
	return moved || taken;
}

static enum boot_state ssh_step(struct boot *boot)
{
	struct visit *visit = boot->state;
	bool moved = false;

	if (visit->lost && interrupted)
		finish(visit);
	if (visit->over)
		return BOOT_OVER;
	if (visit->conn.ssh) {
		moved = talk(boot);
	} else if (now() > visit->connected_at + RETRY_SECONDS) {
		free(steal(visit->later_hello));
		visit->over = connect_to(boot);
	}
	if (!visit->over && visit->give_up_at && now() > visit->give_up_at) {
		if (visit->lost)
			finish(visit);
		else
			hang_up(boot);
	}
	return visit->over ? BOOT_OVER : moved ? BOOT_BUSY : BOOT_IDLE;
}

static void ssh_stop(struct boot *boot)
{
	struct visit *visit = boot->state;

	if (visit->lost || !visit->hello) {
		finish(visit);
		return;
	}
	connection_send(&visit->conn, LINK_END, "", "", 0);
	visit->give_up_at = now() + STOP_SECONDS;
}

static void judge_loss(struct boot *boot)
{
	struct visit *visit = boot->state;
	const bool back = visit->ended && visit->later_hello;
	const bool rebooted = back && strcmp(strchrnul(visit->hello, '\n'),
					     strchrnul(visit->later_hello, '\n'));
	char *said __scoped = console_read(ssh_log(boot));

	boot->late = boot->stop == LATE;
	boot->dropped = !boot->late && (back ? !rebooted : boot->stop == STOPPED);
	boot->crashed = !boot->late && !boot->dropped;
	boot->remote->given_up = !back;
	boot->ended_by = arena_format(&boot->arena, rebooted ? "%s crashed or was rebooted" :
						    "the connection to %s was lost", boot->name);
	if (back) {
		notice("%s is back, and has %s", boot->name,
		       rebooted ? "rebooted" : "not rebooted");
	} else if (!interrupted) {
		fputs(said, stderr);
		notice("giving up on %s; --wait sets the limit", boot->name);
	}
	if (!boot->dropped && !boot->may_die && *boot->console)
		console_show_tail(boot->console);
	add_last_part(boot);
}

static bool ssh_judge(struct boot *boot)
{
	const struct visit *visit = boot->state;

	if (visit->lost)
		judge_loss(boot);
	else if (!visit->hello && !boot->stop && visit->ssh_status)
		notice("cannot start on %s: ssh has ended with status %d%s", boot->name,
		       visit->ssh_status, visit->ssh_status == 255 ? "" :
		       "; the user there must be root or have 'sudo -n', and its /tmp must allow programs");
	return visit->lost || (!visit->hello && !boot->stop);
}

static void ssh_mark(struct boot *boot)
{
}

static void ssh_free(struct boot *boot)
{
	struct visit *visit = boot->state;

	if (!visit)
		return;
	finish(visit);
	close_scoped(&visit->bell);
	free(visit->agent.data);
	free(visit->hello);
	free(visit->later_hello);
	vec_release(&visit->parts);
}

const struct machine_ops ssh_ops = {
	ssh_start, ssh_step, ssh_stop, ssh_judge, ssh_mark, save_parts, ssh_free,
};
