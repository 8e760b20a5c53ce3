// SPDX-License-Identifier: GPL-2.0
/*
 * Justifications, from comments and from the file beside a source. Each names its
 * code, so that it cannot outlive it unnoticed. They change no ratio: what they
 * justify is counted apart.
 */
#include <ctype.h>
#include <sys/param.h>

#include "analysis/justify.h"
#include "analysis/tokens.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

struct justifier {
	struct report *report;
	struct file *file;
	struct listing listing;
	struct dict counted;	/* the lines and branches that are justified already, by item */
};

/* "WHAT [in `CODE`]: REASON". The texts are parts of a copy of that. */
struct claim {
	enum measure measure;
	const char *name;	/* a branch's, as reports give it, or a condition's text */
	const char *code;	/* the line's, or NULL */
	const char *reason;
};

static char *trim(char *text)
{
	size_t len = strlen(text);

	while (len && isspace((unsigned char)text[len - 1]))
		text[--len] = '\0';
	return text + strspn(text, " \t");
}

/* If *@at has @lead and a text in backquotes, return that text and move past it. */
static const char *take_quoted(char **at, const char *lead)
{
	char *text = (char *)after(*at, lead), *end = text ? strchr(text, '`') : NULL;

	if (!end)
		return NULL;
	*end = '\0';
	*at = end + 1;
	return text;
}

/* A name reaches to the code or the reason, and may have a text in backquotes. */
static char *end_of_name(char *at)
{
	for (; *at && *at != ':' && !after(at, " in `"); at++) {
		if (*at == '`')
			at = strchr(at + 1, '`') ?: at;
	}
	return at;
}

static bool parse_claim(struct claim *claim, char *at)
{
	char *end = NULL;

	*claim = (struct claim){ CONDITIONS, take_quoted(&at, "condition `") };
	if (!claim->name) {
		claim->measure = after(at, "branch ") ? BRANCHES : LINES;
		claim->name = at;
		at = end_of_name(at);
		end = at;
	}
	claim->code = take_quoted(&at, " in `");
	if (*at != ':')
		return false;
	claim->reason = trim(at + 1);
	if (end)
		*end = '\0';
	return *claim->reason && (claim->measure != LINES || !strcmp(claim->name, "line"));
}

/* Whether two texts are the same but for blanks, and for a comment at their ends. */
static bool same_code(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " \t");
		b += strspn(b, " \t");
		a = after(a, "/*") || after(a, "//") ? "" : a;
		b = after(b, "/*") || after(b, "//") ? "" : b;
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static void count_item(struct justifier *jf, enum measure kind, __u32 item)
{
	const char *key = path_of("%u", item);

	jf->report->justified.of[kind].hit += !dict_get(&jf->counted, key);
	dict_put(&jf->counted, key, jf);
}

enum match { ABSENT, COVERED, JUSTIFIABLE };

/* With no @name, all of the line's. */
static enum match justify_branches(struct justifier *jf, const struct line *line,
				   const char *name)
{
	enum match found = ABSENT;

	for (__u32 i = 0; line && !line->branches_excluded && i < line->nr_branches; i++) {
		char *own __scoped = branch_name(line, i);

		/* The name may end with the line that it leads to, which any edit changes. */
		if (name && !line->branches[i].words && !after(name, own) && strstr(own, " ("))
			*strstr(own, " (") = '\0';
		if (name && !same_code(name, own))
			continue;
		found = MAX(found, line->branches[i].count ? COVERED : JUSTIFIABLE);
		if (!line->branches[i].count)
			count_item(jf, BRANCHES, line->branches[i].item);
	}
	return found;
}

