/* SPDX-License-Identifier: GPL-2.0 */
/* Work on all cores. */
#ifndef KERNCOV_LIB_PARALLEL_H
#define KERNCOV_LIB_PARALLEL_H

#include "lib/base.h"

int nr_cpus(void);
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

#endif /* KERNCOV_LIB_PARALLEL_H */
