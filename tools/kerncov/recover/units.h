/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_UNITS_H
#define KERNCOV_RECOVER_UNITS_H

#include "capture/capture.h"
#include "recover/map.h"

/* Units that wait until all of their path are known. Zeroed, it is empty. */
struct found_units {
	struct vec firsts;	/* the first of each path */
	struct dict lasts;	/* and the last, by path */
	struct arena arena;
};

const char *recover_unit(struct found_units *units, const struct map_item *item, const char *id);
void hand_over_units(struct found_units *units, struct captures *all);

#endif /* KERNCOV_RECOVER_UNITS_H */
