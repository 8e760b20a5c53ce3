// SPDX-License-Identifier: GPL-2.0
#include "builtin/inputs.h"
#include "lib/error.h"
#include "lib/file.h"
#include "work/work.h"

static int open_work(struct inputs *in, const char *dir, bool needed)
{
	struct work work __scoped_work = {};
	const struct work *other;

	if (work_open(&work, dir))
		return -1;
	if (!work.dir)
		return !needed ? 0 :
		       fail("%s is not a work folder; run 'kerncov build' first, or name its folder with -w",
			    dir);
	vec_for_each(other, &in->selection.works) {
		if (!strcmp(other->dir, work.dir))
			return 0;
	}
	vec_add(&in->selection.works, arena_copy(&in->arena, &work, sizeof(work)));
	work = (struct work){};
	return 0;
}

static int add_default(struct inputs *in, const struct work *work, bool by_test)
{
	if (by_test && !is_dir(work_path(work, "tests")))
		return fail("%s has no tests' captures; use 'kerncov run --each' first, or name captures",
			    work->dir);
	if (!by_test && !is_file(work_path(work, "capture.tar")))
		return fail("%s has no capture.tar; use 'kerncov run' without -o first, or name a capture%s",
			    work->dir, is_file(work_path(work, "capture.tar.old")) ?
			    ", such as the capture.tar.old there" : "");
	vec_add(&in->paths, work->dir);
	return 0;
}

/* Open the work folders. With no @operands, they are the inputs too. */
int inputs_open(struct inputs *in, char **operands, bool by_test)
{
	const struct work *work;
	const char *text;

	vec_add_list(&in->paths, (const char *const *)operands);
	if (in->diff && !strcmp(in->diff, "-") && vec_has(&in->paths, "-"))
		usage_error("standard input cannot be both the patch and a capture");
	if (in->work_dirs.len > MAX_WORKS)
		usage_error("there can be at most %d work folders", MAX_WORKS);
	vec_for_each(text, &in->selection.moves) {
		if (*text != '/' || !strchr(text, '='))
			usage_error("--map takes OLD=NEW, where OLD is an absolute path");
	}

	if (!in->work_dirs.len && open_work(in, DEFAULT_WORK, !*operands))
		return -1;
	vec_for_each(text, &in->work_dirs) {
		if (open_work(in, text, true))
			return -1;
	}
	vec_for_each(work, &in->selection.works) {
		if (!*operands && add_default(in, work, by_test))
			return -1;
	}
	return 0;
}

/* Read the patch and the captures, and make the model. */
int inputs_read(struct inputs *in)
{
	const char *path;

	if (in->diff && read_patch(&in->patch, in->diff, &in->selection))
		return -1;
	vec_for_each(path, &in->paths)
		captures_add(&in->captures, path);
	captures_finish(&in->captures);
	if (in->no_faults && faults_are_mixed_in(&in->captures))
		return fail("the runs with injected faults cannot be taken out of this sum; name the work folder, or the sweep's tests as well");
	if (in->no_faults)
		captures_drop_faults(&in->captures);
	return coverage_read(&in->cov, &in->selection, &in->captures);
}

void inputs_free(struct inputs *in)
{
	struct work *work;

	/* The exit that follows frees these far sooner, but the sanitizer must see no leak. */
#ifdef __SANITIZE_ADDRESS__
	coverage_free(&in->cov);
	captures_free(&in->captures);
#endif
	patch_free(&in->patch);
	vec_for_each(work, &in->selection.works)
		work_close(work);
	vec_release(&in->selection.works);
	vec_release(&in->selection.moves);
	vec_release(&in->selection.builds);
	vec_release(&in->selection.named);
	vec_release(&in->work_dirs);
	vec_release(&in->paths);
	arena_free(&in->arena);
}
