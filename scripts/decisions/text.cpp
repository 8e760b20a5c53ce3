// SPDX-License-Identifier: GPL-2.0
/* Where an expression is written, and how, whatever macros it has passed
 * through. */
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "decisions.hpp"

namespace kerncov
{
using clang::CharSourceRange;
using clang::Lexer;
using clang::SourceLocation;
using clang::SourceRange;

Text::Text(clang::CompilerInstance &compiler)
    : compiler(compiler), sources(compiler.getSourceManager())
{
}

/* As the coverage mapping names the file. */
std::string Text::path(SourceLocation at) const
{
	llvm::SmallString<256> name = sources.getFilename(at);

	if (name.empty() || llvm::sys::fs::make_absolute(name))
		return "";
	llvm::sys::path::remove_dots(name, true);
	for (const auto &[from, to] : llvm::reverse(compiler.getCodeGenOpts().CoveragePrefixMap)) {
		if (llvm::sys::path::replace_path_prefix(name, from, to))
			break;
	}
	return std::string(name);
}

/* Valid if @range is a stretch of a file: also as a macro's argument, or as all
 * of its call. */
CharSourceRange Text::in_file(SourceRange range) const
{
	return Lexer::makeFileCharRange(CharSourceRange::getTokenRange(range), sources,
					compiler.getLangOpts());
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

/* What is only part of a macro has the place of the macro's name. */
Place Text::place(SourceRange range) const
{
	CharSourceRange found = in_file(range);

	if (found.isInvalid())
		found = in_file(sources.getFileLoc(range.getBegin()));
	if (found.isInvalid())
		return {};
	return { path(found.getBegin()), sources.getSpellingLineNumber(found.getBegin()),
		 sources.getSpellingColumnNumber(found.getBegin()),
		 sources.getSpellingLineNumber(found.getEnd()),
		 sources.getSpellingColumnNumber(found.getEnd()) };
}

static std::string one_line(llvm::StringRef text)
{
	llvm::SmallVector<llvm::StringRef, 16> words;

	llvm::SplitString(text, words);
	llvm::erase(words, "\\");
	return llvm::join(words, " ");
}

/* Without the parentheses around it, unless they are a macro's and the call is
 * the better text. */
std::string Text::text(const clang::Expr *expr) const
{
	const clang::LangOptions &language = compiler.getLangOpts();
	CharSourceRange best;

	for (;;) {
		const auto *parens = llvm::dyn_cast<clang::ParenExpr>(expr->IgnoreImpCasts());
		const CharSourceRange found = in_file(expr->getSourceRange());

		if (found.isValid())
			best = found;
		if (!parens)
			break;
		expr = parens->getSubExpr();
	}
	if (best.isValid())
		return one_line(Lexer::getSourceText(best, sources, language));

	const CharSourceRange call = in_file(sources.getExpansionLoc(expr->getExprLoc()));
	const CharSourceRange name = in_file(sources.getFileLoc(expr->getExprLoc()));
	const bool is_argument = sources.getSpellingLoc(expr->getExprLoc()) == name.getBegin();

	return one_line(Lexer::getSourceText(in_macro(expr->getSourceRange()), sources, language)) +
	       " [in " + Lexer::getSourceText(is_argument ? call : name, sources, language).str() +
	       "]";
}

/*
 * Where @token is written, then the call of that macro, and so on outwards. The
 * copies that a macro makes of its argument are one piece of source, and get
 * one.
 */
std::string Text::identity(SourceLocation token) const
{
	std::string places;

	for (;; token = sources.getImmediateMacroCallerLoc(token)) {
		if (!sources.isMacroArgExpansion(token))
			places += std::to_string(sources.getSpellingLineNumber(token)) + ":" +
				  std::to_string(sources.getSpellingColumnNumber(token)) + " ";
		if (token.isFileID())
			return places;
	}
}

std::string Text::written_in(SourceLocation token) const
{
	const std::string file = path(sources.getSpellingLoc(token));

	/* A macro from the command line, or pasted tokens, have no file. */
	return file.empty() ? path(sources.getFileLoc(token)) : file;
}
} // namespace kerncov
