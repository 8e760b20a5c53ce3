// SPDX-License-Identifier: GPL-2.0
/*
 * What takes the place of each stand-in, once the optimiser is done. No increment can
 * be lost: it is atomic, or else one instruction on memory that no other CPU writes.
 */
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/Regex.h>

#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
/* Lowers those of one function. */
class Lowering
{
public:
	explicit Lowering(Function &function);
	void lower(Instruction &stand_in);

private:
	Value *base_address(unsigned int piece);
	Value *base(unsigned int piece);
	void in_copy(unsigned int piece, uint64_t offset);
	void moved(unsigned int piece, Value *counter);
	void add_atomically(Value *address);
	void assemble(Type *result, const Twine &code, StringRef constraints,
		      ArrayRef<Value *> operands);

	Function &function;
	Module &module;
	IRBuilder<> builder;
	GlobalVariable *pieces;
	Counting way;
	SmallDenseMap<unsigned int, Value *> bases;
};
} // namespace

/* Whether inline assembly in @function points %gs somewhere else. */
static bool changes_gs(const Function &function)
{
	static const Regex writes("swapgs|wrgsbase|(,|pop[lqw]?)[ \t]*%gs([^:]|$)");

	return any_of(instructions(function), [](const Instruction &inst) {
		const auto *call = dyn_cast<CallBase>(&inst);
		const auto *code = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;

		return code && StringRef(code->getAsmString()).contains("gs") &&
		       writes.match(code->getAsmString());
	});
}

/* Code in other sections may be running when a boot moves its counters, or be discarded. */
static bool is_ordinary_text(const Function &function)
{
	const StringRef section = function.getSection();

	return section.empty() || section == ".sched.text" || section == ".spinlock.text";
}

Lowering::Lowering(Function &function)
    : function(function), module(*function.getParent()), builder(function.getContext()),
      pieces(module.getNamedGlobal(PIECES)), way(counting())
{
	if ((way == PER_CPU_LATER && !is_ordinary_text(function)) ||
	    ((way == PER_CPU || way == PER_CPU_LATER) && changes_gs(function)) ||
	    (way == ONE_CPU && !is_x86(module)))
		way = ATOMIC;
}

template <typename Access> static Access *unsanitized(Access *access)
{
	access->setMetadata("nosanitize", MDNode::get(access->getContext(), {}));
	return access;
}

void Lowering::add_atomically(Value *address)
{
	Type *pointer = module.getNamedGlobal(COUNTERS)->getType();

#if LLVM_VERSION_MAJOR < 17
	pointer = builder.getInt64Ty()->getPointerTo();
#endif
	unsanitized(builder.CreateAtomicRMW(
		AtomicRMWInst::Add, builder.CreateBitOrPointerCast(address, pointer),
		builder.getInt64(1), Align(8), AtomicOrdering::Monotonic));
}

/* Each pointer among @operands is to a word in memory. */
void Lowering::assemble(Type *result, const Twine &code, StringRef constraints,
			ArrayRef<Value *> operands)
{
	SmallVector<Type *, 2> types;

	for (const Value *operand : operands)
		types.push_back(operand->getType());

	CallInst *call = builder.CreateCall(InlineAsm::get(FunctionType::get(result, types, false),
							   code.str(),
							   (constraints + ",~{flags}").str(), true),
					    operands);

	for (unsigned int i = 0; i < operands.size(); i++) {
		if (types[i]->isPointerTy())
			call->addParamAttr(i, Attribute::get(module.getContext(),
							     Attribute::ElementType,
							     builder.getInt64Ty()));
	}
	unsanitized(call)->setDoesNotThrow();
}

Value *Lowering::base_address(unsigned int piece)
{
	return builder.CreateInBoundsGEP(
		pieces->getValueType(), pieces,
		{ builder.getInt32(0), builder.getInt32(piece), builder.getInt32(0) });
}

/*
 * A function asks once. On x86 the answer is the same on every CPU. Elsewhere it is the
 * copy of the CPU that the function started on, where an atomic addition is still right.
 */