/* Likewise. */
static enum match justify_conditions(struct justifier *jf, __u32 number, const char *name,
				     const char *reason)
{
	const struct decision *decision;
	enum match found = ABSENT;

	vec_for_each(decision, &jf->file->source->decisions) {
		for (size_t i = 0; !decision->excluded && i < decision->nr_conditions; i++) {
			struct condition *condition = &decision->conditions[i];

			if (condition->line != number || condition->constant ||
			    (name && !same_code(name, condition->text)))
				continue;
			if (condition->shown) {
				found = found ?: COVERED;
				continue;
			}
			found = JUSTIFIABLE;
			jf->report->justified.of[CONDITIONS].hit += !condition->justified;
			condition->justified = arena_text(&jf->report->arena, reason);
		}
	}
	return found;
}

static bool is_excused(const struct justifier *jf, const struct branch *branch)
{
	return branch->count || dict_get(&jf->counted, path_of("%u", branch->item));
}

/* A lone condition needs no more than its branches. */
static void justify_lone_conditions(struct justifier *jf, __u32 number, const char *reason)
{
	const struct decision *decision;

	vec_for_each(decision, &jf->file->source->decisions) {
		struct condition *condition = decision->conditions;

		if (decision->line != number || !decision->branches || decision->excluded ||
		    condition->shown || condition->justified ||
		    !is_excused(jf, &decision->branches[0]) ||
		    !is_excused(jf, &decision->branches[1]))
			continue;
		jf->report->justified.of[CONDITIONS].hit++;
		condition->justified = arena_text(&jf->report->arena, reason);
	}
}

/* A number says nothing of which branch it was. Return NULL unless @claim has only that. */
static const char *ask_for_words(const struct claim *claim, const struct line *line)
{
	struct vec names __scoped_items = {};
	char *list __scoped = NULL;

	if (claim->measure != BRANCHES || strchr(claim->name, '`') || !line || !line->nr_branches ||
	    !line->branches->words)
		return NULL;
	for (__u32 i = 0; i < line->nr_branches; i++) {
		if (!line->branches[i].count)
			vec_add(&names, branch_name(line, i));
	}
	list = vec_join(&names, ", or ");
	return names.len ? problem_text("a branch has no number; write %s", list) :
			   "it is covered now";
}

/* A line that never ran takes its branches and conditions with it. */
static enum match justify(struct justifier *jf, const struct claim *claim, __u32 number)
{
	const struct line *line = line_at(jf->file->source, number);

	if (claim->measure == CONDITIONS)
		return justify_conditions(jf, number, claim->name, claim->reason);
	if (claim->measure == BRANCHES)
		return justify_branches(jf, line, claim->name);
	if (!line || line->excluded)
		return ABSENT;
	if (line->count)
		return COVERED;
	count_item(jf, LINES, line->item);
	justify_branches(jf, line, NULL);
	justify_conditions(jf, number, NULL, claim->reason);
	return JUSTIFIABLE;
}

/* Return NULL, or why @claim does not hold for the line @number. */
static const char *apply_claim(struct justifier *jf, const struct claim *claim, __u32 number)
{
	struct report *report = jf->report;
	const char *what = claim->measure == CONDITIONS ? path_of("condition `%s`", claim->name) :
							  claim->name;
	const char *problem = ask_for_words(claim, line_at(jf->file->source, number));
	struct justification held = { number };

	if (claim->code && !same_code(claim->code, listing_line(&jf->listing, number) ?: ""))
		return "its code has changed";
	if (problem)
		return problem;
	switch (justify(jf, claim, number)) {
	case ABSENT:
		return problem_text("line %u has no measured %s", number,
				    claim->measure == LINES ? "code" : what);
	case COVERED:
		return "it is covered now";
	default:
		justify_lone_conditions(jf, number, claim->reason);
		held.text = arena_format(&report->arena, "%s: %s", what, claim->reason);
		vec_add(&jf->file->justifications, arena_copy(&report->arena, &held, sizeof(held)));
		add_caveat(report, JUSTIFIED, "%s:%u: %s", short_name(report, jf->file), number,
			   held.text);
		return NULL;
	}
}

static void reject(struct justifier *jf, const char *suffix, size_t number, const char *why)
{
	if (why)
		add_caveat(jf->report, UNJUSTIFIED, "%s%s:%zu: %s",
			   short_name(jf->report, jf->file), suffix, number, why);
}

