/* SPDX-License-Identifier: GPL-2.0 */
/* Files that get their names only once they are whole and on disk. */
#ifndef KERNCOV_LIB_OUTPUT_H
#define KERNCOV_LIB_OUTPUT_H

#include "lib/temp.h"

/* Zeroed, it is closed. It must not move while it is open. */
struct output {
	FILE *file;
	char *name;		/* for messages */
	char *final;		/* NULL if written in place, as a pipe is */
	struct temp temp;
	bool renewable;		/* it can be made again, so nothing waits for the disk */
	bool linked;		/* @temp has the final name as well */
};

/* Unless output_close() came first, the old file stays as it was. */
#define __scoped_output	__cleanup(output_drop)

bool is_stdout(const char *name);
__must_check int output_open(struct output *out, const char *name);
__must_check int output_sync(struct output *out);
__must_check int output_close(struct output *out);
bool output_claim_name(struct output *out);
__must_check int output_copy(struct output *out, const char *from);
void output_drop(struct output *out);
__must_check int update_file(const char *path, const void *data, size_t size);

#endif /* KERNCOV_LIB_OUTPUT_H */
