// SPDX-License-Identifier: GPL-2.0
/* A switch for each call that can fail. include/linux/kerncov_faults.h has the contract. */
#include <fstream>

#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/CommandLine.h>

#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
cl::opt<std::string> catalogue_path("kerncov-faults", cl::desc("The functions that can fail"));

enum How { SKIP, AFTERWARDS, BAD_ADDRESS, FREES_LATER };

/* A line of the catalogue, as the tool's format/catalogue.c writes it. Arguments count from 1. */
struct Entry {
	bool is_users = false;
	unsigned int how = SKIP;
	int64_t value = 0; /* for BAD_ADDRESS, the argument */
	unsigned int flags = 0;
	bool gives_memory = false;
	unsigned int size = 0, other = 0, nr_parameters = 0;
	std::string first; /* a function, or "-" */
	unsigned int first_arguments[2] = {};
};

using Catalogue = std::multimap<std::string, Entry>;

/* Gives one call its switch. */
class Switcher
{
public:
	Switcher(CallInst *call, const Entry &entry, const Callee &callee);
	bool fits() const;
	void add_switch();

private:
	Value *word(unsigned int argument, uint64_t otherwise);
	Value *word(Value *value);
	Value *tell_runtime(Instruction *before, StringRef name, Type *result,
			    const std::function<SmallVector<Value *, 4>()> &arguments);
	Value *failure();
	void skip_if(Value *due);

	CallInst *call;
	const Entry &entry;
	const Callee &callee;
	Module &module;
	IRBuilder<> builder;
	GlobalVariable *data = nullptr; /* the struct kerncov_switch */
};
} // namespace

/* No program has this page, and no kernel refuses it before it has tried. */
static const uint64_t BAD_USER_ADDRESS = 16;

bool wants_switches()
{
	return !catalogue_path.empty();
}

static Catalogue read_catalogue(Module &module)
{
	std::ifstream file(catalogue_path);
	Catalogue catalogue;
	std::string name;
	Entry entry;

	while (file >> name >> entry.is_users >> entry.how >> entry.value >> entry.flags >>
	       entry.gives_memory >> entry.size >> entry.other >> entry.nr_parameters >>
	       entry.first >> entry.first_arguments[0] >> entry.first_arguments[1])
		catalogue.insert({ name, entry });
	if (!file.eof())
		module.getContext().emitError("kerncov cannot read " + catalogue_path +
					      "; run 'kerncov build --faults' again");
	return catalogue;
}

/* Since Linux 6.10, an allocator is a macro for a function with a longer name. */
StringRef plain_name(StringRef name)
{
	if (name.consume_back("_noprof") && name.take_front(2) != "__")
		name.consume_front("_");
	return name;
}

/* A later line overrules an earlier one. Ours are only for the kernel's own functions. */
static const Entry *find_entry(const Catalogue &catalogue, const Marks &marks,
			       const Function *function)
{
	const auto callee = marks.callees.find(function ? function->getName().str() : "");
	const Entry *found = nullptr;

	if (callee == marks.callees.end())
		return nullptr;
	for (const auto &[name, entry] :
	     make_range(catalogue.equal_range(plain_name(callee->first).str()))) {
		if ((entry.is_users || callee->second.in_header) &&
		    (!entry.nr_parameters || entry.nr_parameters == callee->second.nr_parameters))
			found = &entry;
	}
	return found;
}

Switcher::Switcher(CallInst *call, const Entry &entry, const Callee &callee)
    : call(call), entry(entry), callee(callee), module(*call->getModule()), builder(call)
{
}

bool Switcher::fits() const
{
	auto is_word = [&](uint64_t argument) {
		return !argument || (argument <= call->arg_size() &&
				     call->getArgOperand(argument - 1)->getType()->isIntOrPtrTy());
	};

	if (entry.how == FREES_LATER)
		return is_word(1) && is_word(2);
	return call->getType()->isIntOrPtrTy() && !call->isMustTailCall() &&
	       all_of(std::initializer_list<uint64_t>{ callee.gfp, entry.size, entry.other,
						       entry.first_arguments[0],
						       entry.first_arguments[1] },
		      is_word) &&
	       (entry.how != BAD_ADDRESS || is_word(entry.value));
}

