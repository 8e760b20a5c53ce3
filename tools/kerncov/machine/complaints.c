// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a kernel's complaints from the rest of its log.
 *
 * As it boots, a healthy kernel uses the word WARNING for advice, as on Spectre.
 * So there only the forms of its reports count.
 */
#include <fnmatch.h>

#include "lib/text.h"
#include "machine/complaints.h"
#include "machine/console.h"

#define CUT_HERE	"------------[ cut here ]------------"

/* Between that and a WARN()'s first line come its message, and what other CPUs log. */
#define MESSAGE_LINES	8

enum sign {
	NO_SIGN,
	SIGN_WARN,
	SIGN_REPORT,
	SIGN_FAULT,		/* a SIGN_OOPS follows, as a part of it */
	SIGN_OOPS,
	SIGN_WORD,		/* the mere word, which in a boot is advice */
};

/* The first that matches a line decides. */
static const struct {
	const char *glob;
	enum sign sign;
} signs[] = {
	{ "WARNING: CPU: * PID: * at *", SIGN_WARN },
	{ "WARNING: *at *, CPU#*", SIGN_WARN },		/* from Linux 6.19 */

	/* lockdep */
	{ "WARNING: possible * detected", SIGN_REPORT },
	{ "WARNING: * lock order detected", SIGN_REPORT },
	{ "WARNING: bad * detected!", SIGN_REPORT },
	{ "WARNING: inconsistent lock state", SIGN_REPORT },
	{ "WARNING: chain_key collision", SIGN_REPORT },
	{ "WARNING: Nested lock was not taken", SIGN_REPORT },
	{ "WARNING: held lock freed!", SIGN_REPORT },
	{ "WARNING: * still has locks held!", SIGN_REPORT },
	{ "WARNING: lock held when returning to user space!", SIGN_REPORT },
	{ "WARNING: suspicious RCU usage", SIGN_REPORT },
	{ "\\[ BUG: Invalid wait context ]", SIGN_REPORT },
	{ "INFO: trying to register non-static key.", SIGN_REPORT },

	/* Sanitizers and checks of lists, slabs and pages that do not say "BUG:" */
	{ "UBSAN: * in *", SIGN_REPORT },
	{ "CFI failure at *", SIGN_FAULT },
	{ "list_add corruption*", SIGN_REPORT },
	{ "list_add double add: *", SIGN_REPORT },
	{ "list_del corruption*", SIGN_REPORT },
	{ "BUG * (*): *", SIGN_REPORT },
	{ "slab error in *(): cache *", SIGN_REPORT },
	{ "Slab corruption (*): *", SIGN_REPORT },
	{ "slab: double free detected in cache *", SIGN_REPORT },
	{ "pagealloc: memory corruption", SIGN_REPORT },
	{ "pagealloc: single bit error", SIGN_REPORT },

	/* The scheduler and watchdogs */
	{ "bad: scheduling from the idle thread!", SIGN_REPORT },
	{ "INFO: task * blocked *for more than * seconds.", SIGN_REPORT },
	{ "*INFO: rcu_*detected *stall*", SIGN_REPORT },
	{ "*Watchdog detected hard LOCKUP *", SIGN_REPORT },

	{ "[Kk]ernel BUG at *", SIGN_FAULT },
	{ "BUG: kernel NULL pointer dereference*", SIGN_FAULT },
	{ "BUG: unable to handle *", SIGN_FAULT },
	{ "Unable to handle kernel * at virtual address *", SIGN_FAULT },
	{ "*: *[0-9a-f][0-9a-f][0-9a-f][0-9a-f] \\[#[0-9]*]*", SIGN_OOPS },

	/* Any other, perhaps after a driver's name. KUnit indents what its tests log. */
	{ "BUG: *", SIGN_REPORT },
	{ "[! #]*: BUG: *", SIGN_REPORT },
	{ "WARNING: *mand mount option*", NO_SIGN },
	{ "WARNING: *", SIGN_WORD },
	{ "[! #]*: WARNING: *", SIGN_WORD },
};

/* KUnit suites of Linux that provoke complaints, and judge the outcome themselves. */
static const char *const provoking_suites[] = {
	"drm_rect", "kasan", "kcsan", "kfence", "kmsan", "kunit_fault", "slub_test",
};

