// SPDX-License-Identifier: GPL-2.0
/*
 * The pass's place in clang. It goes with clang's own flags:
 *
 *	-fprofile-arcs -ftest-coverage -fpass-plugin=exact.so
 *
 * A plugin cannot see -fprofile-update=atomic. "-mllvm -gcov-atomic-counter" says it again.
 */
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Instrumentation/GCOVProfiler.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h> /* since LLVM 22 */
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include "exact.hpp"

namespace kerncov
{
static bool is_measurable(const Function &function)
{
	const DISubprogram *definition = function.getSubprogram();

	return !function.isDeclaration() && !is_unmeasured(function) &&
	       !function.hasFnAttribute(Attribute::Naked) && definition && definition->getLine() &&
	       !definition->isArtificial();
}

static void instrument(Module &module, StringRef notes_path, StringRef data_path)
{
	unsigned int nr_counters = 0, first = 0;
	std::vector<Graph> graphs;
	Sources sources;

	for (Function &function : module) {
		if (!is_measurable(function))
			continue;
		if (function.hasPersonalityFn()) {
			module.getContext().emitError("kerncov cannot count " + function.getName() +
						      " exactly, as it handles exceptions");
			return;
		}
		graphs.push_back(build_graph(function, sources));
		choose_counters(graphs.back());
		nr_counters += graphs.back().nr_counters;
	}

	auto *type = ArrayType::get(Type::getInt64Ty(module.getContext()), nr_counters);
	auto *counters = new GlobalVariable(module, type, false, GlobalValue::InternalLinkage,
					    Constant::getNullValue(type), "__llvm_gcov_ctr");

	for (const Graph &graph : graphs) {
		mark_arcs(graph, counters, first);
		first += graph.nr_counters;
	}
	add_constructor(module, data_path, write_notes(module, notes_path, graphs, sources), graphs,
			counters);
}

namespace
{
struct Instrument : PassInfoMixin<Instrument> {
	static bool isRequired()
	{
		return true;
	}

	static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /* unused */)
	{
		/* clang's flags leave the names of the notes and the counts here. */
		NamedMDNode *request = module.getNamedMetadata("llvm.gcov");

		if (!request)
			return PreservedAnalyses::all();

		auto name = [&](unsigned int i) {
			return cast<MDString>(request->getOperand(0)->getOperand(i))->getString();
		};

		copy_helpers_of_unmeasured(module);
		instrument(module, name(0), name(1));
		module.eraseNamedMetadata(request);
		return PreservedAnalyses::none();
	}
};

struct LowerMarks : PassInfoMixin<LowerMarks> {
	static bool isRequired()
	{
		return true;
	}

	static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /* unused */)
	{
		lower_marks(module, GCOVOptions::getDefault().Atomic);
		return PreservedAnalyses::none();
	}
};
} // namespace

/* A plugin's passes come before clang's own at each point. */
static void register_passes(PassBuilder &builder)
{
	builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
		[](StringRef pass, const Any &) { return pass != GCOVProfilerPass::name(); });
	builder.registerPipelineStartEPCallback(
		[](ModulePassManager &passes, auto...) { passes.addPass(Instrument()); });
	builder.registerOptimizerLastEPCallback(
		[](ModulePassManager &passes, auto...) { passes.addPass(LowerMarks()); });
}
} // namespace kerncov

extern "C" LLVM_ATTRIBUTE_WEAK llvm::PassPluginLibraryInfo llvmGetPassPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, "kerncov", "1", kerncov::register_passes };
}
