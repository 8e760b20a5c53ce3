// SPDX-License-Identifier: GPL-2.0
/* What a switch needs to know of a call: how the user wrote it, and how its callee is declared. */
#include <clang/Lex/Lexer.h>

#include "ast.hpp"

namespace kerncov::ast
{
static bool is_gfp(QualType type)
{
	for (const TypedefType *named; (named = type->getAs<TypedefType>());) {
		if (named->getDecl()->getName() == "gfp_t")
			return true;
		type = named->desugar();
	}
	return false;
}

void Marker::note_call(const CallExpr *call)
{
	const FunctionDecl *declared = call->getDirectCallee();

	if (!unit.has_switches || !declared)
		return;

	const std::string name = declared->getNameAsString();
	Callee &callee = unit.callees[name];

	callee.nr_parameters = declared->getNumParams();
	callee.in_header = unit.text.is_in_header(declared->getFirstDecl());
	for (const ParmVarDecl *parameter : declared->parameters()) {
		if (is_gfp(parameter->getType()))
			callee.gfp = parameter->getFunctionScopeIndex() + 1;
	}
	if (in_header)
		return;

	const SourceLocation word =
		sources.getFileLoc(call->getCallee()->IgnoreParenImpCasts()->getExprLoc());
	const StringRef text = Lexer::getSourceText(CharSourceRange::getTokenRange(word), sources,
						    context.getLangOpts());

	/* For a call in a macro's argument, clang's releases give one place or the other. */
	for (const SourceLocation at : { sources.getExpansionLoc(call->getExprLoc()),
					 sources.getFileLoc(call->getExprLoc()) })
		body.calls.try_emplace({ sources.getPresumedLineNumber(at),
					 sources.getPresumedColumnNumber(at), name },
				       Written{ text.str(), sources.getPresumedLineNumber(word) });
}
} // namespace kerncov::ast
