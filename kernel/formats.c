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

#ifdef CONFIG_LLVM_COV_KERNEL
const struct kerncov_desc *const kerncov_vmlinux_desc = &__kerncov_desc;
#else
const struct kerncov_desc *const kerncov_vmlinux_desc;
#endif
