/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_REQUEST_H
#define KERNCOV_BUILD_REQUEST_H

#include "lib/vec.h"
#include "work/mode.h"

/* What "kerncov build" was asked for. */
struct build_request {
	const char *work;
	const char *kdir;	/* for a module; NULL for the running kernel */
	const char *source;	/* absolute */
	const char *command;	/* the module's own build, or NULL */
	bool no_dkms;
	bool clean;		/* reuse nothing of the last build */
	const struct mode *mode;
	const char *profile;	/* to optimise with, in place of measuring */
	const char *sign_key;	/* NULL, or a file or a PKCS#11 URI */
	const char *sign_cert;	/* its certificate */
	bool atomic;
	bool continuous;
	bool inexact;
	bool faults;		/* give each call that can fail a switch */
	struct vec catalogues;	/* the user's files */
	struct vec only;	/* globs */
	struct vec skip;
	struct vec make_args;
};

__must_check int build_module(const struct build_request *req);
__must_check int build_tree(struct build_request *req);
const struct mode *tree_mode(const struct build_request *req);

#endif /* KERNCOV_BUILD_REQUEST_H */
