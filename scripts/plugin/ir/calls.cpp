// SPDX-License-Identifier: GPL-2.0
/*
 * The table from which the runtime learns what a return address stands for, with the
 * functions that were inlined there. include/linux/kerncov_faults.h has the contract.
 */
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Mangler.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
class CallTable
{
public:
	CallTable(Module &module, const Marks &marks);
	void add(CallInst *call);

	std::vector<GlobalValue *> named; /* by the assembly, where the optimiser cannot see */

private:
	GlobalVariable *constant(ArrayRef<Constant *> fields);
	Constant *address(Constant *of);
	Constant *text(StringRef text);
	Constant *function(const DISubprogram *described, const Body &body);
	GlobalVariable *frame(const DILocation *at, StringRef callee, Function *unlisted);

	Module &module;
	IRBuilder<> builder;
	StringMap<const Body *> bodies; /* that are no header's */
	StringMap<Constant *> texts;
	DenseMap<Constant *, GlobalVariable *> constants;
};
} // namespace

static const char CALL_BIAS[] = "0x10000000";

static bool is_real_call(const Instruction &inst)
{
	const auto *call = dyn_cast<CallInst>(&inst);

	return call && !call->isInlineAsm() && !isa<IntrinsicInst>(call) &&
	       !call->isMustTailCall() && !call->doesNotReturn();
}

/* Two calls that the optimiser made into one would have one return address. */
void keep_calls_apart(Module &module)
{
	for (Function &function : module) {
		for (Instruction &inst : instructions(function)) {
			if (!is_unmeasured(function) && is_real_call(inst))
				cast<CallInst>(inst).addFnAttr(Attribute::NoMerge);
		}
	}
}

CallTable::CallTable(Module &module, const Marks &marks)
    : module(module), builder(module.getContext())
{
	for (const Body &body : marks.bodies) {
		if (!body.in_header)
			bodies[body.name] = &body;
	}
}

GlobalVariable *CallTable::constant(ArrayRef<Constant *> fields)
{
	Constant *content = ConstantStruct::getAnon(fields);
	GlobalVariable *&variable = constants[content];

	if (!variable)
		variable =
			new GlobalVariable(module, content->getType(), true,
					   GlobalValue::PrivateLinkage, content, "__kerncov_frame");
	return variable;
}

Constant *CallTable::address(Constant *of)
{
	return of ? ConstantExpr::getPtrToInt(of, builder.getInt64Ty()) : builder.getInt64(0);
}

Constant *CallTable::text(StringRef text)
{
	Constant *&found = texts[text];
	std::string escaped;

	for (const unsigned char byte : text) {
		if (byte < ' ' || byte == '\\')
			escaped += { '\\', char('0' + (byte >> 6)), char('0' + (byte >> 3 & 7)),
				     char('0' + (byte & 7)) };
		else
			escaped += char(byte);
	}
	if (!found)
		found = address(builder.CreateGlobalString(escaped, "", 0, &module));
	return found;
}

Constant *CallTable::function(const DISubprogram *described, const Body &body)
{
	SmallString<256> file = described->getFilename();

	if (sys::path::is_relative(file))
		file = (described->getDirectory() + "/" + described->getFilename()).str();
	sys::path::remove_dots(file, true);
	return address(constant({ text(file), text(body.name), builder.getInt32(body.start.number),
				  builder.getInt32(body.last_line) }));
}

/* The innermost of the user's calls from @at outwards, or NULL. */
GlobalVariable *CallTable::frame(const DILocation *at, StringRef callee, Function *unlisted)
{
	if (!at)
		return nullptr;

	const DISubprogram *described = at->getScope()->getSubprogram();
	const Body *body = bodies.lookup(described->getName());

	if (!body)
		return frame(at->getInlinedAt(), described->getName(), unlisted);

	const auto found = body->calls.find({ at->getLine(), at->getColumn(), callee.str() });
	const Written written = found != body->calls.end() ?
					found->second :
					Written{ plain_name(callee).str(), at->getLine() };

	return constant({ function(described, *body),
			  text(written.name.empty() ? "-" : written.name),
			  address(frame(at->getInlinedAt(), body->name, nullptr)),
			  unlisted ? text(plain_name(unlisted->getName())) : address(nullptr),
			  address(unlisted), builder.getInt32(written.line),
			  builder.getInt32(at->getColumn()) });
}

/* The label after it also keeps it from becoming a jump, which leaves no return address. */
void CallTable::add(CallInst *call)
{
	Function *callee = call->getCalledFunction();
	const bool is_ours = call->hasFnAttr(CALLEE_ATTRIBUTE);
	const bool unlisted = callee && callee->isDeclaration() && !is_ours &&
			      !call->hasFnAttr(LISTED_ATTRIBUTE) && guards_error_path(call);
	GlobalVariable *own = frame(call->getDebugLoc().get(),
				    is_ours ? call->getFnAttr(CALLEE_ATTRIBUTE).getValueAsString() :
				    callee  ? callee->getName() :
					      "",
				    unlisted ? callee : nullptr);
	std::string code = "7772:\n.pushsection __kerncov_calls, \"a\"\n.balign 4\n";
	SmallString<64> start, data;

	if (!own)
		return;
	Mangler().getNameWithPrefix(start, call->getFunction(), false);
	Mangler().getNameWithPrefix(data, own, false);
	for (const std::string &target :
	     { ("\"" + start + "\"").str(), std::string("7772b"), data.str().str() })
		code += ".long " + target + " - . + " + CALL_BIAS + "\n";
	for (size_t at = 0; (at = code.find('$', at)) != std::string::npos; at += 2)
		code.insert(at, "$");
	IRBuilder<>(call->getNextNode())
		.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false),
					   code + ".popsection", "", true))
		->setDoesNotThrow();
	named.push_back(own);
}

/* After the optimiser. */
void list_calls(Module &module, const Marks &marks)
{
	CallTable table(module, marks);

	for (Function &function : module) {
		for (Instruction &inst : make_early_inc_range(instructions(function))) {
			if (!is_unmeasured(function) && is_real_call(inst))
				table.add(cast<CallInst>(&inst));
		}
	}
	appendToCompilerUsed(module, table.named);
}
} // namespace kerncov::ir
