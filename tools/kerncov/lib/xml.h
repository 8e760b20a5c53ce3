/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_LIB_XML_H
#define KERNCOV_LIB_XML_H

#include "lib/base.h"

enum xml_place {
	XML_LINE,		/* text of one line, in an element or an attribute */
	XML_LINES,		/* in an element, with its tabs and line breaks */
	XML_COMMENT,
};

void xml_text(FILE *out, const char *text, enum xml_place place);
void xml_attribute(FILE *out, const char *name, const char *value);

#endif /* KERNCOV_LIB_XML_H */
