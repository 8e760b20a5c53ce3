// SPDX-License-Identifier: GPL-2.0
/*
 * The plugin's place in clang 18 or later. It goes with clang's own flag:
 *
 *	-fprofile-instr-generate -fplugin=decisions.so
 */
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <llvm/Passes/PassBuilder.h>

#include "decisions.hpp"

namespace kerncov
{
namespace
{
struct CountVectors : llvm::PassInfoMixin<CountVectors> {
	std::shared_ptr<Decisions> decisions;

	static bool isRequired()
	{
		return true;
	}

	llvm::PreservedAnalyses run(llvm::Module &module,
				    llvm::ModuleAnalysisManager & /* unused */) const
	{
		count_vectors(module, *decisions);
		return llvm::PreservedAnalyses::none();
	}
};

class RecordDecisions : public clang::PluginASTAction
{
	ActionType getActionType() override
	{
		return AddBeforeMainAction;
	}

	bool ParseArgs(const clang::CompilerInstance & /* unused */,
		       const std::vector<std::string> & /* unused */) override
	{
		return true;
	}

	/*
	 * The pass comes after the one that counts arcs, which so sees none of its
	 * branches, and before clang gives the raw profile its records.
	 */
	std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
							      llvm::StringRef /* unused */) override
	{
		const CountVectors pass = { {}, std::make_shared<Decisions>() };

		compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back(
			[pass](llvm::PassBuilder &builder) {
				builder.registerPipelineStartEPCallback(
					[pass](llvm::ModulePassManager &passes, auto...) {
						passes.addPass(CountVectors(pass));
					});
			});
		return make_finder(compiler, pass.decisions);
	}
};

const clang::FrontendPluginRegistry::Add<RecordDecisions> registration("kerncov-decisions",
								       "record test vectors");
} // namespace
} // namespace kerncov
