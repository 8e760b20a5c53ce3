/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_PROFILE_H
#define KERNCOV_RECOVER_PROFILE_H

#include "capture/capture.h"
#include "recover/map.h"

const char *recover_profile(struct captures *all, const struct map_item *item, const char *id);

#endif /* KERNCOV_RECOVER_PROFILE_H */
