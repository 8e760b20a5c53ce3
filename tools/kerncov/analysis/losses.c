// SPDX-License-Identifier: GPL-2.0
/* What a line has lost since its twin in an earlier report. */
#include "analysis/listing.h"
#include "analysis/losses.h"
#include "lib/text.h"

void add_loss(struct report *report, struct loss loss)
{
	loss.name = arena_text(&report->arena, loss.name);
	vec_add(&report->base->losses, arena_copy(&report->arena, &loss, sizeof(loss)));
}

/* Whether the base has @branch, the @nth with its words on its line, as taken. */
static bool was_taken(const json_t *forks, const struct branch *branch, size_t nth)
{
	const json_t *fork, *old;
	size_t i, n;

	json_array_foreach(forks, i, fork) {
		json_array_foreach(fork, n, old) {
			if (!strcmp(text_in(old, "condition") ?: "", branch->words->text) &&
			    !strcmp(text_in(old, "outcome") ?: "",
				    *branch->label ? branch->label : "unmatched") && !nth--)
				return number_in(old, "count") > 0;
		}
	}
	return false;
}

static void find_lost_by_words(struct vec *lost, const struct line *line, const json_t *forks)
{
	for (__u32 i = 0; i < line->nr_branches; i++) {
		const struct branch *branch = &line->branches[i];
		size_t nth = 0;

		if (branch->count || !branch->words)
			continue;
		for (const struct branch *at = line->branches; at < branch; at++)
			nth += at->words && !strcmp(at->words->text, branch->words->text) &&
			       !strcmp(at->label, branch->label);
		if (was_taken(forks, branch, nth))
			vec_add(lost, branch_name(line, i));
	}
}

static void find_lost_by_number(struct vec *lost, const struct line *line, const json_t *forks)
{
	const json_t *fork, *branch;
	size_t i, n, index = 0;

	json_array_foreach(forks, i, fork) {
		json_array_foreach(fork, n, branch) {
			if (index < line->nr_branches && !line->branches[index].count &&
			    number_in(branch, "count") > 0 && !text_in(branch, "outcome"))
				vec_add(lost, branch_name(line, index));
			index++;
		}
	}
	/* With another number of branches, a macro has changed, and they are not the same ones. */
	if (index != line->nr_branches)
		vec_free(lost);
}

/*
 * Notes without a description count a line that never ran if it follows a fault
 * in a straight run, or is the first under a range of cases.
 */
static bool was_miscounted(const struct source *source, const struct listing *listing,
			   const struct line *line)
{
	const struct line *ran = line;

	while (ran > source->lines && !ran->count)
		ran--;
	for (__u32 number = line > source->lines ? line[-1].number + 1 : line->number;
	     number <= line->number; number++) {
		const char *label = strstr(listing_line(listing, number) ?: "", "case");

		if (label && strstr(label, "..."))
			return true;
	}
	return ran->stops;
}

static void find_lost_branches(struct report *report, struct loss loss, const struct line *line,
			       const json_t *forks)
{
	struct vec lost __scoped_items = {};
	char *names __scoped = NULL;

	if (loss.file->source->described)
		find_lost_by_words(&lost, line, forks);
	else
		find_lost_by_number(&lost, line, forks);
	if (!lost.len)
		return;
	names = vec_join(&lost, ", ");
	loss.text = arena_format(&report->arena, "no longer taken: %s", names);
	add_loss(report, loss);
}

/* @traces are those of @file's lines. @alike: both reports have descriptions, or neither has. */
void find_losses(struct report *report, const struct file *file, const struct trace *traces,
		 bool alike)
{
	struct listing listing __scoped_listing = {};

	if (!alike)
		listing_read(&listing, file->source);
	for (const struct trace *at = traces; at < traces + file->source->nr_lines; at++) {
		const struct line *line = at->line;
		const struct loss loss = { short_name(report, file), file, line->number,
					   "no longer runs" };

		if (!at->twin || line->excluded)
			continue;
		if (!line->count && number_in(at->twin->line, "count") > 0 &&
		    (alike || !was_miscounted(file->source, &listing, line)))
			add_loss(report, loss);
		if (line->count && !line->branches_excluded)
			find_lost_branches(report, loss, line,
					   json_object_get(at->twin->line, "branches"));
	}
}
