// SPDX-License-Identifier: GPL-2.0
/* The .gcno file. Documentation/method.rst says what it has beyond clang's. */
#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
const uint32_t NOTES_MAGIC = 0x67636e6f;
const uint32_t TAG_FUNCTION = 0x01000000;
const uint32_t TAG_BLOCKS = 0x01410000;
const uint32_t TAG_ARCS = 0x01430000;
const uint32_t TAG_LINES = 0x01450000;
const uint32_t TAG_DESCRIBED = 0x4b430001;
const uint32_t TAG_DESCRIPTION = 0x4b430002;
const uint32_t TAG_FINGERPRINTS = 0x4b430003;
const uint32_t ARC_ON_TREE = 1;
const uint32_t BLOCK_BORROWS_LINE = 1;
} // namespace

static Words encode_lines(unsigned int number, const Block &block, const Marks &marks)
{
	unsigned int file = ~0U;
	Words lines;

	lines.word(number);
	for (const Line &line : block.lines) {
		if (std::exchange(file, line.file) != line.file)
			lines.word(0).string(marks.files[file]);
		lines.word(line.number);
	}
	lines.word(0).word(0);
	return lines;
}

static Words encode_blocks(const Graph &graph, const Marks &marks)
{
	Words flags, records;

	for (const Block &block : graph.blocks)
		flags.word(block.borrows_line ? BLOCK_BORROWS_LINE : 0);
	records.record(TAG_BLOCKS, flags);
	for (unsigned int i = 0; i < graph.blocks.size(); i++) {
		Words arcs;

		arcs.word(i);
		for (const Arc &arc : graph.blocks[i].arcs)
			arcs.word(arc.to).word(arc.derived ? ARC_ON_TREE : 0);
		if (!graph.blocks[i].arcs.empty())
			records.record(TAG_ARCS, arcs);
	}
	for (unsigned int i = 0; i < graph.blocks.size(); i++) {
		if (!graph.blocks[i].lines.empty())
			records.record(TAG_LINES, encode_lines(i, graph.blocks[i], marks));
	}
	return records;
}

/* @error is what opening @file gave. */
void close_notes(Module &module, StringRef path, raw_fd_ostream &file, std::error_code error)
{
	if (!error) {
		file.close();
		error = file.error();
		file.clear_error();
	}
	if (error)
		module.getContext().emitError("cannot write " + path + ": " + error.message());
}

static void save(Module &module, StringRef path, const Words &notes)
{
	std::error_code error;
	raw_fd_ostream file(path, error);

	if (!error)
		file << notes.bytes;
	close_notes(module, path, file, error);
}

static Counted locate_points(const Graph &graph)
{
	Counted counted = { graph.body };

	for (unsigned int i = FIRST_BLOCK; i < graph.blocks.size(); i++) {
		const Block &block = graph.blocks[i];

		for (const int point : block.points)
			counted.blocks.emplace(point, i);
		if (block.stop.number && !block.after_fault)
			counted.stops.emplace_back(block.stop, i);
	}
	return counted;
}

/* Set the checksums of @graphs, and return @stamp with those added, as the notes have it. */
uint32_t write_notes(Module &module, StringRef path, uint32_t stamp, std::vector<Graph> &graphs,
		     Marks &marks, const Words &prints)
{
	std::vector<Counted> counted;
	std::vector<Words> bodies;
	Uses uses(marks);
	Words notes;

	for (Graph &graph : graphs) {
		bodies.push_back(encode_blocks(graph, marks));
		counted.push_back(locate_points(graph));
		counted.back().uses = uses.of(graph);
		graph.checksum = checksum(bodies.back().bytes);
		stamp = checksum(Words().word(graph.checksum).bytes, stamp);
	}

	notes.word(NOTES_MAGIC).word(GCOV_VERSION).word(stamp);
	/* grcov does not skip the words of a record that it does not know, so this has none. */
	notes.record(TAG_DESCRIBED, Words());
	for (unsigned int i = 0; i < graphs.size(); i++) {
		const Body &body = marks.bodies[graphs[i].body];
		Words head;

		head.word(i).word(graphs[i].checksum).word(stamp).string(body.name);
		head.string(marks.files[body.start.file]).word(body.start.number);
		notes.record(TAG_FUNCTION, head).append(bodies[i]);
	}
	/* For the same reason, this comes after the record that ends the file for others. */
	notes.record(0, Words()).record(TAG_DESCRIPTION, marks.describe(counted));
	save(module, path, notes.record(TAG_FINGERPRINTS, prints));
	return stamp;
}
} // namespace kerncov::ir
