// SPDX-License-Identifier: GPL-2.0
/* Which nodes of a graph can be reached only through which others. */
#include <stdint.h>

#include "lib/dominators.h"

void node_link(struct node *from, struct node *to)
{
	if (from == to)
		return;
	vec_add(&from->next, to);
	vec_add(&to->previous, from);
}

static void search(struct node *node, struct vec *order)
{
	struct node *next;

	node->number = SIZE_MAX;
	vec_for_each(next, &node->next) {
		if (!next->number)
			search(next, order);
	}
	vec_add(order, node);
	node->number = order->len;
}

static struct node *common_dominator(struct node *a, struct node *b)
{
	while (a != b) {
		if (a->number < b->number)
			a = a->dominator;
		else
			b = b->dominator;
	}
	return a;
}

/* Return whether it has changed. */
static bool find_dominator(struct node *node, struct node *root)
{
	struct node *found = NULL, *previous;

	if (node->dominator == root)
		return false;
	vec_for_each(previous, &node->previous) {
		if (previous->dominator)
			found = found ? common_dominator(found, previous) : previous;
	}
	previous = node->dominator;
	node->dominator = found;
	return previous != found;
}

/*
 * The graph starts at each node that no edge leads to, and at the first of each circle that
 * is left. Give each node the outermost that all ways to it pass through, which may be itself.
 */
void find_owners(const struct vec *nodes)
{
	struct node root = { .dominator = &root, .number = SIZE_MAX }, *node;
	struct vec order __scoped_vec = {};

	for (int circles = 0; circles < 2; circles++) {
		vec_for_each(node, nodes) {
			if (node->number || (node->previous.len && !circles))
				continue;
			node->dominator = &root;
			search(node, &order);
		}
	}
	for (bool again = true; again;) {
		again = false;
		for (size_t i = order.len; i--;)
			again |= find_dominator(order.at[i], &root);
	}
	for (size_t i = order.len; i--;) {
		node = order.at[i];
		node->owner = node->dominator == &root ? node : node->dominator->owner;
	}
	vec_for_each(node, nodes)
		node->dominator = NULL;
}

void node_free(struct node *node)
{
	vec_release(&node->next);
	vec_release(&node->previous);
}
