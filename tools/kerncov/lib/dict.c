// SPDX-License-Identifier: GPL-2.0
#include "lib/dict.h"

struct dict_slot {
	const char *key;	/* NULL if the slot is free */
	void *value;
	__u64 hash;
};

/* A word at a time, since most keys are long paths. */
__u64 hash_text(const char *text)
{
	size_t len = strlen(text);
	__u64 hash = len, word;

	for (size_t at = 0; at < len; at += sizeof(word)) {
		word = 0;
		if (len - at >= sizeof(word))
			memcpy(&word, text + at, sizeof(word));
		else
			memcpy(&word, text + at, len - at);
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return hash;
}

/* The slot of @key, or the free one that it would take. */
static struct dict_slot *find(const struct dict *dict, const char *key, __u64 hash)
{
	for (size_t i = hash;; i++) {
		struct dict_slot *slot = &dict->slots[i & (dict->nr_slots - 1)];

		if (!slot->key || (slot->hash == hash && !strcmp(slot->key, key)))
			return slot;
	}
}

static void grow(struct dict *dict)
{
	struct dict_slot *old __scoped = dict->slots;
	size_t nr_old = dict->nr_slots;

	dict->nr_slots = 2 * nr_old ?: 16;
	dict->slots = xcalloc(dict->nr_slots, sizeof(*dict->slots));
	for (size_t i = 0; i < nr_old; i++) {
		if (old[i].key)
			*find(dict, old[i].key, old[i].hash) = old[i];
	}
}

void *dict_get(const struct dict *dict, const char *key)
{
	return dict->len ? find(dict, key, hash_text(key))->value : NULL;
}

/* Add or replace a value. Return the dict's own copy of @key, which lasts as long as the dict. */
const char *dict_put(struct dict *dict, const char *key, const void *value)
{
	__u64 hash = hash_text(key);
	struct dict_slot *slot;

	if (2 * dict->len >= dict->nr_slots)
		grow(dict);
	slot = find(dict, key, hash);
	if (!slot->key) {
		slot->key = arena_text(&dict->keys, key);
		slot->hash = hash;
		dict->len++;
	}
	slot->value = (void *)value;
	return slot->key;
}

/* Empty it. The values stay. */
void dict_free(struct dict *dict)
{
	free(dict->slots);
	arena_free(&dict->keys);
	*dict = (struct dict){};
}
