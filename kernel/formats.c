// SPDX-License-Identifier: GPL-2.0
/* What joins the core to the formats. */
#include "formats.h"

const struct kerncov_format *const kerncov_formats[] = {
#ifndef KERNCOV_WITHOUT_GCOV
	&kerncov_gcov_format,
#endif
	&kerncov_profile_format,
	NULL
};
