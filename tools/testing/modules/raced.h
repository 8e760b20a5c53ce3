/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RACED_H
#define RACED_H

int raced(unsigned int n);

#endif