Value *Switcher::word(Value *value)
{
	return value->getType()->isPointerTy() ?
		       builder.CreatePtrToInt(value, builder.getInt64Ty()) :
		       builder.CreateZExtOrTrunc(value, builder.getInt64Ty());
}

Value *Switcher::word(unsigned int argument, uint64_t otherwise)
{
	return argument ? word(call->getArgOperand(argument - 1)) : builder.getInt64(otherwise);
}

/* Call the runtime if faults are on. Return whether it gave a @result other than 0. */
Value *Switcher::tell_runtime(Instruction *before, StringRef name, Type *result,
			      const std::function<SmallVector<Value *, 4>()> &arguments)
{
	BasicBlock *head = before->getParent();
	BasicBlock *tail = head->splitBasicBlock(before);
	BasicBlock *tell = BasicBlock::Create(module.getContext(), "", head->getParent(), tail);
	auto *on = cast<GlobalValue>(
		module.getOrInsertGlobal("kerncov_faults_on", builder.getInt32Ty()));

	on->setDSOLocal(true);
	head->getTerminator()->eraseFromParent();
	builder.SetInsertPoint(head);
	builder.SetCurrentDebugLocation(call->getDebugLoc());
	builder.CreateCondBr(
		builder.CreateIsNotNull(builder.CreateLoad(builder.getInt32Ty(), on, true)), tell,
		tail, MDBuilder(module.getContext()).createBranchWeights(1, 2000));
	builder.SetInsertPoint(tell);

	const SmallVector<Value *, 4> words = arguments();
	const SmallVector<Type *, 4> types(words.size(), builder.getInt64Ty());
	CallInst *told = builder.CreateCall(
		module.getOrInsertFunction(name, FunctionType::get(result, types, false)), words);
	Value *answer = result->isVoidTy() ? builder.getFalse() : builder.CreateIsNotNull(told);

	told->addFnAttr(Attribute::get(module.getContext(), CALLEE_ATTRIBUTE,
				       call->getCalledFunction()->getName()));
	builder.CreateBr(tail);
	builder.SetInsertPoint(before);
	builder.SetCurrentDebugLocation(call->getDebugLoc());

	PHINode *merged = builder.CreatePHI(builder.getInt1Ty(), 2);

	merged->addIncoming(builder.getFalse(), head);
	merged->addIncoming(answer, tell);
	return merged;
}

/* The optimiser must not know it, or it could treat the error path as it would treat no other. */
Value *Switcher::failure()
{
	Value *value = builder.CreateLoad(
		builder.getInt64Ty(), builder.CreateStructGEP(data->getValueType(), data, 0), true);

	return call->getType()->isPointerTy() ? builder.CreateIntToPtr(value, call->getType()) :
						builder.CreateSExtOrTrunc(value, call->getType());
}

void Switcher::skip_if(Value *due)
{
	BasicBlock *head = call->getParent();
	BasicBlock *tail = head->splitBasicBlock(call->getNextNode());
	BasicBlock *real = head->splitBasicBlock(call);
	BasicBlock *fail = BasicBlock::Create(module.getContext(), "", head->getParent(), tail);
	PHINode *result = IRBuilder<>(&tail->front()).CreatePHI(call->getType(), 2);
	SmallVector<Value *, 2> arguments;
	SmallVector<Type *, 2> types;

	head->getTerminator()->eraseFromParent();
	builder.SetInsertPoint(head);
	builder.CreateCondBr(due, fail, real);
	builder.SetInsertPoint(fail);
	for (const unsigned int argument : entry.first_arguments) {
		if (!argument)
			continue;
		arguments.push_back(call->getArgOperand(argument - 1));
		types.push_back(arguments.back()->getType());
	}
	if (entry.first != "-")
		builder.CreateCall(
			module.getOrInsertFunction(
				entry.first, FunctionType::get(builder.getVoidTy(), types, false)),
			arguments);
	call->replaceAllUsesWith(result);
	result->addIncoming(failure(), fail);
	result->addIncoming(call, real);
	builder.CreateBr(tail);
}

