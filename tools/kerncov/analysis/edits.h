/* SPDX-License-Identifier: GPL-2.0 */
/* How the latest builds differ from earlier ones, in what was compiled. */
#ifndef KERNCOV_ANALYSIS_EDITS_H
#define KERNCOV_ANALYSIS_EDITS_H

#include "capture/capture.h"
#include "work/work.h"

/* Set @work, and zero the rest. Each earlier build is compared when it is first met. */
struct edits {
	struct work *work;
	struct dict by_id;	/* struct edit, by the earlier build's ID */
	struct vec all;
	struct arena arena;
};

#define __scoped_edits	__cleanup(edits_free)

const char *edit_of_all(struct edits *edits, const char *id);
const char *edited_function(struct edits *edits, const struct addition *counts);
void carry_over(struct edits *edits, struct captures *capture);
void edits_free(struct edits *edits);

#endif /* KERNCOV_ANALYSIS_EDITS_H */
