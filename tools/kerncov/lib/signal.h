/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SIGHUP, SIGINT, SIGPIPE and SIGTERM. As a rule they end the tool at once,
 * whatever it is waiting for, and its temporary files go with it. Code that has
 * something to save first defers them.
 */
#ifndef KERNCOV_LIB_SIGNAL_H
#define KERNCOV_LIB_SIGNAL_H

#include "lib/base.h"

/* A deferred signal that has come, or 0. The tool's exit status is then 128 more than it. */
extern _Atomic int interrupted;

void signals_end_tool(void);
void signals_defer(void);
void signals_reset(void);

#endif /* KERNCOV_LIB_SIGNAL_H */
