// SPDX-License-Identifier: GPL-2.0
/*
 * The pass's place in clang. It goes with clang's own flags:
 *
 *	-fprofile-arcs -ftest-coverage -fpass-plugin=exact.so
 *
 * A plugin cannot see -fprofile-update=atomic. "-mllvm -gcov-atomic-counter" says it again.
 *
 * With "-fplugin=exact.so -mllvm -kerncov-stamp-only" as well, clang's own pass
 * counts, and this one only replaces its stamp.
 */
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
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
	uint32_t stamp = make_stamp(module, notes_path);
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
	stamp = write_notes(module, notes_path, stamp, graphs, sources);
	add_constructor(module, data_path, stamp, graphs, counters);
}

enum { NOTES_PATH, DATA_PATH };

/* clang's flags leave the names of the notes and the counts in @request. */
static StringRef requested(const NamedMDNode *request, unsigned int which)
{
	return cast<MDString>(request->getOperand(0)->getOperand(which))->getString();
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
		NamedMDNode *request = module.getNamedMetadata("llvm.gcov");

		if (!request)
			return PreservedAnalyses::all();

		copy_helpers_of_unmeasured(module);
		instrument(module, requested(request, NOTES_PATH), requested(request, DATA_PATH));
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

struct ReplaceStamp : PassInfoMixin<ReplaceStamp> {
	static bool isRequired()
	{
		return true;
	}

	static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /* unused */)
	{
		if (const NamedMDNode *request = module.getNamedMetadata("llvm.gcov"))
			replace_stamp(module, requested(request, NOTES_PATH));
		return PreservedAnalyses::none();
	}
};

cl::opt<bool> stamp_only("kerncov-stamp-only", cl::desc("Keep clang's own gcov counters"));
} // namespace

/* A plugin's passes come before clang's own at each point. */
static void register_passes(PassBuilder &builder)
{
	if (stamp_only) {
		builder.registerOptimizerLastEPCallback(
			[](ModulePassManager &passes, auto...) { passes.addPass(ReplaceStamp()); });
		return;
	}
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