Value *Lowering::base(unsigned int piece)
{
	Value *&found = bases[piece];
	BasicBlock::iterator start = function.getEntryBlock().begin();

	if (found)
		return found;
	while (isa<AllocaInst>(*start))
		++start;

	IRBuilder<> entry(&*start);
	Value *address = base_address(piece);

	if (is_x86(module)) {
		LoadInst *load = unsanitized(entry.CreateLoad(entry.getInt64Ty(), address));

		/* So that it is loaded again when registers are short, and not spilled. */
		load->setMetadata(LLVMContext::MD_invariant_load,
				  MDNode::get(module.getContext(), {}));
		return found = load;
	}
	return found = entry.CreateCall(module.getOrInsertFunction("kerncov_cpu_counters",
								   entry.getInt64Ty(),
								   address->getType()),
					{ address });
}

/* A site is noted one byte in, or objtool would take it for the target of an indirect jump. */
void Lowering::in_copy(unsigned int piece, uint64_t offset)
{
	const std::string operand = std::to_string(offset) + "($0)";

	if (!is_x86(module))
		add_atomically(builder.CreateAdd(base(piece), builder.getInt64(offset)));
	else if (way == PER_CPU)
		assemble(builder.getVoidTy(), "incq %gs:" + operand, "r", { base(piece) });
	else
		assemble(builder.getVoidTy(),
			 "7771: lock incq " + operand + "\n.pushsection " + SITES_SECTION +
				 ", 1, \"a\"\n.long 7771b + 1 - .\n.popsection",
			 "r", { base(piece) });
}

/*
 * The base is read anew each time, as vmlinux's moves while its functions run. On x86, no
 * address is absolute, since a boot starts at other addresses than it was linked for.
 */
void Lowering::moved(unsigned int piece, Value *counter)
{
	Type *word = builder.getInt64Ty();

	if (is_x86(module))
		assemble(word, "leaq $1, $0\naddq $2, $0\nlock incq ($0)", "=&r,*m,*m",
			 { counter, base_address(piece) });
	else
		add_atomically(builder.CreateAdd(
			builder.CreatePtrToInt(counter, word),
			unsanitized(builder.CreateLoad(word, base_address(piece), true))));
}

void Lowering::lower(Instruction &stand_in)
{
	const uint64_t piece_size = sizeof(uint64_t) * PIECE_COUNTERS;
	Value *counter = stand_in.getOperand(0);
	int64_t offset = 0;
	const bool is_known =
		GetPointerBaseWithConstantOffset(counter, offset, module.getDataLayout()) ==
		module.getNamedGlobal(COUNTERS);

	builder.SetInsertPoint(&stand_in);
	if (way == ATOMIC || !is_known)
		add_atomically(counter);
	else if (way == ONE_CPU)
		assemble(builder.getVoidTy(), "incq $0", "*m", { counter });
	else if (way == CONTINUOUS)
		moved(offset / piece_size, counter);
	else
		in_copy(offset / piece_size, offset % piece_size);
}

/*
 * Instruction selection compares the accesses of a block with each other. With a
 * raw profile's among ours, 1000 inlined calls in a row would take it minutes.
 */
static void add_barrier(Instruction &before)
{
	IRBuilder<> builder(&before);

	builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), "",
					  "~{memory}", true));
}

/* clang 18 sets a bit of its own MC/DC with a plain store, whatever -fprofile-update says. */
static void set_bits_atomically(Instruction &inst)
{
	auto *store = dyn_cast<StoreInst>(&inst);

	if (!store || !store->getValueOperand()->getType()->isIntegerTy() ||
	    getUnderlyingObject(store->getPointerOperand())->getName().find("__profbm_"))
		return;
	unsanitized(IRBuilder<>(store).CreateAtomicRMW(
		AtomicRMWInst::Or, store->getPointerOperand(), store->getValueOperand(),
		store->getAlign(), AtomicOrdering::Monotonic));
	store->eraseFromParent();
}

static void lower_function(Function &function)
{
	const unsigned int INCREMENTS_BETWEEN_BARRIERS = 16;
	Lowering lowering(function);

	for (BasicBlock &block : function) {
		unsigned int count = 0;

		for (Instruction &inst : make_early_inc_range(block)) {
			if (!is_stand_in(inst)) {
				set_bits_atomically(inst);
				continue;
			}
			/* Otherwise it came with a function that was inlined through a pointer. */
			if (!is_unmeasured(function)) {
				if (++count % INCREMENTS_BETWEEN_BARRIERS == 0)
					add_barrier(inst);
				lowering.lower(inst);
			}
			inst.eraseFromParent();
		}
	}
}

void lower_increments(Module &module, Marks &marks)
{
	if (marks.has_switches)
		list_calls(module, marks);
	for (Function &function : module)
		lower_function(function);
}
} // namespace kerncov::ir
