// SPDX-License-Identifier: GPL-2.0
#include "format/gcno.h"
#include "lib/dict.h"

#define TAG_BLOCKS	0x01410000
#define TAG_ARCS	0x01430000
#define TAG_LINES	0x01450000
#define TAG_EXACT	0x4b430000
#define TAG_DESCRIBED	0x4b430001
#define TAG_DESCRIPTION	0x4b430002
#define TAG_FINGERPRINTS 0x4b430003
#define ARC_ON_TREE	1
#define BLOCK_BORROWS_LINE	1
#define FUNCTION_WORDS	10	/* at least, with its tag and length */

struct parser {
	struct gcno *gcno;
	size_t nr_words;	/* in the file */
	struct gcno_function *fn;
	struct gcno_arc *next_arc;
	struct gcno_line *next_line;
	struct words flags;	/* of its blocks, if the notes are described */
	bool described;		/* a description is to follow */
	struct dict files;	/* 1 more than the index, by name */
	struct words last_name;	/* each block names its file again */
	__u32 last_file;
};

/* It has no words for the empty string that ends a list. */
static struct words take_string(struct words *in)
{
	struct words text = take_words(in, take_word(in));

	/* The last word has the NUL, and perhaps more of them. */
	if (text.left && ((char *)(text.at + text.left))[-1]) {
		in->overrun = true;
		text.left = 0;
	}
	return text;
}

/* Set @last_file. Return false at the end of a list. */
static bool take_file(struct parser *ps, struct words *in)
{
	const struct words name = take_string(in);
	size_t known;

	if (!name.left)
		return false;
	if (name.left == ps->last_name.left &&
	    !memcmp(name.at, ps->last_name.at, name.left * sizeof(__u32)))
		return true;
	known = (size_t)dict_get(&ps->files, (char *)name.at);
	if (!known) {
		vec_add(&ps->gcno->files, name.at);
		known = ps->gcno->files.len;
		dict_put(&ps->files, (char *)name.at, (void *)known);
	}
	ps->last_name = name;
	ps->last_file = known - 1;
	return true;
}

static bool read_function(struct parser *ps, struct words *in)
{
	struct gcno_function fn = { .arcs = ps->next_arc, .lines = ps->next_line };
	struct words name;

	fn.key.ident = take_word(in);
	fn.key.checksum = take_word(in);
	fn.key.cfg_checksum = take_word(in);
	name = take_string(in);
	if (ps->gcno->version == GCDA_VERSION_B11)
		take_word(in);		/* whether the compiler made it up */
	if (!name.left || !take_file(ps, in))
		return false;
	fn.name = (char *)name.at;
	fn.file = ps->last_file;
	fn.line = take_word(in);
	if (in->overrun || fn.line > GCNO_MAX_LINE || (ps->fn && !ps->fn->nr_blocks))
		return false;
	ps->fn = &ps->gcno->functions[ps->gcno->nr_functions++];
	*ps->fn = fn;
	return true;
}

static bool read_blocks(struct parser *ps, struct words *in)
{
	if (ps->fn->nr_blocks)
		return false;
	if (ps->described)
		ps->flags = *in;
	ps->fn->nr_blocks = ps->gcno->version == GCDA_VERSION_B11 ? take_word(in) : in->left;
	return ps->fn->nr_blocks > EXIT_BLOCK && ps->fn->nr_blocks <= ps->nr_words;
}

static bool read_arcs(struct parser *ps, struct words *in)
{
	struct gcno_function *fn = ps->fn;
	const __u32 from = take_word(in);

	for (const __u32 *pair = in->at; pair + 1 < in->at + in->left; pair += 2) {
		const struct gcno_arc arc = { from, pair[0], !(pair[1] & ARC_ON_TREE) };

		if (arc.from >= fn->nr_blocks || arc.to >= fn->nr_blocks)
			return false;
		*ps->next_arc++ = arc;
		fn->nr_arcs++;
		fn->key.nr_counters += arc.counted;
	}
	return true;
}

static bool read_lines(struct parser *ps, struct words *in)
{
	const __u32 block = take_word(in);
	bool in_file = false;

	if (block < ps->flags.left && ps->flags.at[block] & BLOCK_BORROWS_LINE)
		return true;
	while (in->left) {
		const __u32 number = take_word(in);

		if (!number) {
			in_file = take_file(ps, in);
			continue;
		}
		if (!in_file || number > GCNO_MAX_LINE)
			return false;
		*ps->next_line++ = (struct gcno_line){ block, ps->last_file, number };
		ps->fn->nr_lines++;
	}
	return block < ps->fn->nr_blocks;
}

static bool read_record(struct parser *ps, __u32 tag, struct words *in)
{
	if (tag == GCDA_TAG_FUNCTION)
		return read_function(ps, in);
	if (!ps->fn) {
		ps->described = tag == TAG_DESCRIBED;
		ps->gcno->exact = tag == TAG_EXACT || ps->described;
		return ps->gcno->exact;
	}
	if (tag == TAG_LINES)
		return read_lines(ps, in);
	if (tag == TAG_ARCS)
		return read_arcs(ps, in);
	return tag != TAG_BLOCKS || read_blocks(ps, in);
}

static const char *read_records(struct parser *ps, struct words *in)
{
	__u32 tag;

	while ((tag = take_word(in))) {
		struct words record = take_words(in, take_word(in));

		if (in->overrun)
			break;
		if (!read_record(ps, tag, &record) || record.overrun)
			return "is damaged";
	}
	/* Other programs stop at the record with the tag 0. */
	if (in->left > 1 && !take_word(in) && take_word(in) == TAG_DESCRIPTION)
		ps->gcno->description = take_words(in, take_word(in));
	if (in->left && take_word(in) == TAG_FINGERPRINTS)
		ps->gcno->fingerprints = take_words(in, take_word(in));
	if (in->overrun || (ps->described && !ps->gcno->description.left))
		return "is cut short";
	return ps->fn && !ps->fn->nr_blocks ? "is damaged" : NULL;
}

/* Return NULL, or what is wrong with the file. Either way the caller frees @gcno. */
const char *gcno_parse(struct gcno *gcno, struct blob blob)
{
	struct words in = words_of(blob);
	struct parser ps = { gcno, in.left };
	const char *problem;

	*gcno = (struct gcno){};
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

	/* The file's real size bounds the arrays. Most of their pages are never touched. */
	gcno->functions = must_have(malloc((in.left / FUNCTION_WORDS + 1) * sizeof(*ps.fn)));
	gcno->arcs = must_have(malloc((in.left / 2 + 1) * sizeof(*gcno->arcs)));
	gcno->lines = must_have(malloc((in.left + 1) * sizeof(*gcno->lines)));
	ps.next_arc = gcno->arcs;
	ps.next_line = gcno->lines;
	problem = read_records(&ps, &in);
	dict_free(&ps.files);
	return problem;
}

bool gcno_matches(const struct gcno *gcno, const struct gcda_table *table)
{
	if (gcno->version != table->version || gcno->stamp != table->stamp ||
	    gcno->nr_functions != table->nr_functions)
		return false;
	for (size_t i = 0; i < gcno->nr_functions; i++) {
		const struct gcda_function *key = &gcno->functions[i].key;

		if (memcmp(key, &table->functions[i], sizeof(*key)))
			return false;
	}
	return true;
}

void gcno_free(struct gcno *gcno)
{
	vec_release(&gcno->files);
	free(gcno->functions);
	free(gcno->arcs);
	free(gcno->lines);
	*gcno = (struct gcno){};
}
