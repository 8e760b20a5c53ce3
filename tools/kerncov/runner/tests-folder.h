/* SPDX-License-Identifier: GPL-2.0 */
/* The folder that has a capture for each test. */
#ifndef KERNCOV_RUNNER_TESTS_FOLDER_H
#define KERNCOV_RUNNER_TESTS_FOLDER_H

#include "analysis/edits.h"
#include "runner/list.h"

/* Zeroed, it is closed. */
struct tests_folder {
	const char *dir;
	const char *setting;	/* of this run, as in struct outcome */
	size_t nr_saved;	/* captures of this run */
	size_t nr_kept;		/* and of earlier ones */
	struct dict earlier;	/* struct earlier_capture, by test */
	struct arena arena;
};

__must_check int tests_folder_keep(struct tests_folder *folder, const struct job *job);
__must_check int tests_folder_save(struct tests_folder *folder, const struct listed_test *test,
				   const char *capture);
__must_check int tests_folder_carry(struct tests_folder *folder, const struct listed_test *test,
				    struct edits *edits, const char *boot);
void tests_folder_close(struct tests_folder *folder);

#endif /* KERNCOV_RUNNER_TESTS_FOLDER_H */
