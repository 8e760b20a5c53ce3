// SPDX-License-Identifier: GPL-2.0
#include <nettle/sha2.h>

#include "lib/file.h"
#include "lib/hash.h"
#include "lib/text.h"

/* As sha256sum prints it, for the caller to free. NULL if @path is, or cannot be read. */
char *file_sha256(const char *path)
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct sha256_ctx state;
	struct blob blob;

	if (!path || try_read_file(path, &blob))
		return NULL;
	sha256_init(&state);
	sha256_update(&state, blob.size, (const uint8_t *)blob.data);
	sha256_digest(&state, sizeof(digest), digest);
	free(blob.data);
	return hex(digest, sizeof(digest));
}
