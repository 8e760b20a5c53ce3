/* SPDX-License-Identifier: GPL-2.0 */
/* What "report" and "which" both do first: from their options and operands to the model. */
#ifndef KERNCOV_BUILTIN_INPUTS_H
#define KERNCOV_BUILTIN_INPUTS_H

#include "analysis/report.h"
#include "builtin/builtin.h"

/* Zeroed, it is empty. */
struct inputs {
	struct vec work_dirs;
	const char *diff;
	bool no_faults;		/* leave out the runs with injected faults */
	struct vec paths;	/* of the captures */
	struct selection selection;
	struct captures captures;
	struct patch patch;
	struct coverage cov;
	struct arena arena;
};

#define __scoped_inputs	__cleanup(inputs_free)

#define OPT_WORKS(in) \
	OPT_LIST('w', "work", "DIR", &(in)->work_dirs, \
		 "the work folder (default: " DEFAULT_WORK "); may be repeated")
#define OPT_MAP(in) \
	OPT_LIST(0, "map", "OLD=NEW", &(in)->selection.moves, \
		 "files that were built in OLD are now in NEW; may be repeated")
#define OPT_BUILD(in) \
	OPT_LIST(0, "build", "ID", &(in)->selection.builds, \
		 "among builds of one name, use the one whose ID starts so")

__must_check int inputs_open(struct inputs *in, char **operands, bool by_test);
__must_check int inputs_read(struct inputs *in);
void inputs_free(struct inputs *in);

#endif /* KERNCOV_BUILTIN_INPUTS_H */
