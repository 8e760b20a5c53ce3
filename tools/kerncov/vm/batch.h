/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_BATCH_H
#define KERNCOV_VM_BATCH_H

#include "vm/results.h"

int run_batch(const struct job *job, int initramfs, struct results *results);

#endif /* KERNCOV_VM_BATCH_H */
