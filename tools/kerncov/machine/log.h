/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_LOG_H
#define KERNCOV_MACHINE_LOG_H

#include "machine/complaints.h"
#include "machine/qemu.h"

/* How far the host has read a guest's kernel log. Zeroed, it is at the start. */
struct log_reader {
	unsigned long long next;	/* the number of the record that is due */
	off_t console_at;
	bool past_boot;
};

void log_take(struct log_reader *reader, const struct qemu_files *files, bool sent,
	      struct complaints *to);

#endif /* KERNCOV_MACHINE_LOG_H */
