// SPDX-License-Identifier: GPL-2.0
#include <nettle/sha2.h>

#include "lib/file.h"
#include "lib/hash.h"
#include "lib/text.h"

/* As sha256sum prints it, for the caller to free. */
char *data_sha256(const void *data, size_t size)
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct sha256_ctx state;

	sha256_init(&state);
	sha256_update(&state, size, data);
	sha256_digest(&state, sizeof(digest), digest);
	return hex(digest, sizeof(digest));
}

/* Likewise. NULL if @path is, or cannot be read. */
char *file_sha256(const char *path)
{
	struct blob blob;
	char *hash;

	if (!path || try_read_file(path, &blob))
		return NULL;
	hash = data_sha256(blob.data, blob.size);
	free(blob.data);
	return hash;
}
