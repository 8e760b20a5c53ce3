// SPDX-License-Identifier: GPL-2.0
/* Expand LLVM's specifiers in an output's name. */
#include <sys/utsname.h>

#include "capture/pattern.h"
#include "lib/error.h"
#include "lib/text.h"

#define MAX_POOL	1000000

/* Return NULL, or what is wrong with @text. */
const char *pattern_parse(struct pattern *pattern, const char *text)
{
	*pattern = (struct pattern){ .text = text };
	if (strlen(text) >= PATH_MAX)
		return "is too long";
	if (!*text || ends_with(text, "/"))
		return "names no file";

	for (const char *at = text; (at = strchr(at, '%')); at++) {
		size_t digits = strspn(++at, "0123456789");

		if (at[digits] == 'm') {
			if (pattern->pool)
				return "has %m twice";
			pattern->pool = digits ? strtoul(at, NULL, 10) ?: 1 : 1;
			if (pattern->pool > MAX_POOL)
				return problem_text("has a pool of over %d files", MAX_POOL);
		} else if (*at == 'c') {
			if (pattern->continuous)
				return "has %c twice";
			pattern->continuous = true;
		} else if (*at == 'b') {
			pattern->by_id = true;
		} else if (*at == 't' && !*(getenv("TMPDIR") ?: "")) {
			return "has %t, and TMPDIR is not set";
		} else if (!*at || !strchr("pht%", *at)) {
			return "has a '%' that is not one of %p, %h, %t, %m, %Nm, %b, %c and %%";
		}
	}
	return NULL;
}

/* The name for the binary @id, or with NULL, for all: a pool's signature is then 0. */
char *pattern_expand(const struct pattern *pattern, const char *id)
{
	char *signature __scoped = format("%.16s", id ?: "");
	struct utsname uts;
	struct blob name;
	FILE *out = blob_open(&name);

	uname(&uts);
	for (const char *at = pattern->text; *at; at++) {
		if (*at != '%') {
			fputc(*at, out);
			continue;
		}
		at += 1 + strspn(at + 1, "0123456789");
		if (*at == 'p')
			fprintf(out, "%d", getpid());
		else if (*at == 'h')
			for (const char *c = uts.nodename; *c; c++)
				fputc(*c == '/' ? '_' : *c, out);
		else if (*at == 't')
			fprintf(out, "%s/", getenv("TMPDIR"));
		else if (*at == 'b')
			fputs(id ?: "", out);
		else if (*at == 'm')
			fprintf(out, "%llu_%lu", strtoull(signature, NULL, 16),
				getpid() % pattern->pool);
		else if (*at == '%')
			fputc('%', out);
	}
	blob_close(out);
	return name.data;
}
