// SPDX-License-Identifier: GPL-2.0
/*
 * Documentation/formats.rst has the format. Most functions are the kernel's headers',
 * which a report does not want, so each is read in two steps.
 */
#include "format/description.h"
#include "format/gcno.h"

#define DESCRIPTION_VERSION	1
#define DOES_NOT_MATTER		(~2U)

struct reader {
	struct description *unit;
	struct words *in;
	__u32 nr_blocks;
	struct arena *arena;
};

/* A number below @limit, or else 0. */
static __u32 take_below(const struct reader *rd, size_t limit)
{
	const __u32 number = take_word(rd->in);

	rd->unit->damaged |= number >= limit || rd->in->overrun;
	return number < limit ? number : 0;
}

#define take_file_index(rd)	take_below(rd, (rd)->unit->nr_files)
#define take_line(rd)		take_below(rd, GCNO_MAX_LINE + 1)
#define take_text(rd)		((rd)->unit->strings + take_below(rd, (rd)->unit->strings_size))
/* Each item of a list has a word at least. */
#define take_length(rd)		take_below(rd, (rd)->in->left)
#define take_list(rd, at, len)	\
	((len) = take_length(rd), (at) = arena_alloc((rd)->arena, len, sizeof(*(at))))

static struct block_list take_blocks(const struct reader *rd)
{
	const __u32 len = take_length(rd);
	struct block_list list = { take_words(rd->in, len).at, len };

	for (__u32 i = 0; i < len; i++)
		rd->unit->damaged |= list.at[i] >= rd->nr_blocks;
	list.len = rd->unit->damaged ? 0 : len;
	return list;
}

static void take_place(const struct reader *rd, struct noted_place *place)
{
	place->file = take_file_index(rd);
	place->line = take_line(rd);
	place->column = take_word(rd->in);
	place->last_line = take_line(rd);
	place->end_column = take_word(rd->in);
	place->key = take_word(rd->in);
}

static void take_fork(const struct reader *rd, struct noted_fork *fork)
{
	fork->file = take_file_index(rd);
	fork->line = take_line(rd);
	fork->column = take_word(rd->in);
	fork->key = take_word(rd->in);
	fork->flags = take_word(rd->in);
	fork->text = take_text(rd);
	fork->macro = take_text(rd);
	take_list(rd, fork->ways, fork->nr_ways);
	for (__u32 i = 0; i < fork->nr_ways; i++) {
		fork->ways[i].label = take_text(rd);
		fork->ways[i].blocks = take_blocks(rd);
	}
	rd->unit->damaged |= fork->flags & IS_SWITCH ? fork->nr_ways < 2 : fork->nr_ways != 2;
}

static void take_condition(const struct reader *rd, struct noted_decision *decision, size_t index)
{
	struct noted_condition *condition = &decision->conditions[index];

	condition->line = take_line(rd);
	condition->column = take_word(rd->in);
	condition->text = take_text(rd);
	condition->matters = true;
	for (int value = 0; value < 2; value++) {
		const __u32 step = take_word(rd->in);
		const bool ends = step == (__u32)ENDS_FALSE || step == (__u32)ENDS_TRUE;

		if (ends || (step > index && step < decision->nr_conditions))
			condition->next[value] = (int)step;
		else
			condition->matters = false;
		rd->unit->damaged |= !condition->matters && step != DOES_NOT_MATTER;
	}
}

static void take_decision(const struct reader *rd, struct placed_decision *decision)
{
	struct noted_decision *noted = &decision->noted;
	size_t nr_vectors;

	take_place(rd, &decision->place);
	decision->flags = take_word(rd->in);
	noted->negated = decision->flags & IS_NEGATED;
	noted->text = take_text(rd);
	take_list(rd, noted->conditions, noted->nr_conditions);
	for (size_t i = 0; i < noted->nr_conditions; i++)
		take_condition(rd, noted, i);
	take_list(rd, decision->vectors, nr_vectors);
	for (size_t i = 0; i < nr_vectors; i++)
		decision->vectors[i] = take_blocks(rd);
	rd->unit->damaged |= !count_vectors(noted) || noted->nr_vectors != nr_vectors;
}

