/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_LIB_VERSION_H
#define KERNCOV_LIB_VERSION_H

#define KERNCOV_VERSION	"0.2"

#endif /* KERNCOV_LIB_VERSION_H */
