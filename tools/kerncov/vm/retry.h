/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_RETRY_H
#define KERNCOV_VM_RETRY_H

#include "vm/boot.h"

bool retry_is_due(struct boot *boot);

#endif /* KERNCOV_VM_RETRY_H */