/* Return NULL, or what is wrong with the notes that have @record. */
const char *description_open(struct description *unit, struct words record)
{
	const struct reader rd = { unit, &unit->rest };
	struct words strings;

	*unit = (struct description){ .rest = record };
	if (take_word(rd.in) != DESCRIPTION_VERSION)
		return "is from a newer kerncov";
	strings = take_words(rd.in, take_length(&rd));
	unit->strings = (char *)strings.at;
	unit->strings_size = strings.left * sizeof(*strings.at);
	unit->nr_files = take_length(&rd);
	unit->files = take_words(rd.in, unit->nr_files).at;
	unit->nr_left = take_length(&rd);
	return unit->damaged || !strings.left || unit->strings[unit->strings_size - 1] ?
	       "is damaged" : NULL;
}

const char *description_file(struct description *unit, __u32 file)
{
	unit->damaged |= file >= unit->nr_files || unit->files[file] >= unit->strings_size;
	return unit->damaged ? "" : unit->strings + unit->files[file];
}

/* Fill in @fn as far as its line. Return false after the last, or on damage. */
bool next_function(struct description *unit, struct noted_function *fn)
{
	const struct reader rd = { unit, &fn->rest };

	if (!unit->nr_left || unit->damaged)
		return false;
	unit->nr_left--;
	*fn = (struct noted_function){ .rest = take_words(&unit->rest, take_word(&unit->rest)) };
	fn->index = take_word(rd.in);
	fn->name = take_text(&rd);
	fn->file = take_file_index(&rd);
	fn->line = take_line(&rd);
	return !unit->damaged;
}

static void take_details(const struct reader *rd, struct noted_function *fn)
{
	fn->has_details = true;
	take_list(rd, fn->regions, fn->nr_regions);
	for (__u32 i = 0; i < fn->nr_regions; i++) {
		take_place(rd, &fn->regions[i].place);
		fn->regions[i].flags = take_word(rd->in);
		fn->regions[i].blocks = take_blocks(rd);
	}
	take_list(rd, fn->decisions, fn->nr_decisions);
	for (__u32 i = 0; i < fn->nr_decisions; i++)
		take_decision(rd, &fn->decisions[i]);
}

/* Fill in the rest of @fn, which has @nr_blocks. Unless @all, leave out regions and decisions. */
void read_function_parts(struct description *unit, struct noted_function *fn, __u32 nr_blocks,
			 bool all, struct arena *arena)
{
	const struct reader rd = { unit, &fn->rest, nr_blocks, arena };

	take_list(&rd, fn->lines, fn->nr_lines);
	for (struct noted_line *line = fn->lines; line < fn->lines + fn->nr_lines; line++) {
		line->file = take_file_index(&rd);
		line->number = take_line(&rd);
		line->block = take_below(&rd, nr_blocks ?: 1);
	}
	take_list(&rd, fn->forks, fn->nr_forks);
	for (__u32 i = 0; i < fn->nr_forks; i++)
		take_fork(&rd, &fn->forks[i]);
	if (all)
		take_details(&rd, fn);
}

/* After read_function_parts(). A description may end before them. */
void read_function_uses(struct description *unit, struct noted_function *fn, __u32 nr_blocks,
			struct arena *arena)
{
	const struct reader rd = { unit, &fn->rest, nr_blocks, arena };

	if (!fn->has_details)
		take_details(&rd, fn);
	fn->nr_uses = fn->rest.left ? take_length(&rd) : 0;
	fn->uses = arena_alloc(arena, fn->nr_uses, sizeof(*fn->uses));
	for (struct noted_use *use = fn->uses; use < fn->uses + fn->nr_uses; use++) {
		use->block = take_below(&rd, nr_blocks);
		use->line = take_line(&rd);
		use->name = take_text(&rd);
		use->flags = take_word(rd.in);
	}
}

/* After the last function: the next decision that MC/DC does not measure, and why. */
bool next_skipped(struct description *unit, struct noted_place *place, const char **reason)
{
	const struct reader rd = { unit, &unit->rest };

	if (!unit->after_functions)
		unit->nr_left = take_length(&rd);
	unit->after_functions = true;
	if (!unit->nr_left || unit->damaged)
		return false;
	unit->nr_left--;
	take_place(&rd, place);
	*reason = take_text(&rd);
	return !unit->damaged;
}
