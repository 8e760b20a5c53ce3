// SPDX-License-Identifier: GPL-2.0
/* Write a capture: the mark, each format's members, and the manifest. */
#include <linux/kerncov_capture.h>
#include <linux/utsname.h>
#include <linux/uuid.h>

#include "core.h"

struct kerncov_facts kerncov_facts;

void __init kerncov_facts_init(void)
{
	strscpy(kerncov_facts.release, init_utsname()->release, sizeof(kerncov_facts.release));
}

static void add_escaped(struct kerncov_buf *buf, const char *text)
{
	while (*text) {
		size_t plain = 0;
		char octal[5];

		while (!capture_escapes(text[plain]))
			plain++;
		kerncov_buf_add(buf, text, plain);
		text += plain;
		if (*text)
			kerncov_buf_add(buf, octal, sprintf(octal, "\\%03o", (u8)*text++));
	}
}

/**
 * kerncov_manifest_add() - append the line "@key [@id ]@prefix@text"
 * @ar: the capture
 * @key: the first word
 * @id: a build ID, which is written as "-" if it is empty; or NULL
 * @prefix: text that needs no escaping
 * @text: any text
 */
void kerncov_manifest_add(struct kerncov_archive *ar, const char *key, const char *id,
			  const char *prefix, const char *text)
{
	struct kerncov_buf *buf = &ar->manifest;

	kerncov_buf_add(buf, key, strlen(key));
	kerncov_buf_add(buf, " ", 1);
	if (id) {
		id = *id ? id : "-";
		kerncov_buf_add(buf, id, strlen(id));
		kerncov_buf_add(buf, " ", 1);
	}
	kerncov_buf_add(buf, prefix, strlen(prefix));
	add_escaped(buf, text);
	kerncov_buf_add(buf, "\n", 1);
}

/* Likewise for "@key [@id ]@number". */
void kerncov_manifest_number(struct kerncov_archive *ar, const char *key, const char *id,
			     u64 number)
{
	char text[21];

	snprintf(text, sizeof(text), "%llu", number);
	kerncov_manifest_add(ar, key, id, "", text);
}

/* Begin a capture of the boot that @facts describe. */
void kerncov_capture_start(struct kerncov_archive *ar, const struct kerncov_facts *facts, bool dry)
{
	const size_t mark_len = sizeof(CAPTURE_MARK_TEXT) - 1;
	char boot[UUID_STRING_LEN + 1];
	void *mark;

	kerncov_buf_init(&ar->tar, dry);
	kerncov_buf_init(&ar->manifest, dry);
	mark = kerncov_tar_file(&ar->tar, "", CAPTURE_MARK, mark_len);
	if (mark)
		memcpy(mark, CAPTURE_MARK_TEXT, mark_len);

	kerncov_manifest_add(ar, "format", NULL, "", CAPTURE_VERSION);
	kerncov_manifest_add(ar, "release", NULL, "", facts->release);
	snprintf(boot, sizeof(boot), "%pU", facts->boot);
	kerncov_manifest_add(ar, "boot", NULL, "", boot);
	if (ar->window)
		kerncov_manifest_number(ar, "window", NULL, ar->window);
	kerncov_manifest_number(ar, "generation", NULL, facts->generation);
	kerncov_manifest_add(ar, "runs", NULL, "", "1");
}

/* The caller frees @ar->tar, even on failure. */
int kerncov_capture_finish(struct kerncov_archive *ar, bool partial, bool recovered)
{
	void *data;

	kerncov_manifest_add(ar, "partial", NULL, "", partial ? "1" : "0");
	kerncov_manifest_add(ar, "recovered", NULL, "", recovered ? "1" : "0");
	data = kerncov_tar_file(&ar->tar, "", CAPTURE_MANIFEST, ar->manifest.size);
	if (data)
		kerncov_buf_copy(&ar->manifest, data);
	kerncov_buf_free(&ar->manifest);
	kerncov_tar_end(&ar->tar);
	return ar->tar.error ?: ar->manifest.error;
}

/* Write a capture of all data, or with @dry only measure it. */
int kerncov_capture(struct kerncov_archive *ar, bool dry)
{
	const struct kerncov_format *format;
	struct kerncov_binary *binary;
	bool partial = false;

	lockdep_assert_held(&kerncov_lock);

	kerncov_capture_start(ar, &kerncov_facts, dry);
	if (!ar->window)
		kerncov_manifest_history(ar);
	kerncov_manifest_add(ar, "compiler", NULL, "", __VERSION__);
	list_for_each_entry(binary, &kerncov_binaries, list) {
		/* A loaded binary goes on lacking its dropped units. */
		if (ar->claim)
			binary->lost_claimed = binary->loaded ? 0 : binary->lost;
		if (binary->lost || kerncov_binary_has_data(binary))
			kerncov_manifest_add(ar, "binary", binary->id, "", binary->name);
		if (binary->continuous && kerncov_binary_has_data(binary))
			kerncov_manifest_add(ar, "continuous", binary->id, "", "1");
		if (binary->lost)
			kerncov_manifest_number(ar, "lost", binary->id, binary->lost);
		partial |= binary->lost;
	}
	for_each_format(format)
		format->archive(ar);
	return kerncov_capture_finish(ar, partial, false);
}
