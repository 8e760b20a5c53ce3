// SPDX-License-Identifier: GPL-2.0
/* A unit with a single counter, which tests can read at a fixed offset. */
#include "hit.h"

void hit(void)
{
}
