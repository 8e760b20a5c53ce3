/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_LIB_DOMINATORS_H
#define KERNCOV_LIB_DOMINATORS_H

#include "lib/vec.h"

/* Of a directed graph. Zeroed, it has no edges. */
struct node {
	struct vec next, previous;	/* struct node */
	struct node *owner;		/* after find_owners() */

	/* private: for dominators.c */
	struct node *dominator;
	size_t number;			/* from 1, as the search leaves it */
};

void node_link(struct node *from, struct node *to);
void find_owners(const struct vec *nodes);
void node_free(struct node *node);

#endif /* KERNCOV_LIB_DOMINATORS_H */
