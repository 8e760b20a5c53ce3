/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_COMPLAINTS_H
#define KERNCOV_MACHINE_COMPLAINTS_H

#include "lib/dict.h"
#include "lib/vec.h"

/* Which part of a kernel's life some of its log is from. The boot ends before any user's module. */
enum log_part { LOG_OF_BOOT, LOG_WITH_BOOT, LOG_AFTER_BOOT };

/* A report of a WARN(), a BUG or one of the kernel's checkers. */
struct complaint {
	const char *text;	/* its first line, and a WARN()'s message */
	const char *suite;	/* the KUnit suite that was running, or NULL */
	bool in_boot;		/* it came before the user's modules were loaded */
	size_t times;
};

/* Zeroed, it is empty. */
struct complaints {
	struct vec all;		/* struct complaint, in the order of their first times */
	struct dict by_key;
	struct arena arena;
};

#define __scoped_complaints	__cleanup(complaints_free)

void complaints_add(struct complaints *to, const struct complaint *complaint);
void complaints_find(struct complaints *to, const char *log, enum log_part part);
void complaints_free(struct complaints *complaints);

bool complaint_is_warn(const struct complaint *complaint);
bool complaint_matches(const struct complaint *complaint, const char *pattern);
bool complaint_is_expected(const struct complaint *complaint, const struct vec *patterns);
char *complaint_line(const struct complaint *complaint);

#endif /* KERNCOV_MACHINE_COMPLAINTS_H */
