// SPDX-License-Identifier: GPL-2.0
/*
 * Read .gcno files. llvm-cov turns them into lines; this finds what it does not
 * say: which sources they name, and whether the counts can be right.
 */
#include "format/gcno.h"
#include "lib/legacy.h"

#define GCNO_MAGIC	0x67636e6f
#define TAG_BLOCKS	0x01410000
#define TAG_ARCS	0x01430000
#define TAG_LINES	0x01450000
#define ARC_DERIVED	1
#define ENTRY_BLOCK	0
#define EXIT_BLOCK	1

/* Return NULL for the empty string that ends a list. */
static char *take_string(struct words *in)
{
	struct words text = take_words(in, take_word(in));

	if (!text.left)
		return NULL;
	if (!memchr(text.at, '\0', text.left * sizeof(__u32))) {
		in->overrun = true;
		return NULL;
	}
	return (char *)text.at;
}

static struct gcno_name *take_name(struct gcno *gcno, struct words *in)
{
	char *text = take_string(in);
	struct gcno_name *name;

	if (!text)
		return NULL;
	name = xcalloc(1, sizeof(*name));
	name->text = text;
	name->lines.at = in->at;
	vec_add(&gcno->names, name);
	return name;
}

static bool note_line(struct gcno_name *name, __u32 line)
{
	name->lines.left++;
	if (!name->first_line || line < name->first_line)
		name->first_line = line;
	if (line > name->last_line)
		name->last_line = line;
	return line <= GCNO_MAX_LINE;
}

static bool read_function(struct gcno *gcno, struct gcno_function *fn, struct words *in)
{
	fn->key.ident = take_word(in);
	fn->key.checksum = take_word(in);
	fn->key.cfg_checksum = take_word(in);
	fn->name = take_string(in);
	if (gcno->version == GCDA_VERSION_B11)
		take_word(in);		/* whether the compiler made it up */
	fn->file = take_name(gcno, in);
	fn->arcs = gcno->arcs + gcno->nr_arcs;
	return fn->name && fn->file && note_line(fn->file, take_word(in));
}

static bool read_arcs(struct gcno *gcno, struct gcno_function *fn, struct words *in)
{
	__u32 from = take_word(in);

	while (in->left >= 2) {
		struct gcno_arc *arc = &fn->arcs[fn->nr_arcs++];

		gcno->nr_arcs++;
		arc->from = from;
		arc->to = take_word(in);
		arc->derived = take_word(in) & ARC_DERIVED;
		fn->key.nr_counters += !arc->derived;
		if (arc->from >= fn->nr_blocks || arc->to >= fn->nr_blocks)
			return false;
	}
	return true;
}

static bool read_lines(struct gcno *gcno, struct gcno_function *fn, struct words *in)
{
	struct gcno_name *file = NULL;

	take_word(in);			/* the block */
	while (in->left) {
		__u32 line = take_word(in);

		fn->has_lines |= line != 0;
		if (!line) {
			file = take_name(gcno, in);
			gcno->mixed |= file && strcmp(file->text, fn->file->text) != 0;
		} else if (!file || !note_line(file, line)) {
			return false;
		}
	}
	return true;
}

/* Take over @blob. Return NULL, or what is wrong with the file. */
const char *gcno_parse(struct gcno *gcno, struct blob blob)
{
	struct words in = words_of(blob);
	const size_t nr_words = in.left;
	struct gcno_function *fn = NULL;
	__u32 tag;

	*gcno = (struct gcno){ .blob = blob, .arcs = xcalloc(nr_words / 2, sizeof(*gcno->arcs)) };
	if (take_word(&in) != GCNO_MAGIC)
		return "is not a .gcno file";
	gcno->version = take_word(&in);
	gcno->stamp = take_word(&in);
	if (!gcda_version_known(gcno->version))
		return "is from another compiler";
	if (gcno->version == GCDA_VERSION_B11) {
		take_string(&in);	/* always "." */
		take_word(&in);
	}

	for (gcno->end = (char *)in.at; (tag = take_word(&in)); gcno->end = (char *)in.at) {
		struct words record = take_words(&in, take_word(&in));
		bool good = fn;

		if (tag == GCDA_TAG_FUNCTION) {
			fn = xcalloc(1, sizeof(*fn));
			fn->start = gcno->end;
			fn->first_name = gcno->names.len;
			vec_add(&gcno->functions, fn);
			good = read_function(gcno, fn, &record);
		} else if (fn && tag == TAG_BLOCKS && !fn->nr_blocks) {
			fn->nr_blocks = gcno->version == GCDA_VERSION_B11 ? take_word(&record) :
									    record.left;
			good = fn->nr_blocks > EXIT_BLOCK && fn->nr_blocks <= nr_words;
		} else if (fn && tag == TAG_ARCS) {
			good = read_arcs(gcno, fn, &record);
		} else if (fn && tag == TAG_LINES) {
			good = read_lines(gcno, fn, &record);
		}
		if (in.overrun)
			break;
		if (!good || record.overrun)
			return "is damaged";
	}
	return in.overrun ? "is cut short" : NULL;
}

