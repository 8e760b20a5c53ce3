// SPDX-License-Identifier: GPL-2.0
/* vmlinux's descriptor. */
#define KERNCOV_DEFINE_DESC
#include "../scripts/descriptor.h"