void Switcher::add_switch()
{
	if (entry.how == FREES_LATER) {
		tell_runtime(call, "kerncov_fault_frees_later", builder.getVoidTy(),
			     [&] { return SmallVector<Value *, 4>{ word(1, 0), word(2, 0) }; });
		return;
	}

	const DebugLoc &at = call->getDebugLoc();
	const uint32_t id =
		checksum((call->getFunction()->getName() + " " +
			  call->getCalledFunction()->getName() + " " + Twine(at ? at.getLine() : 0))
				 .str());
	Constant *content =
		ConstantStruct::getAnon({ builder.getInt64(entry.value), builder.getInt32(id),
					  builder.getInt32(entry.flags) });

	data = new GlobalVariable(module, content->getType(), true, GlobalValue::PrivateLinkage,
				  content, "__kerncov_fault");

	Value *due = tell_runtime(call, "kerncov_fault_due", builder.getInt64Ty(), [&] {
		return SmallVector<Value *, 4>{ word(data), word(callee.gfp, 0),
						word(entry.size, 1), word(entry.other, 0) };
	});

	if (entry.how == BAD_ADDRESS) {
		Value *good = call->getArgOperand(entry.value - 1);
		Value *bad = builder.CreateBitOrPointerCast(
			builder.CreateZExtOrTrunc(builder.getInt64(BAD_USER_ADDRESS),
						  good->getType()->isPointerTy() ?
							  builder.getInt64Ty() :
							  good->getType()),
			good->getType());

		call->setArgOperand(entry.value - 1, builder.CreateSelect(due, bad, good));
	} else if (entry.how == AFTERWARDS) {
		builder.SetInsertPoint(call->getNextNode());

		Value *failed = failure();
		auto *result = cast<Instruction>(builder.CreateSelect(due, failed, failed));

		call->replaceAllUsesWith(result);
		result->setOperand(2, call);
	} else {
		skip_if(due);
	}
	if (entry.gives_memory)
		tell_runtime(call->getNextNode(), "kerncov_fault_allocated", builder.getVoidTy(),
			     [&] { return SmallVector<Value *, 4>{ word(data), word(call) }; });
}

/* The counters have their places by now, so a switch that is off changes no count. */
void add_switches(Module &module, const Marks &marks)
{
	const Catalogue catalogue = read_catalogue(module);
	std::vector<std::pair<CallInst *, const Entry *>> chosen;

	for (Function &function : module) {
		/* Such an inline function fails as a whole. */
		const bool is_listed = find_entry(catalogue, marks, &function) &&
				       marks.callees.at(function.getName().str()).in_header;

		for (Instruction &inst : instructions(function)) {
			auto *call = dyn_cast<CallInst>(&inst);

			if (!call || is_unmeasured(function))
				continue;

			const Entry *entry =
				find_entry(catalogue, marks, call->getCalledFunction());

			if (entry || is_listed)
				call->addFnAttr(
					Attribute::get(module.getContext(), LISTED_ATTRIBUTE));
			if (entry && !is_listed)
				chosen.emplace_back(call, entry);
		}
	}
	for (const auto &[call, entry] : chosen) {
		const StringRef name = call->getCalledFunction()->getName();
		Switcher switcher(call, *entry, marks.callees.at(name.str()));

		if (switcher.fits())
			switcher.add_switch();
		else
			errs() << "kerncov: a call of " << name << "() in "
			       << call->getFunction()->getName()
			       << "() does not fit its line in the catalogue, and gets no switch\n";
	}
	keep_calls_apart(module);
}
} // namespace kerncov::ir
