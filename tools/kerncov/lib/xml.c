// SPDX-License-Identifier: GPL-2.0
/* Writing any bytes as text in XML. */
#include "lib/text.h"
#include "lib/xml.h"

/* XML has no way to write most control characters, and a comment cannot hold "--". */
void xml_text(FILE *out, const char *text, enum xml_place place)
{
	for (size_t len; *text; text += len ?: 1) {
		len = utf8_length(text);
		if (place == XML_LINES && strchr("\t\n\r", *text))
			fputc(*text, out);
		else if (!len || (unsigned char)*text < ' ')
			fprintf(out, "\\%03o", (unsigned char)*text);
		else if (place == XML_COMMENT && after(text, "--"))
			fputs("- ", out);
		else if (place != XML_COMMENT && strchr("&<>\"", *text))
			fprintf(out, "&#%d;", *text);
		else
			fwrite(text, 1, len, out);
	}
}

void xml_attribute(FILE *out, const char *name, const char *value)
{
	fprintf(out, " %s=\"", name);
	xml_text(out, value, XML_LINE);
	fputc('"', out);
}
