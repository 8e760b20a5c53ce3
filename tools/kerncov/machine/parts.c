// SPDX-License-Identifier: GPL-2.0
/* The counts of a machine that has sent no whole capture; see guest.h. */
#include "capture/input.h"
#include "lib/error.h"
#include "lib/file.h"
#include "machine/ssh.h"
#include "recover/recover.h"

/* The runtime's ID for the boot whose counts reserved RAM may keep, to be freed. Or NULL. */
char *baseline_boot(const struct boot *boot)
{
	struct manifest manifest __scoped_manifest = {};
	const struct member file = { GUEST_BASELINE, exchange_path(boot, GUEST_BASELINE) };

	if (!is_file(file.path) || read_manifest(&manifest, &file) || !manifest.runs.len)
		return NULL;
	return xstrdup(((struct run *)manifest.runs.at[0])->boot);
}

/* Add the parts, and @first if the exchange has that. */
static void add_up(struct captures *all, const struct boot *boot, const char *first)
{
	const struct visit *visit = boot->state;
	const char *part;

	if (is_file(exchange_path(boot, first)))
		captures_add(all, exchange_path(boot, first));
	vec_for_each(part, &visit->parts)
		captures_add(all, part);
	captures_finish(all);
}

/* What reserved RAM has beyond all that was sent ran in the window that was open at the end. */
void add_last_part(struct boot *boot)
{
	const char *path = arena_format(&boot->arena, "%s/last-part.tar", boot->dir.path);
	struct captures known __scoped_captures = { .quiet = true };
	struct captures rest __scoped_captures = { .quiet = true };
	struct output out __scoped_output = {};
	struct visit *visit = boot->state;
	struct run *run;

	if (!is_file(exchange_path(boot, GUEST_PREVIOUS)))
		return;
	captures_add(&rest, exchange_path(boot, GUEST_PREVIOUS));
	captures_finish(&rest);
	add_up(&known, boot,
	       is_file(exchange_path(boot, GUEST_CHECKPOINT)) ? GUEST_CHECKPOINT : GUEST_BASELINE);
	if (rest.refused || known.refused || !(rest.units.len || rest.profiles.len))
		return;
	captures_subtract(&rest, &known);
	vec_for_each(run, &rest.runs) {
		const struct run last = { run->boot, run->generation, LAST_WINDOW };

		*run = last;
	}
	if (output_open(&out, path) || save_recovered(&rest, NULL, &out))
		return;
	notice("recovered the counts from the reserved RAM of %s", boot->name);
	vec_add(&visit->parts, path);
	visit->last_part = path;
}

int save_parts(const struct boot *boot, bool since_mark, struct output *out)
{
	struct captures all __scoped_captures = { .quiet = true };
	const struct visit *visit = boot->state;

	/* An agent that is stopped still sends its test's. */
	if (since_mark && is_file(exchange_path(boot, GUEST_TEST_CAPTURE)))
		return output_copy(out, exchange_path(boot, GUEST_TEST_CAPTURE));
	if (since_mark && visit->last_part)
		return output_copy(out, visit->last_part);
	if (!since_mark)
		add_up(&all, boot, GUEST_CHECKPOINT);
	if (!all.runs.len)
		return !visit->lost ? -1 :
		       fail("the latest counts of %s are lost; only reserved RAM keeps them through a crash",
			    boot->name);
	all.partial |= all.refused || (visit->lost && !visit->last_part);
	return save_recovered(&all, NULL, out);
}
