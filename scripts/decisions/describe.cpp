// SPDX-License-Identifier: GPL-2.0
/*
 * What a report needs to know of a unit's decisions. It goes in a section that
 * is not loaded, as the coverage mapping does. Documentation/formats.rst has
 * the format.
 */
#include <llvm/ADT/StringExtras.h>

#include "decisions.hpp"

namespace kerncov
{
template <typename... Fields> static void put_fields(std::string &out, const Fields &...fields)
{
	((out += llvm::Twine(fields).str() + '\0'), ...);
}

static bool is_in_include(const std::string &file)
{
	return llvm::StringRef(file).contains("/include/");
}

/* Why @decision has no counters although it may need them, or "". */
static std::string why_unmeasured(const Decision &decision, const llvm::Function *function)
{
	if (!decision.unmeasured.empty() || decision.first_counter >= 0)
		return decision.unmeasured;
	if (!function || function->isDeclaration())
		return "no measured code uses its function";
	if (function->hasFnAttribute(llvm::Attribute::NoProfile))
		return "its function must not be instrumented";
	return decision.first < 0 ? "" : "it is in code that cannot be reached";
}

/*
 * Every unit sees thousands of decisions in the kernel's headers: in functions
 * that it does not use, and in what macros check while it is compiled.
 */
static bool is_noise(const Decision &decision, const llvm::Function *function)
{
	const bool compiled = function && !function->isDeclaration();

	if (decision.place.file.empty())
		return true;
	if (decision.first_counter >= 0 || !llvm::all_of(decision.written_in, is_in_include))
		return false;
	return !compiled || decision.first < 0;
}

std::string describe(const llvm::Module &module, const Decisions &decisions)
{
	std::string out;

	for (const Decision &decision : decisions) {
		const llvm::Function *function = module.getFunction(decision.function);
		const std::string unmeasured = why_unmeasured(decision, function);
		const Place &place = decision.place;

		if (is_noise(decision, function))
			continue;
		put_fields(out, "decision", place.file, place.line, place.column, place.last_line,
			   place.end_column, decision.identity, decision.text, unmeasured,
			   std::max(decision.first_counter, 0), decision.written_in.size());
		for (const std::string &file : decision.written_in)
			put_fields(out, file);
		put_fields(out, unmeasured.empty() ? decision.conditions.size() : 0);
		if (!unmeasured.empty())
			continue;
		for (const Condition &condition : decision.conditions) {
			const Place &at =
				condition.place.file == place.file ? condition.place : place;

			put_fields(out, at.line, at.column, condition.text);
			for (const int step : condition.next) {
				if (!condition.matters)
					put_fields(out, "-");
				else if (step < 0)
					put_fields(out, step == ENDS_TRUE ? "T" : "F");
				else
					put_fields(out, step);
			}
		}
	}
	return out;
}

/* Only the assembler can make a section that is not loaded. modpost allows one
 * of this name. */
void add_description(llvm::Module &module, const std::string &description, uint64_t hash)
{
	std::string content, code = ".pushsection .comment.kerncov, \"\", %progbits\n.ascii \"";

	put_fields(content, "unit 1", hash);
	for (const unsigned char c : content + description) {
		if (llvm::isPrint(static_cast<char>(c)) && c != '"' && c != '\\')
			code += static_cast<char>(c);
		else
			code += { '\\', static_cast<char>('0' + (c >> 6)),
				  static_cast<char>('0' + (c >> 3 & 7)),
				  static_cast<char>('0' + (c & 7)) };
	}
	module.appendModuleInlineAsm(code + "\"\n.popsection");
}
} // namespace kerncov
