// SPDX-License-Identifier: GPL-2.0
/*
 * The plugin's place in clang. It goes with clang's own flags, and each half is
 * loaded by a flag of its own:
 *
 *	-fprofile-arcs -ftest-coverage -fplugin=plugin.so -fpass-plugin=plugin.so
 *
 * Counters are atomic, unless "-mllvm -kerncov-counters=" chooses one of the ways in pieces.cpp.
 * With "-mllvm -kerncov-faults=FILE", the calls of that catalogue get switches.
 * With "-mllvm -kerncov-stamp-only", clang's own pass counts, and only its stamp is replaced.
 */
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Instrumentation/GCOVProfiler.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h> /* since LLVM 22 */
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include "ast/ast.hpp"
#include "ir/ir.hpp"

namespace kerncov
{
namespace
{
llvm::cl::opt<bool> stamp_only("kerncov-stamp-only",
			       llvm::cl::desc("Keep clang's own gcov counters"));

/* Of the unit that is being compiled. */
std::unique_ptr<ast::Unit> marks;

class MarkSource : public clang::PluginASTAction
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

	std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
							      llvm::StringRef /* unused */) override
	{
		/* Only what the other half finds compiled is described. */
		compiler.getCodeGenOpts().ClearASTBeforeBackend = false;
		marks = std::make_unique<ast::Unit>(compiler);
		marks->has_switches = ir::wants_switches();
		if (stamp_only || compiler.getCodeGenOpts().PassPlugins.empty())
			return std::make_unique<clang::ASTConsumer>();
		return ast::make_consumer(*marks);
	}
};

const clang::FrontendPluginRegistry::Add<MarkSource> registration("kerncov", "mark the source");

struct Step : llvm::PassInfoMixin<Step> {
	void (*action)(llvm::Module &, Marks &);

	static bool isRequired()
	{
		return true;
	}

	llvm::PreservedAnalyses run(llvm::Module &module,
				    llvm::ModuleAnalysisManager & /* unused */) const
	{
		if (marks)
			action(module, *marks);
		else if (action != ir::lower_increments)
			module.getContext().emitError(
				"kerncov's plugin needs -fplugin as well as -fpass-plugin");
		return llvm::PreservedAnalyses::none();
	}
};
} // namespace

/* A plugin's passes come before clang's own at each point. */
static void register_passes(llvm::PassBuilder &builder)
{
	auto step = [](void (*action)(llvm::Module &, Marks &)) {
		return [action](llvm::ModulePassManager &passes, auto...) {
			passes.addPass(Step{ {}, action });
		};
	};

	if (stamp_only) {
		builder.registerOptimizerLastEPCallback(step(ir::replace_stamp));
		return;
	}
	builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
		[](llvm::StringRef pass, const llvm::Any &) {
			return pass != llvm::GCOVProfilerPass::name();
		});
	builder.registerPipelineStartEPCallback(step(ir::instrument));
	builder.registerOptimizerLastEPCallback(step(ir::lower_increments));
}
} // namespace kerncov

extern "C" LLVM_ATTRIBUTE_WEAK llvm::PassPluginLibraryInfo llvmGetPassPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, "kerncov", "1", kerncov::register_passes };
}
