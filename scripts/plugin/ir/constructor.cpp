// SPDX-License-Identifier: GPL-2.0
/* Telling the runtime of the counters, by the calls and under the names that clang uses. */
#include <llvm/Config/llvm-config.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "ir.hpp"

namespace kerncov::ir
{
/* The table has a row for each function. */
enum { COLUMN_CHECKSUM, COLUMN_FIRST_COUNTER, COLUMN_NR_COUNTERS, NR_COLUMNS };

/* Start a function that the runtime calls through a pointer, and point @builder into it. */
static Function *start_callback(Module &module, IRBuilder<> &builder, StringRef name)
{
	Function *function =
		Function::createWithDefaultAttr(FunctionType::get(builder.getVoidTy(), false),
						GlobalValue::InternalLinkage, 0, name, &module);

	for (const auto kind : { Attribute::NoInline, Attribute::NoProfile, Attribute::NoRedZone,
				 Attribute::NoUnwind, Attribute::OptimizeForSize })
		function->addFnAttr(kind);
#if LLVM_VERSION_MAJOR >= 16
	setKCFIType(module, *function, "_ZTSFvvE");
#endif
	builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
	return function;
}

static void call_runtime(IRBuilder<> &builder, StringRef name, ArrayRef<Value *> args = {})
{
	Module *module = builder.GetInsertBlock()->getModule();
	SmallVector<Type *, 3> types;

	for (const Value *arg : args)
		types.push_back(arg->getType());
	builder.CreateCall(module->getOrInsertFunction(
				   name, FunctionType::get(builder.getVoidTy(), types, false)),
			   args);
}

static GlobalVariable *add_table(Module &module, const std::vector<Graph> &graphs)
{
	std::vector<uint32_t> cells;
	uint32_t first = 0;

	for (const Graph &graph : graphs) {
		cells.insert(cells.end(), { graph.checksum, first, graph.nr_counters });
		first += graph.nr_counters;
	}

	Constant *content = ConstantDataArray::get(module.getContext(), cells);

	return new GlobalVariable(module, content->getType(), true, GlobalValue::InternalLinkage,
				  content, "__llvm_gcov_functions");
}

/* Add a loop that gives the runtime each row of @table. */
static void describe_functions(IRBuilder<> &builder, GlobalVariable *table, uint32_t stamp,
			       GlobalVariable *counters)
{
	const uint32_t nr_rows = table->getValueType()->getArrayNumElements() / NR_COLUMNS;
	BasicBlock *before = builder.GetInsertBlock();
	BasicBlock *loop = BasicBlock::Create(builder.getContext(), "", before->getParent());
	BasicBlock *after = BasicBlock::Create(builder.getContext(), "", before->getParent());

	builder.CreateBr(loop);
	builder.SetInsertPoint(loop);

	PHINode *row = builder.CreatePHI(builder.getInt32Ty(), 2);
	auto element = [&](GlobalVariable *array, Value *index) {
		return builder.CreateInBoundsGEP(array->getValueType(), array,
						 { builder.getInt32(0), index });
	};
	auto cell = [&](uint32_t column) {
		Value *start = builder.CreateNSWMul(row, builder.getInt32(NR_COLUMNS));
		Value *index = builder.CreateNSWAdd(start, builder.getInt32(column));

		return builder.CreateLoad(builder.getInt32Ty(), element(table, index));
	};

	call_runtime(builder, "llvm_gcda_emit_function",
		     { row, cell(COLUMN_CHECKSUM), builder.getInt32(stamp) });
	call_runtime(builder, "llvm_gcda_emit_arcs",
		     { cell(COLUMN_NR_COUNTERS), element(counters, cell(COLUMN_FIRST_COUNTER)) });

	Value *next = builder.CreateNSWAdd(row, builder.getInt32(1));

	row->addIncoming(builder.getInt32(0), before);
	row->addIncoming(next, loop);
	builder.CreateCondBr(builder.CreateICmpULT(next, builder.getInt32(nr_rows)), loop, after);
	builder.SetInsertPoint(after);
}

void add_constructor(Module &module, StringRef data_path, uint32_t stamp,
		     const std::vector<Graph> &graphs, GlobalVariable *counters)
{
	IRBuilder<> builder(module.getContext());
	Function *writeout = start_callback(module, builder, "__llvm_gcov_writeout");
	GlobalVariable *name = builder.CreateGlobalString(data_path);

	call_runtime(builder, "llvm_gcda_start_file",
		     { builder.CreateConstInBoundsGEP2_32(name->getValueType(), name, 0, 0),
		       builder.getInt32(GCOV_VERSION), builder.getInt32(stamp) });
	if (GlobalVariable *pieces = add_pieces(module, counters))
		call_runtime(builder, "kerncov_gcda_pieces", { pieces });
	if (!graphs.empty())
		describe_functions(builder, add_table(module, graphs), stamp, counters);
	call_runtime(builder, "llvm_gcda_summary_info");
	call_runtime(builder, "llvm_gcda_end_file");
	builder.CreateRetVoid();

	Function *reset = start_callback(module, builder, "__llvm_gcov_reset");

	builder.CreateMemSet(counters, builder.getInt8(0),
			     8 * counters->getValueType()->getArrayNumElements(), Align(8));
	builder.CreateRetVoid();

	Function *constructor = start_callback(module, builder, "__llvm_gcov_init");

	call_runtime(builder, "llvm_gcov_init", { writeout, reset });
	builder.CreateRetVoid();
	appendToGlobalCtors(module, constructor, 0);
}
} // namespace kerncov::ir
