// SPDX-License-Identifier: GPL-2.0
/*
 * What a report needs to know beyond gcov's notes: the source's own words, and the
 * blocks whose runs count for each. Documentation/formats.rst has the format.
 */
#include <clang/AST/Attr.h>

#include "ast.hpp"

namespace kerncov::ast
{
namespace
{
const uint32_t DESCRIPTION_VERSION = 1;
/* In place of the index of a function in the notes. */
const uint32_t IS_UNUSED = ~0U, IS_NOT_COMPILED = ~1U;
enum { IN_HEADER = 1, IS_LONE = 2, IN_MACRO = 4, IS_SWITCH = 8, IS_DEFINED = 16, IS_NEGATED = 32 };
const uint32_t DOES_NOT_MATTER = ~2U;

/* A list, which is written after its number of items. */
struct List {
	Words words;
	uint32_t count = 0;

	Words &add()
	{
		count++;
		return words;
	}

	Words whole() const
	{
		return Words().word(count).append(words);
	}
};

class Describer
{
public:
	explicit Describer(Unit &unit) : unit(unit), text(unit.text)
	{
	}

	Words describe(const std::vector<Counted> &functions);

private:
	uint32_t string(llvm::StringRef content);
	bool has(int point) const;
	Words count(int point) const;
	void put_place(Words &out, const Place &place, const std::string &identity);
	void put_fork(const Fork &fork, const std::string &identity, uint32_t flags,
		      const List &ways);
	bool put_conditions(const Decision &decision);
	void put_decision(const Decision &decision);
	void put_skipped(const Decision &decision, llvm::StringRef reason);
	void put_switch(const Switch &choice);
	void put_regions(const Body &body);
	void put_function(const Body &body, uint32_t index, const Counted *counted);
	void put_uncompiled(const std::vector<Counted> &functions);

