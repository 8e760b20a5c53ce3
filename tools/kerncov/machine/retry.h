/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_RETRY_H
#define KERNCOV_MACHINE_RETRY_H

#include "machine/boot.h"

bool retry_is_due(struct boot *boot);

#endif /* KERNCOV_MACHINE_RETRY_H */
