// SPDX-License-Identifier: GPL-2.0
/* The coverage of a patch. */
#include "analysis/conditions.h"
#include "analysis/landing.h"
#include "lib/error.h"
#include "lib/text.h"

static void count(struct totals *totals, enum measure measure, bool hit)
{
	totals->of[measure].all++;
	totals->of[measure].hit += hit;
}

/* The numbers of the lines that a patch adds to a file, in order, and their verdicts. */
struct additions {
	struct addition_at {
		__u32 number;
		struct added_line *added;
	} *at;
	size_t len;
};

/* The first of these lines that the patch adds, or NULL. */
static struct added_line *first_added(const struct additions *all, __u32 first, __u32 last)
{
	size_t low = 0, high = all->len;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (all->at[middle].number < first)
			low = middle + 1;
		else
			high = middle;
	}
	return low < all->len && all->at[low].number <= last ? all->at[low].added : NULL;
}

static struct added_line judge(const struct source *source, __u32 number,
			       const struct syntax *syntax)
{
	const struct line *line = line_at(source, number) ?: line_at(source, syntax->counted_on);

	if (!line)
		return (struct added_line){ syntax->not_compiled ? NOT_COMPILED : NO_CODE };
	return (struct added_line){
		line->excluded ? IS_EXCLUDED : line->count ? RAN : NEVER_RAN, line,
	};
}

static void measure_lines(struct changed_file *changed, const struct listing *listing,
			  struct additions *additions)
{
	const struct source *source = changed->file->source;
	struct syntax *syntax __scoped = read_syntax(listing, source);

	for (size_t i = 0; i < changed->patched->lines.len; i++) {
		const struct patch_line *text = changed->patched->lines.at[i];
		const __u32 number = text->number[AFTER];
		struct added_line *added = &changed->added[i];
		const struct line *line;

		if (text->sign != '+')
			continue;
		additions->at[additions->len++] = (struct addition_at){ number, added };
		*added = judge(source, number, &syntax[number <= listing->lines.len ? number : 0]);
		if (added->verdict != RAN && added->verdict != NEVER_RAN)
			continue;
		count(&changed->totals, LINES, added->verdict == RAN);
		line = added->line;
		for (__u32 n = 0; n < line->nr_branches; n++) {
			if (line->number == number && !line->branches_excluded)
				count(&changed->totals, BRANCHES, line->branches[n].count);
		}
	}
}

/* A function or a decision is the patch's if that adds a line to it, a region if its first. */
static void measure_spans(struct changed_file *changed, const struct additions *additions)
{
	const struct source *source = changed->file->source;
	const struct decision *decision;
	const struct region *region;
	const struct function *fn;

	vec_for_each(fn, &source->functions) {
		if (!fn->excluded && first_added(additions, fn->line, last_line_of(fn)))
			count(&changed->totals, FUNCTIONS, fn->count);
	}
	vec_for_each(region, &source->regions) {
		if (!region->excluded && first_added(additions, region->line, region->line))
			count(&changed->totals, REGIONS, region->count);
	}
	vec_for_each(decision, &source->decisions) {
		if (decision->excluded ||
		    !first_added(additions, decision->line, decision->last_line))
			continue;
		for (size_t i = 0; i < decision->nr_conditions; i++) {
			if (!decision->conditions[i].constant)
				count(&changed->totals, CONDITIONS, decision->conditions[i].shown);
		}
	}
}

static void add_finding(struct report *report, struct added_line *added, const char *lead,
			const char *text)
{
	if (added && text)
		added->conditions = arena_format(&report->arena, "%s%sMC/DC: %s%s",
						 added->conditions ?: "",
						 added->conditions ? "; " : "", lead, text);
}

/* What MC/DC lacks of a decision is said at the first line that the patch adds to it. */
static void find_open_conditions(struct report *report, const struct source *source,
				 const struct additions *additions)
{
	const struct skipped_decision *skipped;
	const struct decision *decision;

	vec_for_each(decision, &source->decisions) {
		struct added_line *added =
			first_added(additions, decision->line, decision->last_line);

		for (size_t i = 0; added && i < decision->nr_conditions; i++) {
			char *advice __scoped = condition_advice(decision, i);

			add_finding(report, added, "", advice);
		}
	}
	for (skipped = source->skipped; skipped; skipped = skipped->next)
		add_finding(report, first_added(additions, skipped->line, skipped->last_line),
			    "a decision is not measured: ", skipped->reason);
}

/* git's -C shows only how a copy differs from its original, but all its lines are new code. */
static const struct patched_file *as_created(const struct patched_file *file,
					     const struct listing *listing, struct arena *arena)
{
	struct patched_file *copy = arena_copy(arena, file, sizeof(*file));

	copy->lines = (struct vec){};
	for (__u32 number = 1; number <= listing->lines.len; number++) {
		const struct patch_line line = {
			arena_text(arena, listing_line(listing, number)), { 1, number }, '+',
		};

		vec_add(&copy->lines, arena_copy(arena, &line, sizeof(line)));
	}
	arena_keep(arena, copy->lines.at);
	return copy;
}

static void measure_file(struct report *report, struct changed_file *changed)
{
	struct listing listing __scoped_listing;
	struct additions additions = {};
	size_t nr_lines;

	if (listing_read(&listing, changed->file->source) && changed->patched->copied)
		changed->patched = as_created(changed->patched, &listing, &report->arena);
	else
		changed->patched = as_compiled(changed->patched, AFTER, &listing, &report->arena);
	nr_lines = changed->patched->lines.len;
	changed->added = arena_alloc(&report->arena, nr_lines, sizeof(*changed->added));
	additions.at = xcalloc(nr_lines, sizeof(*additions.at));
	measure_lines(changed, &listing, &additions);
	measure_spans(changed, &additions);
	if (report->shows[CONDITIONS])
		find_open_conditions(report, changed->file->source, &additions);
	free(additions.at);
}

/* @patch must outlive @report. */
void measure_patch(struct report *report, const struct patch *patch)
{
	list_changed_files(report, patch);
	for (size_t i = 0; i < report->patch->nr_files; i++) {
		struct changed_file *changed = &report->patch->files[i];

		if (changed->state != MEASURED)
			continue;
		measure_file(report, changed);
		sum_totals(&report->patch->totals, &changed->totals);
	}
}

static char *line_finding(const struct added_line *added, __u32 number)
{
	if (added->verdict == NEVER_RAN)
		return format("never ran");
	if (added->verdict == NOT_COMPILED)
		return format("not compiled in this configuration");
	if (added->verdict == IS_EXCLUDED)
		return format("excluded: %s", added->line->excluded);
	return added->verdict == RAN && added->line->number == number ?
	       untaken_branches(added->line) : NULL;
}

/* What is amiss with the line @index of a measured file's patch, to be freed; or NULL. */
char *patch_finding(const struct changed_file *changed, size_t index)
{
	const struct patch_line *text = changed->patched->lines.at[index];
	char *line __scoped = line_finding(&changed->added[index], text->number[AFTER]);
	const char *conditions = changed->added[index].conditions;

	if (line && conditions)
		return format("%s; %s", line, conditions);
	return conditions ? xstrdup(conditions) : steal(line);
}
