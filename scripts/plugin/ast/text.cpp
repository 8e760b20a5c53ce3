// SPDX-License-Identifier: GPL-2.0
/* Where something is written, and how, whatever macros it has passed through. */
#include <clang/Lex/Lexer.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "ast.hpp"

namespace kerncov::ast
{
namespace path = llvm::sys::path;

Text::Text(CompilerInstance &compiler, std::vector<std::string> &files)
    : compiler(compiler), sources(compiler.getSourceManager()), files(files)
{
}

/* The line of the file that has @at, or of the macro's call. Files go by their debug names. */
Line Text::line(SourceLocation at)
{
	const PresumedLoc presumed = sources.getPresumedLoc(sources.getFileLoc(at));

	if (presumed.isInvalid())
		return {};

	const auto [found, is_new] = file_numbers.try_emplace(presumed.getFilename(), files.size());

	if (is_new) {
		llvm::SmallString<256> name = found->getKey();

		for (const auto &[from, to] :
		     llvm::reverse(compiler.getCodeGenOpts().DebugPrefixMap)) {
			if (path::replace_path_prefix(name, from, to))
				break;
		}
		files.emplace_back(name);
	}
	return { found->getValue(), presumed.getLine() };
}

/* Valid if @range is a stretch of a file: also as a macro's argument, or as all of its call. */
CharSourceRange Text::in_file(SourceRange range) const
{
	const CharSourceRange found = Lexer::makeFileCharRange(
		CharSourceRange::getTokenRange(range), sources, compiler.getLangOpts());
	SourceLocation begin = range.getBegin(), end = range.getEnd();

	if (found.isValid() || range.isInvalid())
		return found;
	/* After "##__VA_ARGS__", as in pr_err(), a macro in an argument is expanded last. */
	if (sources.isMacroBodyExpansion(begin))
		sources.isAtStartOfImmediateMacroExpansion(range.getBegin(), &begin);
	if (sources.isMacroBodyExpansion(end))
		sources.isAtEndOfImmediateMacroExpansion(
			end.getLocWithOffset(static_cast<int>(Lexer::MeasureTokenLength(
				sources.getSpellingLoc(end), sources, compiler.getLangOpts()))),
			&end);
	return SourceRange(begin, end) == range ? found : in_file({ begin, end });
}

/* The stretch of the innermost macro's definition that holds all of @range. */
CharSourceRange Text::in_macro(SourceRange range) const
{
	for (SourceLocation begin = range.getBegin(); begin.isMacroID();
	     begin = sources.getImmediateExpansionRange(begin).getBegin()) {
		for (SourceLocation end = range.getEnd(); end.isMacroID();
		     end = sources.getImmediateExpansionRange(end).getEnd()) {
			if (sources.getFileID(begin) == sources.getFileID(end) &&
			    sources.isMacroBodyExpansion(begin))
				return in_file({ sources.getSpellingLoc(begin),
						 sources.getSpellingLoc(end) });
		}
	}
	return {};
}

Place Text::place(SourceRange range)
{
	CharSourceRange found = in_file(range);
	const bool in_macro = found.isInvalid();

	if (in_macro)
		found = in_file(sources.getFileLoc(range.getBegin()));
	if (found.isInvalid())
		return {};
	return { line(found.getBegin()), sources.getPresumedColumnNumber(found.getBegin()),
		 sources.getPresumedLineNumber(found.getEnd()),
		 sources.getPresumedColumnNumber(found.getEnd()), in_macro };
}

static std::string one_line(llvm::StringRef text)
{
	llvm::SmallVector<llvm::StringRef, 16> words;

	llvm::SplitString(text, words);
	words.erase(std::remove(words.begin(), words.end(), "\\"), words.end());
	return llvm::join(words, " ");
}

/*
 * Where a file has @expr, which loses its parentheses. Those of a macro stay in
 * the result, since the macro's call is the better text.
 */
CharSourceRange Text::written(const Expr *&expr) const
{
	CharSourceRange best;

	for (;;) {
		const auto *parens = dyn_cast<ParenExpr>(expr->IgnoreImpCasts());
		const CharSourceRange found = in_file(expr->getSourceRange());

		if (found.isValid())
			best = found;
		if (!parens)
			return best;
		expr = parens->getSubExpr();
	}
}

std::string Text::text(const Expr *expr) const
{
	const CharSourceRange best = written(expr);

	return one_line(
		Lexer::getSourceText(best.isValid() ? best : in_macro(expr->getSourceRange()),
				     sources, compiler.getLangOpts()));
}

/* Likewise, with the macro that the file calls for it, if its text is that of a macro. */
std::string Text::text_with_macro(const Expr *expr) const
{
	if (const Expr *inner = expr; written(inner).isValid())
		return text(expr);

	const SourceLocation at = expr->IgnoreParenImpCasts()->getExprLoc();
	const CharSourceRange call = in_file(sources.getExpansionLoc(at));
	const CharSourceRange name = in_file(sources.getFileLoc(at));
	const bool is_argument = sources.getSpellingLoc(at) == name.getBegin();

	return text(expr) + " [in " +
	       Lexer::getSourceText(is_argument ? call : name, sources, compiler.getLangOpts())
		       .str() +
	       "]";
}

/* Whether ## has made @token, which is then in no file. */
bool Text::is_pasted(SourceLocation token) const
{
	return token.isMacroID() && sources.isWrittenInScratchSpace(sources.getSpellingLoc(token));
}

/*
 * Where @token is written, then the call of that macro, and so on outwards. The
 * copies that a macro makes of its argument are one piece of source, and get one.
 */
std::string Text::identity(SourceLocation token) const
{
	std::string places;

	for (;; token = sources.getImmediateMacroCallerLoc(token)) {
		if (!sources.isMacroArgExpansion(token) && !is_pasted(token))
			places += std::to_string(sources.getSpellingLineNumber(token)) + ":" +
				  std::to_string(sources.getSpellingColumnNumber(token)) + " ";
		if (token.isFileID())
			return places;
	}
}

/* @token, before it was passed to any macro. */
SourceLocation Text::outside_arguments(SourceLocation token) const
{
	while (sources.isMacroArgExpansion(token))
		token = sources.getImmediateSpellingLoc(token);
	return token;
}

/* Whether a macro's definition has @token. */
bool Text::is_in_macro(SourceLocation token) const
{
	return outside_arguments(token).isMacroID();
}

/* That macro's name, or "". */
llvm::StringRef Text::macro(SourceLocation token) const
{
	token = outside_arguments(token);
	return token.isMacroID() ?
		       Lexer::getImmediateMacroName(token, sources, compiler.getLangOpts()) :
		       "";
}

/* Whether all of @range is in one argument that a file gives to a macro. */
bool Text::is_argument(SourceRange range) const
{
	return sources.getFileLoc(range.getBegin()) != sources.getExpansionLoc(range.getBegin()) &&
	       in_file(range).isValid();
}

/* As in the tool: it is under a kernel's include/ or arch/<arch>/include/. */
static bool is_kernel_header(llvm::StringRef name)
{
	llvm::SmallString<256> file = name;

	if (name.empty() || llvm::sys::fs::make_absolute(file))
		return false;
	path::remove_dots(file, true);
	for (size_t at = 0; (at = file.find("/include/", at)) != llvm::StringRef::npos; at++) {
		llvm::StringRef root = file.substr(0, at);

		if (path::filename(path::parent_path(root)) == "arch")
			root = path::parent_path(path::parent_path(root));
		if (llvm::sys::fs::exists(root + "/include/linux/kconfig.h") ||
		    llvm::sys::fs::exists(root + "/include/generated/autoconf.h"))
			return true;
	}
	return false;
}

/* Whether the text of @token is in a header of the kernel's, or of the compiler's. */
bool Text::is_in_header(SourceLocation token)
{
	while (is_pasted(token))
		token = sources.getImmediateExpansionRange(outside_arguments(token)).getBegin();

	const SourceLocation spelled = sources.getSpellingLoc(token);
	const auto [found, is_new] = headers.try_emplace(sources.getFileID(spelled));

	if (is_new)
		found->second = sources.isInSystemHeader(spelled) ||
				is_kernel_header(sources.getFilename(spelled));
	return found->second;
}

bool Text::is_in_header(const Decl *declared)
{
	return is_in_header(sources.getExpansionLoc(declared->getLocation()));
}
} // namespace kerncov::ast