/* A comment that has a line to itself is about the next that starts with no comment. */
static __u32 line_meant(const struct listing *listing, __u32 number)
{
	const char *text;

	while ((text = listing_line(listing, number))) {
		text += strspn(text, " \t");
		if (*text && !after(text, "/*") && !after(text, "//") && !after(text, "* ") &&
		    !after(text, "*/"))
			break;
		number++;
	}
	return number;
}

static void read_comments(struct justifier *jf)
{
	struct listing listing __scoped_listing;

	listing_hide(&listing, &jf->listing, HIDE_LITERALS);
	for (__u32 number = 1; number <= listing.lines.len; number++) {
		const char *start = strstr(listing_line(&listing, number), JUSTIFY_MARKER " ");
		char *text __scoped = NULL;
		struct claim claim;

		if (!start)
			continue;
		start += strlen(JUSTIFY_MARKER);
		text = xcopy(start, (strstr(start, "*/") ?: start + strlen(start)) - start);
		reject(jf, "", number, !parse_claim(&claim, trim(text)) ? "it is not WHAT: REASON" :
		       apply_claim(jf, &claim, line_meant(&jf->listing, number)));
	}
}

/* @place is "FUNCTION", or "FUNCTION+N" for the line that is N after its first. */
static const char *apply_in_function(struct justifier *jf, const struct claim *claim, char *place)
{
	const char *name = strsep(&place, "+");
	const struct function *fn;
	size_t matches = 0;
	bool known = false;
	__u32 found = 0, offset = 0;

	vec_for_each(fn, &jf->file->source->functions) {
		if (strcmp(fn->name, name))
			continue;
		known = true;
		for (__u32 number = fn->line; number <= last_line_of(fn); number++) {
			if (!same_code(claim->code, listing_line(&jf->listing, number) ?: ""))
				continue;
			if (place && !strcmp(place, path_of("%u", number - fn->line)))
				return apply_claim(jf, claim, number);
			matches++;
			found = number;
			offset = number - fn->line;
		}
	}
	if (!known)
		return problem_text("there is no measured function %s", name);
	if (!matches)
		return "its code has changed";
	if (place)
		return problem_text("its code has moved or changed; %s+%u has the same text", name,
				    offset);
	if (matches > 1)
		return problem_text("%zu lines have its code; name one, as in %s+%u", matches, name,
				    offset);
	return apply_claim(jf, claim, found);
}

static void read_beside(struct justifier *jf, const char *path)
{
	char *data __scoped = NULL, *rest, *text;
	struct blob blob;

	if (try_read_file(path, &blob)) {
		if (errno != ENOENT)
			reject(jf, JUSTIFY_SUFFIX, 1, strerror(errno));
		return;
	}
	data = blob.data;
	if (strlen(data) != blob.size) {
		reject(jf, JUSTIFY_SUFFIX, 1, "it is not UTF-8 text");
		return;
	}
	rest = data + bom_length(data);
	for (size_t number = 1; (text = cut_line(&rest)); number++) {
		struct claim claim;
		char *place;

		text = trim(text);
		if (!*text || *text == '#')
			continue;
		place = strsep(&text, " \t");
		if (!text || !parse_claim(&claim, trim(text)) || !claim.code)
			reject(jf, JUSTIFY_SUFFIX, number,
			       "it is not FUNCTION WHAT in `CODE`: REASON");
		else
			reject(jf, JUSTIFY_SUFFIX, number, apply_in_function(jf, &claim, place));
	}
}

/* After exclusions, for a file that may have any. */
void apply_justifications(struct report *report, struct file *file)
{
	struct justifier jf = { report, file };

	listing_read(&jf.listing, file->source);
	read_comments(&jf);
	read_beside(&jf, path_of("%s" JUSTIFY_SUFFIX, file->source->path));
	listing_free(&jf.listing);
	dict_free(&jf.counted);
}
