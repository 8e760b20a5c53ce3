// SPDX-License-Identifier: GPL-2.0
/* kerncov run: run a command on a build, in QEMU or over ssh, and save the capture. */
#include "analysis/report.h"
#include "builtin/builtin.h"
#include "builtin/run-options.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "machine/disks.h"
#include "machine/folder.h"
#include "machine/initramfs.h"
#include "machine/shares.h"
#include "runner/changed.h"
#include "runner/run.h"
#include "work/lock.h"
#include "work/update.h"

static int read_inputs(struct run_request *req, struct job *job)
{
	struct selection unused = {};
	const char *path;

	vec_for_each(path, &req->lists) {
		if (list_read(job, path))
			return -1;
	}
	if (job->sweep.of_command)
		list_add_command(job);
	if (list_check_names(job) || (req->diff && read_patch(&req->patch, req->diff, &unused)))
		return -1;
	vec_release(&unused.named);
	job->sweep.patch = req->diff ? &req->patch : NULL;
	vec_for_each(path, &req->shares) {
		if (share_add(job, path))
			return -1;
	}
	vec_for_each(path, &req->disks) {
		const struct vec *disks = &job->machine.disks;

		if (disk_add(job, path))
			return -1;
		if (job->nr_jobs > 1 && ((struct disk *)disks->at[disks->len - 1])->file)
			usage_error("--disk %s: guests cannot share a file; with --jobs, give a size",
				    path);
	}
	if (!job->root)
		return 0;
	if (!is_dir(job->root))
		return fail("--root %s: there is no such folder", job->root);
	job->root = arena_keep(&job->arena, path_absolute(job->root));
	return job->root ? 0 : -1;
}

static int run_with_shares(const struct job *job, int initramfs, struct results *results)
{
	int status, closed;

	shares_open(job);
	status = run_job(job, initramfs, results);
	if (status > 0 && !interrupted) {
		folder_explain(job);
		shares_explain(job);
	}
	closed = shares_close(job);
	return status ?: closed;
}

static int carry_out(const struct run_request *req, struct job *job)
{
	int lock __scoped_fd = -1, initramfs __scoped_fd = -1;
	struct work work __scoped_work = {};
	struct results results __scoped_results = {};
	const char *clash, *stray_param = NULL;
	const char *replay = job->sweep.key && !req->output ? path_of("%s/replay", req->work) :
							      NULL;
	const char *output = replay ?: req->output;

	/* A build would change the modules under the guest. */
	if (is_dir(req->work))
		lock = work_lock(req->work, WORK_RUN);
	if ((lock < 0 && is_dir(req->work)) || work_open(&work, req->work))
		return -1;
	if (!work.release && !job->machine.kernel)
		return fail("%s holds no build; run 'kerncov build' first, or name its folder with -w",
			    req->work);
	if (job_find_kernel(job, &work) || folder_choose(job, &work))
		return -1;
	clash = results_clash(job, &work, output, &req->lists);
	if (clash)
		usage_error("the results would replace %s, which the run needs", clash);
	initramfs = make_initramfs(job, &stray_param);
	if (initramfs < 0)
		return -1;
	if (stray_param)
		usage_error("--param %s: this run loads no such module", stray_param);

	if (!work.dir && (!req->output || job_has_tests(job)) &&
	    (make_dirs(req->work) || work_create(&work, req->work)))
		return -1;
	if (replay && is_dir(replay) && remove_tree(replay))
		return -1;
	if (job_has_tests(job))
		results.tests.setting = arena_keep(&job->arena, job_setting(job, &work));
	if (job->changed)
		choose_changed(job, &work, results.tests.setting);
	return results_open(&results, job, &work, output) ?:
	       run_with_shares(job, initramfs, &results);
}

int cmd_run(int argc, char **argv)
{
	struct job job __scoped_job = {};
	struct run_request req = {};
	int status;

	parse_run_options(&req, &job, argc, argv);
	status = read_inputs(&req, &job) ?: carry_out(&req, &job);
	vec_release(&req.lists);
	vec_release(&req.shares);
	vec_release(&req.disks);
	patch_free(&req.patch);
	return status;
}
