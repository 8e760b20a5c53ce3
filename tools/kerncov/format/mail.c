// SPDX-License-Identifier: GPL-2.0
/*
 * git puts a commit's message into a mail as it is, so a diff that the message
 * quotes looks like the patch. The patch is what follows "---" and the diffstat.
 * Without a diffstat, git's is the last run of diffs, as git has no empty line
 * between its own. Another's follows the first "---" that has a diff after it.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "format/hunk.h"
#include "format/mail.h"
#include "lib/text.h"

#define GITS_DATE	" Mon Sep 17 00:00:00 2001"

static const char *text_at(const struct vec *lines, size_t index)
{
	return index < lines->len ? lines->at[index] : "";
}

static bool is_only(const char *line, const char *text)
{
	line = after(line, text);
	return line && !line[strspn(line, " \t")];
}

/* A mailbox's own line, or else the one header that each mail with a patch has. */
bool starts_mail(const char *line)
{
	return after(line, "Subject: ") ||
	       (after(line, "From ") &&
		!fnmatch("From * ??? ??? ?? ??:??:?? *[0-9][0-9][0-9][0-9]*", line, 0));
}

bool is_mail_encoding(const char *line)
{
	static const char header[] = "Content-Transfer-Encoding:";

	return !strncasecmp(line, header, strlen(header)) &&
	       (strcasestr(line, "quoted-printable") || strcasestr(line, "base64"));
}

/* As in "[PATCH v2 00/12]". */
static bool is_cover_subject(const char *line)
{
	for (const char *at = after(line, "Subject: ["); at && *at && *at != ']'; at++) {
		if (strchr("[ ", at[-1]) && *at == '0' && at[strspn(at, "0")] == '/')
			return true;
	}
	return false;
}

/* " 2 files changed, 3 insertions(+), 1 deletion(-)" */
static bool is_summary(const char *line)
{
	const size_t digits = *line == ' ' ? strspn(line + 1, "0123456789") : 0;

	return digits && (after(line + 1 + digits, " file changed") ||
			  after(line + 1 + digits, " files changed"));
}

static bool starts_diffstat(const struct vec *lines, size_t index)
{
	const size_t first = index;

	while (*text_at(lines, index) == ' ' && strstr(text_at(lines, index), " | "))
		index++;
	return index > first && is_summary(text_at(lines, index));
}

static void take_summary(struct mail *mail, const char *line)
{
	mail->nr_files = strtoul(line, NULL, 10);
	mail->nr_lines = 0;
	while ((line = strchr(line, ',')))
		mail->nr_lines += strtoul(++line, NULL, 10);
}

/* Return the line after them. */
static size_t read_headers(struct mail *mail, const struct vec *lines, size_t at)
{
	mail->from_git = strstr(text_at(lines, at), GITS_DATE);
	do {
		mail->is_cover |= is_cover_subject(text_at(lines, at));
		mail->is_encoded |= is_mail_encoding(text_at(lines, at));
		at++;
	} while (!is_only(text_at(lines, at), "") && !after(text_at(lines, at), "---") &&
		 !after(text_at(lines, at), "diff "));
	return at;
}

/* What has been seen of a mail's body. */
struct scan {
	size_t dashes;		/* the last "---", until a diff follows it; or 0 */
	bool after_dashes;	/* the patch starts after such a line */
	bool after_gap;		/* the last line was empty, and in no whole hunk */
	bool has_diff;
};

static void take_diff(struct mail *mail, struct scan *scan, const char *line)
{
	if (mail->from_git && !mail->nr_files && scan->after_gap && *line == 'd')
		mail->patch = mail->end;
	else if (scan->dashes && !scan->after_dashes)
		mail->patch = scan->dashes;
	scan->after_dashes |= scan->dashes;
	scan->has_diff = true;
	scan->dashes = 0;
}

/* @line is at the mail's end so far, and in no hunk. */
static void take_line(struct mail *mail, struct scan *scan, const char *line, const char *next)
{
	if (is_only(line, "---")) {
		scan->dashes = mail->end;
	} else if (is_only(line, "--")) {
		/* A message may have such a line too. git's is followed by its version. */
		mail->has_signature =
			(scan->has_diff && scan->after_dashes) || isdigit((unsigned char)*next);
	} else if (after(line, "Interdiff") && after(next, "diff --git ")) {
		mail->is_cover |= !scan->after_dashes;
	} else if (is_summary(line) && scan->dashes) {
		take_summary(mail, line);
		mail->patch = mail->end;
		scan->after_dashes = true;
	} else if (after(line, "diff --git ") || (after(line, "--- ") && after(next, "+++ "))) {
		take_diff(mail, scan, line);
	}
}

/* The mail whose first line is @first. */
struct mail mail_read(const struct vec *lines, size_t first)
{
	struct mail mail = {};
	struct scan scan = {};
	struct hunk hunk = {};

	mail.patch = read_headers(&mail, lines, first);
	for (mail.end = mail.patch; mail.end < lines->len && !mail.has_signature; mail.end++) {
		const char *line = text_at(lines, mail.end);

		/* A hunk that is quoted may lack its end. */
		if (is_only(line, "---") && starts_diffstat(lines, mail.end + 1))
			hunk = (struct hunk){};
		if ((hunk_has_more(&hunk) && hunk_take(&hunk, line)) || hunk_open(&hunk, line)) {
			scan.after_gap = !*line && hunk_has_more(&hunk);
			continue;
		}
		if (starts_mail(line))
			break;
		take_line(&mail, &scan, line, text_at(lines, mail.end + 1));
		scan.after_gap = is_only(line, "");
	}
	if (mail.is_cover)
		mail.patch = mail.end;
	return mail;
}
