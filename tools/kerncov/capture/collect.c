// SPDX-License-Identifier: GPL-2.0
/* Save the running kernel's counts as a capture. */
#include "capture/collect.h"
#include "capture/debugfs.h"
#include "capture/input.h"
#include "capture/replace.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/text.h"

static int read_all(const struct runtimes *from, const char *test, struct captures *all)
{
	all->quiet = true;
	if (read_runtimes(from, all))
		return -1;
	if (test)
		captures_name_test(all, test);
	all->nr_runs = 1;
	return 0;
}

static int add_target(struct vec *targets, struct arena *arena, const struct pattern *pattern,
		      const char *id)
{
	const struct target target = { arena_keep(arena, pattern_expand(pattern, id)), id };

	vec_add(targets, arena_copy(arena, &target, sizeof(target)));
	return strchr(pattern->text, '%') ? make_parent(target.path) : 0;
}

/* Save in the file or files that a pattern gives. */
static int save_by_pattern(const struct runtimes *from, const struct collection *what)
{
	const struct pattern *pattern = &what->pattern;
	/* As with LLVM, a pool of bare profiles has files for each binary. */
	const bool split = pattern->by_id || (pattern->pool && is_profraw_name(pattern->text));
	struct captures all __scoped_captures = {};
	struct arena arena __scoped_arena = {};
	struct vec targets __scoped_vec = {};
	const struct seen_binary *binary;
	const struct unit *unit;

	if (read_all(from, what->test, &all))
		return -1;
	vec_for_each(unit, &all.units) {
		if (!unit->ids.len && (split || pattern->continuous))
			return fail("%s needs build IDs, and the kernel's own gcov runtime has none",
				    pattern->text);
	}
	vec_for_each(binary, &all.binaries) {
		if (pattern->continuous && !binary->continuous)
			return fail("%s has %%c, but %s was not built with --continuous",
				    pattern->text, binary->name);
		if (split && add_target(&targets, &arena, pattern, binary->id))
			return -1;
	}
	if (!split && add_target(&targets, &arena, pattern, NULL))
		return -1;
	if (!targets.len)
		notice("no binary has counts, so no file is written");
	return captures_store(&all, &targets, pattern->pool);
}

static int save_in(struct output *out, const struct runtimes *from, const char *test)
{
	struct captures all __scoped_captures = {};
	struct blob blob;

	if (from->theirs < 0)
		return copy_capture(from, fileno(out->file), out->name, test, NULL) ?:
		       output_close(out);
	if (read_all(from, test, &all))
		return -1;
	blob = captures_encode(&all, NULL);
	fwrite(blob.data, 1, blob.size, out->file);
	free(blob.data);
	return output_close(out);
}

/*
 * Write a capture, and then perhaps take its counts out of the kernel. Return
 * the result of @during, or -1 on an error. If that is below 0, nothing is saved.
 */
int collect(const struct collection *what)
{
	const char *name = what->pattern.text;
	const bool plain = !strchr(name, '%') && !is_profraw_name(name);
	struct runtimes from __cleanup(close_runtimes) = NO_RUNTIMES;
	struct output out __scoped_output = {};
	int status = 0;

	if ((!strchr(name, '%') && check_replaceable(name, CAPTURE_FILE)) ||
	    (!what->during && open_totals(&from, what->reset)))
		return -1;
	/* Before the command, so that a long test is not run for nothing. */
	if (plain && output_open(&out, name))
		return -1;
	if (what->during) {
		status = open_window(&from) ?: what->during(what->arg);
		if (status < 0 || end_window(&from))
			return -1;
	}
	if (plain ? save_in(&out, &from, what->test) : save_by_pattern(&from, what))
		return -1;
	return what->reset && reset_runtimes(&from) ? -1 : status;
}
