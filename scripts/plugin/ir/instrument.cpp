// SPDX-License-Identifier: GPL-2.0
/* All that is done to a unit before the optimiser sees it. */
#include "ir.hpp"

namespace kerncov::ir
{
static const char REQUEST[] = "llvm.gcov";

/* clang's flags leave the names of the notes and the counts in the module. "" without them. */
StringRef requested(const Module &module, unsigned int which)
{
	const NamedMDNode *request = module.getNamedMetadata(REQUEST);

	return request ? cast<MDString>(request->getOperand(0)->getOperand(which))->getString() :
			 "";
}

/* None if the compiler made the function up. */
static int first_point(const Function &function)
{
	for (const Instruction &inst : instructions(function)) {
		if (point_of(inst) != NO_POINT)
			return point_of(inst);
	}
	return NO_POINT;
}

static void add_counters(Module &module, Marks &marks)
{
	uint32_t stamp = make_stamp(module, marks);
	unsigned int nr_counters = 0, first = 0;
	std::vector<Graph> graphs;

	for (Function &function : module) {
		if (!function.isDeclaration())
			remove_dead_blocks(function);
	}

	const Functions dead = find_dead_functions(module);

	for (Function &function : module) {
		const int point = is_unmeasured(function) ? NO_POINT : first_point(function);

		if (point == NO_POINT || dead.count(&function))
			continue;
		if (function.hasPersonalityFn()) {
			module.getContext().emitError("kerncov cannot count " + function.getName() +
						      " exactly, as it handles exceptions");
			return;
		}
		graphs.push_back(build_graph(function, marks.points[point].body, marks));
		choose_counters(graphs.back());
		nr_counters += graphs.back().nr_counters;
	}

	auto *type = ArrayType::get(Type::getInt64Ty(module.getContext()), nr_counters);
	auto *counters = new GlobalVariable(module, type, false, GlobalValue::InternalLinkage,
					    Constant::getNullValue(type), COUNTERS);

	for (const Graph &graph : graphs) {
		count_arcs(graph, counters, first);
		first += graph.nr_counters;
	}
	stamp = write_notes(module, requested(module, NOTES_PATH), stamp, graphs, marks,
			    fingerprints(module, marks, graphs, counters, dead));
	add_constructor(module, requested(module, DATA_PATH), stamp, graphs, counters);
}

void instrument(Module &module, Marks &marks)
{
	if (NamedMDNode *request = module.getNamedMetadata(REQUEST)) {
		copy_helpers_of_unmeasured(module);
		add_counters(module, marks);
		module.eraseNamedMetadata(request);
	}
	remove_marks(module);
	if (marks.has_switches)
		add_switches(module, marks);
}
} // namespace kerncov::ir
