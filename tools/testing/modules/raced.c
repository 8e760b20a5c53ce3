// SPDX-License-Identifier: GPL-2.0
/* The measured part of the module "race". Its first counter is that of the calls. */
#include "raced.h"

int raced(unsigned int n)
{
	if (n & 1 && n & 2)
		return 1;
	return 0;
}
