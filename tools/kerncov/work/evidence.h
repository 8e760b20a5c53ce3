/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_EVIDENCE_H
#define KERNCOV_WORK_EVIDENCE_H

struct kernel;

/* What a build rests on. Whatever is not known is NULL. */
struct evidence {
	char *compiler;		/* its whole version */
	char *config;		/* the SHA-256 of the kernel's .config */
	char *revision;		/* the source's git commit, with "-dirty" if it has changed */
};

#define __scoped_evidence	__cleanup(evidence_free)

void evidence_gather(struct evidence *evidence, const struct kernel *kernel, const char *compiler,
		     const char *source);
void evidence_free(struct evidence *evidence);

#endif /* KERNCOV_WORK_EVIDENCE_H */
