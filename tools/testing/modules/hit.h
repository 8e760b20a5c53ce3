/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HIT_H
#define HIT_H

void hit(void);

#endif /* HIT_H */
