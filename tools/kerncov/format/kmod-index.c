// SPDX-License-Identifier: GPL-2.0
/*
 * Write an index as kmod reads it, such as modules.dep.bin. It is a tree of the
 * keys' bytes, with numbers of 32 bits in network order. A node has these parts,
 * each only if a flag in the pointer to the node says so:
 *
 *	the bytes that all keys below it have next, and a NUL
 *	the first and the last byte that can follow, and a pointer for each in that range
 *	how many values the key that ends here has, and for each a priority, its text and a NUL
 */
#include <endian.h>

#include "format/kmod-index.h"
#include "lib/text.h"

#define MAGIC		0xb007f457
#define VERSION		0x00020001
#define HAS_PREFIX	0x80000000
#define HAS_VALUES	0x40000000
#define HAS_CHILDREN	0x20000000

static void put_number(FILE *out, __u32 number)
{
	number = htobe32(number);
	fwrite(&number, sizeof(number), 1, out);
}

/* Write the node of the sorted items up to @end, which agree up to @from. Return its pointer. */
static __u32 put_node(FILE *out, struct kmod_item **items, struct kmod_item **end, size_t from)
{
	const char *key = items[0]->key, *last_key = end[-1]->key, *value = NULL;
	__u32 children[UCHAR_MAX + 1] = {}, pointer;
	unsigned char first, last;
	size_t at = from;

	while (key[at] && key[at] == last_key[at])
		at++;
	if (!key[at])
		value = (*items++)->value;
	first = items < end ? items[0]->key[at] : 0;
	last = last_key[at];
	for (struct kmod_item **next = items; items < end; items = next) {
		while (next < end && next[0]->key[at] == items[0]->key[at])
			next++;
		children[(unsigned char)items[0]->key[at]] = put_node(out, items, next, at + 1);
	}

	pointer = (__u32)ftell(out) | (at > from ? HAS_PREFIX : 0) | (first ? HAS_CHILDREN : 0) |
		  (value ? HAS_VALUES : 0);
	if (at > from)
		fprintf(out, "%.*s%c", (int)(at - from), key + from, '\0');
	if (first)
		fprintf(out, "%c%c", first, last);
	for (unsigned int byte = first; first && byte <= last; byte++)
		put_number(out, children[byte]);
	if (value) {
		put_number(out, 1);
		put_number(out, 0);
		fwrite(value, 1, strlen(value) + 1, out);
	}
	return pointer;
}

static int compare_items(const void *a, const void *b)
{
	return strcmp((*(struct kmod_item **)a)->key, (*(struct kmod_item **)b)->key);
}

/* This sorts @items, of which there is one at least. The caller frees the result's data. */
struct blob kmod_index_encode(struct vec *items)
{
	struct kmod_item **all = (struct kmod_item **)items->at;
	struct blob blob;
	FILE *out = blob_open(&blob);
	__u32 root;

	vec_sort(items, compare_items);
	put_number(out, MAGIC);
	put_number(out, VERSION);
	put_number(out, 0);
	root = htobe32(put_node(out, all, all + items->len, 0));
	blob_close(out);
	memcpy(blob.data + 2 * sizeof(root), &root, sizeof(root));
	return blob;
}
