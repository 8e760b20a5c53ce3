/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_LOG_H
#define KERNCOV_MACHINE_LOG_H

#include "machine/complaints.h"

/* In a boot's temporary folder. */
struct boot_files {
	const char *exchange;	/* the folder of guest.h */
	const char *console;	/* its output */
	const char *bell;	/* a pipe to its input */
};

/* How far the host has read a guest's kernel log. Zeroed, it is at the start. */
struct log_reader {
	unsigned long long next;	/* the number of the record that is due */
	off_t console_at;
	bool past_boot;
	bool starts_anywhere;		/* the first record may have any number */
};

char *log_console_line(char *record);
void log_take(struct log_reader *reader, const struct boot_files *files, bool sent,
	      struct complaints *to);

#endif /* KERNCOV_MACHINE_LOG_H */
