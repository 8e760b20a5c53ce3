// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/kerncov_capture.h>

#include "lib/text.h"

char *vformat(const char *fmt, va_list args)
{
	char *text;

	return must_have(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return text;
}

char *hex(const void *data, size_t size)
{
	char *text = xcalloc(2 * size + 1, 1);

	for (size_t i = 0; i < size; i++)
		sprintf(text + 2 * i, "%02x", ((const unsigned char *)data)[i]);
	return text;
}

static char *in_octal(const char *text, char except)
{
	char *safe = xcalloc(4 * strlen(text) + 1, 1), *out = safe;

	for (; *text; text++) {
		if (capture_escapes(*text) && *text != except)
			out += sprintf(out, "\\%03o", (unsigned char)*text);
		else
			*out++ = *text;
	}
	return safe;
}

/* A name on one line of a file or a terminal, in a form that a program can undo. */
char *escape(const char *text)
{
	return in_octal(text, 0);
}

/* Likewise, text that only people read. A backslash stays, as in the source's '\0'. */
char *printable(const char *text)
{
	return in_octal(text, '\\');
}

/* What follows @prefix in @text, or NULL if it does not start so. */
const char *after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? NULL : text + len;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && !strcmp(text + len - suffix_len, suffix);
}

/* The length of the byte order mark that some editors put first, or 0. */
size_t bom_length(const char *text)
{
	return (after(text, "\xef\xbb\xbf") ?: text) - text;
}

/* Cut a line off *@rest. It may end in LF, CRLF or CR. NULL after the last. */
char *cut_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	*rest = end + (after(end, "\r\n") ? 2 : !!*end);
	*end = '\0';
	return line;
}

/* The bytes of the character at @text, or 0 if they are not UTF-8, or are U+FFFE or U+FFFF. */
size_t utf8_length(const char *text)
{
	static const __u32 least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *byte = (const unsigned char *)text;
	const size_t len = *byte < 0xe0 ? 2 : *byte < 0xf0 ? 3 : 4;
	__u32 code = *byte & (0xff >> len);

	if (*byte < 0xc0)
		return *byte < 0x80;
	for (size_t i = 1; i < len; i++) {
		if ((byte[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (byte[i] & 0x3f);
	}
	return code < least[len] || code > 0x10ffff || code >> 11 == 0x1b || code >> 1 == 0x7fff ?
	       0 : len;
}

/* A stream into memory. After blob_close(), @blob has what was written. */
FILE *blob_open(struct blob *blob)
{
	return must_have(open_memstream(&blob->data, &blob->size));
}

void blob_close(FILE *file)
{
	if (ferror(file) || fclose(file))
		must_have(NULL);
}

/* @text with @to in place of each @from. */
char *replace_all(const char *text, const char *from, const char *to)
{
	struct blob result;
	FILE *out = blob_open(&result);

	for (const char *found; (found = strstr(text, from)); text = found + strlen(from))
		fprintf(out, "%.*s%s", (int)(found - text), text, to);
	fputs(text, out);
	blob_close(out);
	return result.data;
}

/* @text as one word of a shell's command. */
char *shell_word(const char *text)
{
	char *inside __scoped = replace_all(text, "'", "'\\''");
	const char *end = text;

	while (isalnum((unsigned char)*end) || (*end && strchr("%+,-./:=@_", *end)))
		end++;
	return *text && !*end ? xstrdup(text) : format("'%s'", inside);
}

/* As in C. */
bool is_identifier(const char *text)
{
	const char *end = text;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	return end > text && !*end && !isdigit((unsigned char)*text);
}
