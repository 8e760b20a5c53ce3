// SPDX-License-Identifier: GPL-2.0
/* The .gcno file. Documentation/exact.rst says what it has beyond clang's. */
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CRC.h>

#include "exact.hpp"

namespace kerncov
{
namespace
{
const uint32_t NOTES_MAGIC = 0x67636e6f;
const uint32_t TAG_FUNCTION = 0x01000000;
const uint32_t TAG_BLOCKS = 0x01410000;
const uint32_t TAG_ARCS = 0x01430000;
const uint32_t TAG_LINES = 0x01450000;
const uint32_t TAG_EXACT = 0x4b430000;
const uint32_t ARC_ON_TREE = 1;

/* Little-endian, as are the machines that kerncov supports. */
struct Words {
	std::string bytes;

	Words &word(uint32_t value)
	{
		for (int shift = 0; shift < 32; shift += 8)
			bytes += static_cast<char>(value >> shift);
		return *this;
	}

	Words &string(StringRef text)
	{
		word(text.size() / 4 + 1);
		bytes += text;
		bytes.append(4 - text.size() % 4, '\0');
		return *this;
	}

	Words &record(uint32_t tag, const Words &content)
	{
		word(tag).word(content.bytes.size() / 4);
		bytes += content.bytes;
		return *this;
	}

	uint32_t checksum(uint32_t so_far = 0) const
	{
		return crc32(so_far, arrayRefFromStringRef(bytes));
	}
};
} // namespace

static Words encode_lines(unsigned int number, const Block &block, Sources &sources)
{
	const DIFile *file = nullptr;
	Words lines;

	lines.word(number);
	for (const Line &line : block.lines) {
		if (std::exchange(file, line.file) != line.file)
			lines.word(0).string(sources.path(file));
		lines.word(line.number);
	}
	lines.word(0).word(0);
	return lines;
}

static Words encode_blocks(const Graph &graph, Sources &sources)
{
	Words flags, records;

	flags.bytes.resize(4 * graph.blocks.size());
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
			records.record(TAG_LINES, encode_lines(i, graph.blocks[i], sources));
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

/* Set the checksums of @graphs, and return @stamp with those added, as the notes have it. */
uint32_t write_notes(Module &module, StringRef path, uint32_t stamp, std::vector<Graph> &graphs,
		     Sources &sources)
{
	std::vector<Words> bodies;
	Words notes;

	for (Graph &graph : graphs) {
		bodies.push_back(encode_blocks(graph, sources));
		graph.checksum = bodies.back().checksum();
		stamp = Words().word(graph.checksum).checksum(stamp);
	}

	notes.word(NOTES_MAGIC).word(GCOV_VERSION).word(stamp);
	// It is empty, because grcov does not skip the words of a record that it does not know.
	notes.record(TAG_EXACT, Words());
	for (unsigned int i = 0; i < graphs.size(); i++) {
		const DISubprogram *definition = graphs[i].function->getSubprogram();
		Words head;

		head.word(i).word(graphs[i].checksum).word(stamp).string(definition->getName());
		head.string(sources.path(definition->getFile())).word(definition->getLine());
		notes.record(TAG_FUNCTION, head).bytes += bodies[i].bytes;
	}
	save(module, path, notes.word(0).word(0));
	return stamp;
}
} // namespace kerncov
