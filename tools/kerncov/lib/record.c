// SPDX-License-Identifier: GPL-2.0
#include "lib/record.h"
#include "lib/text.h"

static void unescape(char *text)
{
	char *out = text;

	while (*text) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*out++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 |
					(text[3] - '0'));
			text += 4;
		} else {
			*out++ = *text++;
		}
	}
	*out = '\0';
}

/* Write a line, unless @value is NULL. */
void put_record(FILE *out, const char *key, const char *value)
{
	char *safe __scoped = value ? escape(value) : NULL;

	if (value)
		fprintf(out, "%s %s\n", key, safe);
}

/* Cut the next line off *@text. Return false at the end. */
bool next_record(char **text, char **key, char **value)
{
	char *line = strsep(text, "\n");

	if (!line)
		return false;
	line[strcspn(line, "\r")] = '\0';
	*key = strsep(&line, " ");
	*value = line ?: *key + strlen(*key);
	unescape(*value);
	return true;
}