static enum sign sign_of(const char *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (!fnmatch(signs[i].glob, line, 0))
			return signs[i].sign;
	}
	return NO_SIGN;
}

/* Add a copy of @complaint, or its times to those of its like. */
void complaints_add(struct complaints *to, const struct complaint *complaint)
{
	char *key __scoped = format("%d%s\n%s", complaint->in_boot, complaint->suite ?: "",
				    complaint->text);
	struct complaint *kept = dict_get(&to->by_key, key);

	if (!kept) {
		kept = arena_alloc(&to->arena, 1, sizeof(*kept));
		kept->text = arena_text(&to->arena, complaint->text);
		kept->suite = arena_text(&to->arena, complaint->suite);
		kept->in_boot = complaint->in_boot;
		dict_put(&to->by_key, key, kept);
		vec_add(&to->all, kept);
	}
	kept->times += complaint->times;
}

/* If @lines start with a WARN()'s message, join that to its first line, which comes later. */
static void join_message(char **lines)
{
	if (!*lines || sign_of(*lines) == SIGN_WARN || after(*lines, "UBSAN: "))
		return;
	for (size_t i = 1; i <= MESSAGE_LINES && lines[i] && strcmp(lines[i], CUT_HERE); i++) {
		char *first __scoped = sign_of(lines[i]) == SIGN_WARN ? lines[i] : NULL;

		if (!first)
			continue;
		lines[i] = format("%s (%s)", first, *lines);
		**lines = '\0';
		return;
	}
}

/* Add the complaints in @log, which is text as a console has it. */
void complaints_find(struct complaints *to, const char *log, enum log_part part)
{
	struct complaint complaint = { .in_boot = part == LOG_OF_BOOT, .times = 1 };
	struct vec lines __scoped_items = {};
	enum sign last = NO_SIGN;
	const char *line;

	while (*log)
		vec_add(&lines, console_next_line(&log));
	vec_for_each(line, &lines) {
		const enum sign sign = sign_of(line);

		if (!strcmp(line, CUT_HERE))
			join_message((char **)lines.at + i_line + 1);
		if (after(line, SUITE_START))
			complaint.suite = after(line, SUITE_START);
		else if (after(line, "ok ") || after(line, "not ok "))
			complaint.suite = NULL;

		if (sign == SIGN_WORD && part != LOG_AFTER_BOOT && !complaint.suite)
			continue;
		complaint.text = line;
		if (sign && !(sign == SIGN_OOPS && last == SIGN_FAULT))
			complaints_add(to, &complaint);
		last = sign ?: last;
	}
}

void complaints_free(struct complaints *complaints)
{
	vec_release(&complaints->all);
	dict_free(&complaints->by_key);
	arena_free(&complaints->arena);
}

/* Whether it is from a WARN(), which unlike a checker's report silences no other. */
bool complaint_is_warn(const struct complaint *complaint)
{
	return sign_of(complaint->text) == SIGN_WARN;
}

/* Whether its text holds @pattern, in which only "*" is special. */
bool complaint_matches(const struct complaint *complaint, const char *pattern)
{
	char *copy __scoped = xstrdup(pattern);
	const char *at = complaint->text;
	char *rest = copy, *part;

	while (at && (part = strsep(&rest, "*"))) {
		at = strstr(at, part);
		at = at ? at + strlen(part) : NULL;
	}
	return at;
}

bool complaint_is_expected(const struct complaint *complaint, const struct vec *patterns)
{
	const char *pattern;

	for (size_t i = 0; complaint->suite && i < ARRAY_SIZE(provoking_suites); i++) {
		if (!strcmp(complaint->suite, provoking_suites[i]))
			return true;
	}
	vec_for_each(pattern, patterns) {
		if (complaint_matches(complaint, pattern))
			return true;
	}
	return false;
}

/* How it is shown, for the caller to free. */
char *complaint_line(const struct complaint *complaint)
{
	return complaint->times > 1 ? format("%s (%zu times)", complaint->text, complaint->times) :
				      xstrdup(complaint->text);
}