/* The .gcda of a unit that never ran. */
struct gcda gcno_zeros(const struct gcno *gcno)
{
	struct gcda_table *table;
	const struct gcno_function *fn;

	table = xcalloc(1, sizeof(*table) + gcno->functions.len * sizeof(*table->functions));
	table->version = gcno->version;
	table->stamp = gcno->stamp;
	vec_for_each(fn, &gcno->functions) {
		table->functions[table->nr_functions++] = fn->key;
		table->nr_counters += fn->key.nr_counters;
	}
	return (struct gcda){ table, xcalloc(table->nr_counters, sizeof(__u64)) };
}

bool gcno_matches(const struct gcno *gcno, const struct gcda_table *table)
{
	if (gcno->version != table->version || gcno->stamp != table->stamp ||
	    gcno->functions.len != table->nr_functions)
		return false;

	for (size_t i = 0; i < gcno->functions.len; i++) {
		const struct gcno_function *fn = gcno->functions.at[i];

		if (memcmp(&fn->key, &table->functions[i], sizeof(fn->key)))
			return false;
	}
	return true;
}

struct block {
	__int128 surplus;	/* known runs in, less known runs out */
	size_t nr_unknown;	/* arcs not yet derived */
	size_t unknown;		/* the XOR of their indexes: with one left, its index */
};

static void link_arc(struct block *blocks, const struct gcno_arc *arc, size_t index, int change)
{
	blocks[arc->from].nr_unknown += change;
	blocks[arc->from].unknown ^= index;
	blocks[arc->to].nr_unknown += change;
	blocks[arc->to].unknown ^= index;
}

/**
 * gcno_flow_is_possible() - check a function's counts against its graph
 * @fn: the function
 * @counts: its counters
 *
 * Arcs without a counter form a tree, and follow from the rule that each block
 * is left as often as it is entered. A task that was inside the function, or a
 * lost increment, breaks the rule, and an arc can then come out negative.
 * llvm-cov drops the sign and says nothing.
 *
 * Return: false if an arc is negative, or so large that it must have wrapped.
 */
bool gcno_flow_is_possible(const struct gcno_function *fn, const __u64 *counts)
{
	const struct gcno_arc back = { EXIT_BLOCK, ENTRY_BLOCK, true };
	struct block *blocks = xcalloc(fn->nr_blocks + 2, sizeof(*blocks));
	bool possible = true;

	link_arc(blocks, &back, fn->nr_arcs, 1);
	for (size_t i = 0; i < fn->nr_arcs; i++) {
		const struct gcno_arc *arc = &fn->arcs[i];

		if (arc->derived) {
			link_arc(blocks, arc, i, 1);
			continue;
		}
		possible &= (__s64)*counts >= 0;
		blocks[arc->from].surplus -= *counts;
		blocks[arc->to].surplus += *counts++;
	}

	/* Settling a leaf of the tree may make its neighbour one. */
	for (__u32 start = 0; start < fn->nr_blocks; start++) {
		for (__u32 at = start; blocks[at].nr_unknown == 1;) {
			size_t index = blocks[at].unknown;
			const struct gcno_arc *arc = index < fn->nr_arcs ? &fn->arcs[index] : &back;
			__int128 runs = arc->from == at ? blocks[at].surplus : -blocks[at].surplus;

			possible &= runs >= 0;
			link_arc(blocks, arc, index, -1);
			blocks[arc->from].surplus -= runs;
			blocks[arc->to].surplus += runs;
			at = arc->from == at ? arc->to : arc->from;
		}
	}
	free(blocks);
	return possible;
}

void gcno_free(struct gcno *gcno)
{
	vec_free(&gcno->functions);
	vec_free(&gcno->names);
	free(gcno->arcs);
	free(gcno->blob.data);
}
