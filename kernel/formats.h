/* SPDX-License-Identifier: GPL-2.0 */
/* The formats that the runtime serves. The core, in kerncov/, does not include this. */
#ifndef _KERNCOV_FORMATS_H
#define _KERNCOV_FORMATS_H

#include "kerncov/core.h"

enum { KERNCOV_GCOV_SLOT, KERNCOV_PROFILE_SLOT, KERNCOV_NR_SLOTS };

static_assert(KERNCOV_NR_SLOTS <= KERNCOV_MAX_FORMATS);

extern const struct kerncov_format kerncov_gcov_format, kerncov_profile_format;

#endif /* _KERNCOV_FORMATS_H */
