// SPDX-License-Identifier: GPL-2.0
/* Marking a unit's functions, just before clang compiles each. */
#include <clang/AST/Attr.h>
#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Path.h>

#include "ast.hpp"

namespace kerncov::ast
{
namespace
{
class Consumer : public ASTConsumer, public RecursiveASTVisitor<Consumer>
{
public:
	explicit Consumer(Unit &unit) : unit(unit), nodes(unit.compiler.getASTContext())
	{
	}

	bool HandleTopLevelDecl(DeclGroupRef group) override;
	void HandleTagDeclDefinition(TagDecl *tag) override;
	void HandleTranslationUnit(ASTContext &context) override;
	bool VisitBinaryOperator(BinaryOperator *binary);

private:
	void claim(Expr *expr);

	Unit &unit;
	Nodes nodes;
	std::vector<FunctionDecl *> deferred; /* in headers; clang compiles them last, if at all */
	std::vector<Decl *> own;	      /* not in headers */
};

class LineWatcher : public PPCallbacks
{
public:
	explicit LineWatcher(Unit &unit) : unit(unit)
	{
	}

	void MacroExpands(const Token &name, const MacroDefinition & /* unused */,
			  SourceRange /* unused */, const MacroArgs * /* unused */) override
	{
		const SourceManager &sources = unit.compiler.getSourceManager();

		if (!name.getIdentifierInfo()->isStr("__LINE__"))
			return;

		/* In a macro, it is the line on which the outermost call ends. */
		const PresumedLoc place = sources.getPresumedLoc(
			sources.getExpansionRange(name.getLocation()).getEnd());

		if (place.isValid())
			unit.line_macros.emplace(llvm::sys::path::filename(place.getFilename()),
						 place.getLine());
	}

private:
	Unit &unit;
};
} // namespace

bool Consumer::HandleTopLevelDecl(DeclGroupRef group)
{
	for (Decl *declared : group) {
		ASTContext &context = declared->getASTContext();
		auto *function = dyn_cast<FunctionDecl>(declared);
		const bool in_header = unit.text.is_in_header(declared);

		if (!in_header)
			own.push_back(declared);
		if (!function || !function->doesThisDeclarationHaveABody() ||
		    function->hasAttr<NakedAttr>() ||
		    unit.compiler.getDiagnostics().hasErrorOccurred())
			continue;
		if (in_header && !context.DeclMustBeEmitted(function))
			deferred.push_back(function);
		else
			Marker(unit, nodes, function).mark_function();
	}
	return true;
}

/* No declaration leads to a type that an expression defines, as BUILD_BUG_ON_ZERO() does. */
void Consumer::HandleTagDeclDefinition(TagDecl *tag)
{
	if (!unit.text.is_in_header(tag))
		own.push_back(tag);
}

void Consumer::claim(Expr *expr)
{
	bool negated = false;

	if (const BinaryOperator *logical = operator_within(expr, negated)) {
		unit.claimed.insert(logical->getOperatorLoc());
		claim(logical->getLHS());
		claim(logical->getRHS());
	}
}

/* Each && and || ends up in a decision, if only in one that is not measured. */
bool Consumer::VisitBinaryOperator(BinaryOperator *binary)
{
	const SourceLocation token = binary->getOperatorLoc();

	if (!as_logical(binary) || unit.claimed.contains(token) || unit.text.is_in_header(token))
		return true;
	claim(binary);
	unit.unevaluated.push_back(unit.decisions.size());
	unit.decisions.push_back({ binary, token });
	unit.decisions.back().unmeasured =
		"only the compiler evaluates it, as in sizeof or a static initialiser";
	return true;
}

void Consumer::HandleTranslationUnit(ASTContext & /* unused */)
{
	if (unit.compiler.getDiagnostics().hasErrorOccurred())
		return;
	for (FunctionDecl *function : deferred) {
		if (function->isUsed() || function->isReferenced())
			Marker(unit, nodes, function).mark_function();
	}
	for (Decl *declared : own)
		TraverseDecl(declared);
}

std::unique_ptr<ASTConsumer> make_consumer(Unit &unit)
{
	unit.compiler.getPreprocessor().addPPCallbacks(std::make_unique<LineWatcher>(unit));
	return std::make_unique<Consumer>(unit);
}

Unit::Unit(CompilerInstance &compiler) : compiler(compiler), text(compiler, files)
{
	for (const llvm::StringRef word : compiler.getCodeGenOpts().CommandLineArgs) {
		if (!word.contains("-diagnostics") && !word.contains("-fmessage-length"))
			(flags += word) += '\n';
	}
}

/* Kbuild compiles a unit again only for the options that it uses, so autoconf.h is left out. */
uint32_t Unit::text_checksum() const
{
	const SourceManager &sources = compiler.getSourceManager();
	llvm::DenseSet<const SrcMgr::ContentCache *> seen;
	uint32_t sum = 0;

	for (unsigned int i = 0; i < sources.local_sloc_entry_size(); i++) {
		const SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(i);

		if (!entry.isFile() || !entry.getFile().getContentCache().OrigEntry ||
		    !seen.insert(&entry.getFile().getContentCache()).second ||
		    llvm::sys::path::filename(entry.getFile().getName()) == "autoconf.h")
			continue;
		if (const auto text = entry.getFile().getContentCache().getBufferDataIfLoaded())
			sum = checksum(*text, sum);
	}
	return sum;
}
} // namespace kerncov::ast