	Unit &unit;
	Text &text;
	std::string strings = { '\0' };
	llvm::StringMap<uint32_t> offsets;
	List functions, skipped;
	/* Of the function in hand. An unused one has all its points, and no blocks. */
	const Counted *counted = nullptr;
	List forks, regions, decisions;
};
} // namespace

uint32_t Describer::string(llvm::StringRef content)
{
	if (content.empty())
		return 0;

	const auto [found, is_new] = offsets.try_emplace(content, strings.size());

	if (is_new)
		strings.append(content.data(), content.size()) += '\0';
	return found->getValue();
}

bool Describer::has(int point) const
{
	return point != NO_POINT && (!counted || counted->blocks.count(point));
}

Words Describer::count(int point) const
{
	List blocks;

	if (counted) {
		for (const auto &found : llvm::make_range(counted->blocks.equal_range(point)))
			blocks.add().word(found.second);
	}
	return blocks.whole();
}

void Describer::put_place(Words &out, const Place &place, const std::string &identity)
{
	out.word(place.start.file).word(place.start.number).word(place.column);
	out.word(place.last_line).word(place.end_column).word(checksum(identity));
}

void Describer::put_fork(const Fork &fork, const std::string &identity, uint32_t flags,
			 const List &ways)
{
	const Place place = text.place(fork.expr->getSourceRange());
	Words &out = forks.add();

	out.word(fork.line.file).word(fork.line.number);
	out.word(place.start == fork.line ? place.column : 0).word(checksum(identity)).word(flags);
	out.word(string(text.text(fork.expr))).word(string(text.macro(fork.token)));
	out.append(ways.whole());
}

/* A condition is no fork if the compiler knows one of its ways to be impossible. */
bool Describer::put_conditions(const Decision &decision)
{
	const uint32_t flags =
		(decision.in_header ? IN_HEADER : 0) | (decision.is_lone ? IS_LONE : 0);
	bool all = true;

	for (size_t i = 0; i < decision.conditions.size(); i++) {
		const Condition &condition = decision.conditions[i];
		List ways;

		if (!has(condition.points) || !has(condition.points + 1)) {
			all &= !condition.matters;
			continue;
		}
		for (const int value : { 1, 0 })
			ways.add().word(0).append(count(condition.points + value));
		put_fork(condition.fork, text.identity(decision.token) + std::to_string(i), flags,
			 ways);
	}
	return all;
}

/* Each unit has thousands in the kernel's macros that are not compiled, or are constant. */
void Describer::put_skipped(const Decision &decision, llvm::StringRef reason)
{
	if (decision.is_lone || text.is_in_header(decision.token))
		return;

	Words &out = skipped.add();

	put_place(out, text.place(decision.expr->getSourceRange()), text.identity(decision.token));
	out.word(string(reason));
}

void Describer::put_decision(const Decision &decision)
{
	const uint32_t forks_before = forks.count;
	const bool is_whole = put_conditions(decision);

	if (decision.is_lone || (decision.first < 0 && text.is_in_header(decision.token)))
		return;
	if (!decision.unmeasured.empty() || !is_whole) {
		put_skipped(decision,
			    !decision.unmeasured.empty() ? decision.unmeasured.c_str() :
			    forks.count == forks_before	 ? "it is in code that cannot be reached" :
							   "one of its ways cannot be taken");
		return;
	}

	const Place place = text.place(decision.expr->getSourceRange());
	Words &out = decisions.add();
	List conditions, vectors;

	for (const Condition &condition : decision.conditions) {
		const Place own = text.place(condition.fork.expr->getSourceRange());
		const Place &at = own.start.file == place.start.file ? own : place;
		Words &one = conditions.add();

		one.word(at.start.number).word(at.column);
		one.word(string(text.text_with_macro(condition.fork.expr)));
		for (const int step : condition.next)
			one.word(condition.matters ? step : DOES_NOT_MATTER);
	}
	for (unsigned int i = 0; decision.first >= 0 && i < decision.vectors_from(decision.first);
	     i++)
		vectors.add().append(count(decision.vector_points + static_cast<int>(i)));
	put_place(out, place, text.identity(decision.token));
	out.word((decision.in_header ? IN_HEADER : 0) | (decision.is_negated ? IS_NEGATED : 0))
		.word(string(text.text_with_macro(decision.expr)));
	out.append(conditions.whole()).append(vectors.whole());
}

void Describer::put_switch(const Switch &choice)
{
	std::string identity = text.identity(choice.fork.token);
	List ways;

	for (const Target &target : choice.targets) {
		std::string name;

		if (!has(target.point))
			continue;
		for (const SwitchCase *label : target.labels) {
			const auto *values = dyn_cast<CaseStmt>(label);

			name += name.empty() ? "" : ": ";
			name += values ? "case " + text.text(values->getLHS()) : "default";
			if (values && values->getRHS())
				name += " ... " + text.text(values->getRHS());
		}
		identity += name + ";";
		ways.add().word(string(name)).append(count(target.point));
	}
	if (ways.count > 1)
		put_fork(choice.fork, identity, IS_SWITCH | (choice.in_header ? IN_HEADER : 0),
			 ways);
}

void Describer::put_regions(const Body &body)
{
	for (const Region &region : body.regions) {
		if (!has(region.point))
			continue;

		const Place place = text.place(region.range);
		Words &out = regions.add();

		put_place(out, place,
			  place.in_macro ?
				  text.identity(region.token) + std::to_string(region.ordinal) :
				  "");
		out.word((region.in_header ? IN_HEADER : 0) | (place.in_macro ? IN_MACRO : 0));
		out.append(count(region.point));
	}
}

/* Its lines are in the notes if it was compiled. Otherwise they take the place of its stops. */
void Describer::put_function(const Body &body, uint32_t index, const Counted *compiled)
{
	std::set<Line> own_lines;
	List lines, uses;
	Words out;

	counted = compiled;
	forks = regions = decisions = {};
	if (index != IS_NOT_COMPILED) {
		for (const unsigned int decision : body.decisions)
			put_decision(unit.decisions[decision]);
		for (const unsigned int choice : body.switches)
			put_switch(unit.switches[choice]);
		put_regions(body);
	}
	for (unsigned int i = body.first_point; index == IS_UNUSED && i < body.end_point; i++) {
		if (const Line line = unit.points[i].line;
		    line.number && own_lines.insert(line).second)
			lines.add().word(line.file).word(line.number).word(0);
	}
	for (size_t i = 0; compiled && i < compiled->stops.size(); i++) {
		const auto &[line, block] = compiled->stops[i];

		lines.add().word(line.file).word(line.number).word(block);
	}
	for (size_t i = 0; compiled && i < compiled->uses.size(); i++) {
		const Use &use = compiled->uses[i];
		Words &one = uses.add().word(use.block).word(use.line).word(string(use.name));

		one.word((use.is_defined ? IS_DEFINED : 0) | (use.through_header ? IN_HEADER : 0));
	}
	out.word(index).word(string(body.name)).word(body.start.file).word(body.start.number);
	out.append(lines.whole()).append(forks.whole()).append(regions.whole());
	functions.add().part(out.append(decisions.whole()).append(uses.whole()));
}

/*
 * Nothing uses it, whatever the configuration. The kernel's "inline" says "maybe
 * unused" too, but on another function that means that some configuration uses it.
 */
static bool is_unused(const FunctionDecl *function)
{
	return !function->isReferenced() && !function->isUsed() &&
	       (function->isInlineSpecified() || !function->hasAttr<UnusedAttr>());
}

/* One of the user's that nothing uses never ran, and nor did what only such a one uses. */
void Describer::put_uncompiled(const std::vector<Counted> &compiled)
{
	llvm::DenseMap<const FunctionDecl *, const Body *> left;
	std::vector<const FunctionDecl *> unused;

	for (const Body &body : unit.bodies) {
		if (body.is_own && !body.decl->hasAttr<NoProfileFunctionAttr>())
			left[body.decl->getCanonicalDecl()] = &body;
		if (body.is_own && is_unused(body.decl))
			unused.push_back(body.decl);
	}
	for (const Counted &function : compiled)
		left.erase(unit.bodies[function.body].decl->getCanonicalDecl());
	for (size_t i = 0; i < unused.size(); i++) {
		if (const Body *body = left.lookup(unused[i]->getCanonicalDecl())) {
			left.erase(unused[i]->getCanonicalDecl());
			put_function(*body, IS_UNUSED, nullptr);
			llvm::append_range(unused, body->callees);
		}
	}
	for (const Body &body : unit.bodies) {
		const bool is_barred = body.decl->hasAttr<NoProfileFunctionAttr>();

		if (!is_barred && !left.count(body.decl->getCanonicalDecl()))
			continue;
		if (!is_barred)
			put_function(body, IS_NOT_COMPILED, nullptr);
		for (const unsigned int decision : body.decisions)
			put_skipped(unit.decisions[decision],
				    is_barred ? "its function must not be instrumented" :
						"no measured code uses its function");
	}
}

Words Describer::describe(const std::vector<Counted> &compiled)
{
	List files;

	for (size_t i = 0; i < compiled.size(); i++)
		put_function(unit.bodies[compiled[i].body], i, &compiled[i]);
	put_uncompiled(compiled);
	for (const unsigned int decision : unit.unevaluated)
		put_skipped(unit.decisions[decision], unit.decisions[decision].unmeasured);
	for (const std::string &file : unit.files)
		files.add().word(string(file));
	return Words()
		.word(DESCRIPTION_VERSION)
		.string(strings)
		.append(files.whole())
		.append(functions.whole())
		.append(skipped.whole());
}

Words Unit::describe(const std::vector<Counted> &functions)
{
	return Describer(*this).describe(functions);
}
} // namespace kerncov::ast
