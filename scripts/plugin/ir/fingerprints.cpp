// SPDX-License-Identifier: GPL-2.0
/*
 * What tells one build's functions and data from another's, for "kerncov run --changed".
 *
 * A function's fingerprint covers its code and where that counts, so two functions with the
 * same one have the same counters. It leaves out line numbers, and the numbers that the compiler
 * gives to names. Data that only its unit's loads and stores can reach is a part of the
 * functions that have those. All other data has a fingerprint of its own.
 */
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/Path.h>

#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
/* How far below the start of its statement a __LINE__ may be. */
const unsigned int STATEMENT_LINES = 32;
const uint32_t ACTS_BY_ITSELF = 1;

class Printer
{
public:
	Printer(const Module &module, const Marks &marks, const GlobalVariable *counters)
	    : layout(module.getDataLayout()), marks(marks), counters(counters)
	{
	}

	uint64_t of_function(const Function &function, unsigned int first);
	uint64_t of_variable(const GlobalVariable &variable);
	bool is_part_of_users(const GlobalVariable &variable);

private:
	void number(uint64_t number);
	void text(StringRef text);
	void type(Type *type);
	void attributes(AttributeList list);
	void offsets(const GEPOperator &element);
	void constant(const Constant &constant);
	void value(const Value *value);
	bool is_line_number(const Value *value, const Instruction &inst) const;
	void details(const Instruction &inst);

	const DataLayout &layout;
	const Marks &marks;
	const GlobalVariable *counters;
	DenseMap<const void *, uint64_t> known; /* of lists of attributes, and of variables */
	DenseMap<const GlobalVariable *, bool> parts;
	/* Of the function or variable in hand. */
	std::string bytes;
	DenseMap<const Value *, unsigned int> numbers;
	unsigned int first_counter = 0;
	bool skips_integers = false;
};

/* What the unit has of it outside of functions. */
std::string assembly_of(const Module &module)
{
#if LLVM_VERSION_MAJOR >= 23
	std::string text;

	for (const Module::GlobalAsmFragment &fragment : module.getModuleInlineAsm())
		text += fragment.Asm;
	return text;
#else
	return module.getModuleInlineAsm();
#endif
}
} // namespace

/* With @all, @text without any digit. Otherwise only without those of a suffix such as ".12". */
static std::string without_numbers(StringRef text, bool all)
{
	std::string rest;

	for (const char c : text) {
		if (!isDigit(c) || !(all || (!rest.empty() && rest.back() == '.')))
			rest += c;
	}
	return StringRef(rest).rtrim('.').str();
}

/* @text without the numbers of places such as "a.c:12". A fortified memcpy() has one. */
static std::string without_lines(StringRef text)
{
	std::string rest;

	for (const char c : text) {
		const StringRef end = StringRef(rest).take_back(3);

		if (!isDigit(c) || (end != ".c:" && end != ".h:"))
			rest += c;
	}
	return rest;
}

/* The kernel's macros put __COUNTER__ in these names. */
static std::string stable_name(const GlobalValue &global)
{
	const StringRef name = global.getName();

	return without_numbers(name, name.contains("__UNIQUE_ID") || name.contains("__initcall") ||
					     name.contains("__compiletime_assert"));
}

/* Whether it only describes a call, with its line, as that of a pr_debug() does. */
static bool describes_call(const GlobalVariable &variable)
{
	const StringRef section = variable.getSection();

	return section == "__dyndbg" || section == "alloc_tags" || section == ".printk_index" ||
	       section.contains("_ftrace_") ||
	       StringRef(stable_name(variable)).rsplit('.').second == "_entry";
}

static bool escapes(const Value *address)
{
	return any_of(address->users(), [&](const User *user) {
		if (const auto *store = dyn_cast<StoreInst>(user))
			return store->getValueOperand() == address;
		return isa<GEPOperator, BitCastOperator>(user) ? escapes(user) :
								 !isa<LoadInst>(user);
	});
}

bool Printer::is_part_of_users(const GlobalVariable &variable)
{
	const auto [place, is_new] = parts.try_emplace(&variable);

	if (is_new)
		place->second = variable.hasLocalLinkage() &&
				(variable.hasPrivateLinkage() || describes_call(variable) ||
				 !escapes(&variable));
	return place->second;
}

void Printer::number(uint64_t number)
{
	bytes.append(reinterpret_cast<const char *>(&number), sizeof(number));
}

void Printer::text(StringRef text)
{
	number(text.size());
	bytes += text;
}

/* A structure's layout shows in the offsets that the code uses, and not in the others. */
void Printer::type(Type *type)
{
	number(type->getTypeID() + (type->isPointerTy() ? type->getPointerAddressSpace() << 8 : 0));
	if (type->isSized())
		number(layout.getTypeSizeInBits(type).getKnownMinValue());
}

void Printer::attributes(AttributeList list)
{
	const auto [place, is_new] = known.try_emplace(list.getRawPointer());
	std::string all;

	if (is_new) {
		for (const AttributeSet &set : list)
			all += without_numbers(set.getAsString(), false) + ";";
		place->second = MD5Hash(all);
	}
	number(place->second);
}

void Printer::offsets(const GEPOperator &element)
{
	value(element.getPointerOperand());
	for (auto step = gep_type_begin(element); step != gep_type_end(element); ++step) {
		const auto *index = dyn_cast<ConstantInt>(step.getOperand());

		if (StructType *structure = step.getStructTypeOrNull()) {
			number(static_cast<uint64_t>(
				layout.getStructLayout(structure)->getElementOffset(
					index->getZExtValue())));
		} else if (!index || !index->isZero()) {
			type(step.getIndexedType());
			value(step.getOperand());
		}
	}
}

void Printer::constant(const Constant &constant)
{
	const auto *variable = dyn_cast<GlobalVariable>(&constant);
	const auto *integer = dyn_cast<ConstantInt>(&constant);
	const auto *real = dyn_cast<ConstantFP>(&constant);
	const auto *data = dyn_cast<ConstantDataSequential>(&constant);

	if (data && data->isCString()) {
		text(without_lines(data->getAsCString()));
		return;
	}
	type(constant.getType());
	if (variable && is_part_of_users(*variable)) {
		number(of_variable(*variable));
	} else if (const auto *global = dyn_cast<GlobalValue>(&constant)) {
		text(stable_name(*global));
	} else if (integer || real) {
		const APInt bits =
			real ? real->getValueAPF().bitcastToAPInt() : integer->getValue();

		for (unsigned int i = 0; i < bits.getNumWords(); i++)
			number(bits.getRawData()[i]);
	} else if (data) {
		text(data->getRawDataValues());
	} else if (const auto *element = dyn_cast<GEPOperator>(&constant)) {
		offsets(*element);
	} else {
		number(isa<ConstantExpr>(constant) ? Operator::getOpcode(&constant) : 0);
		for (const Value *part : constant.operands())
			value(part);
	}
}

void Printer::value(const Value *value)
{
	APInt offset(layout.getIndexSizeInBits(0), 0);

	if (isa<Constant>(value) && value->getType()->isPointerTy() &&
	    value->stripAndAccumulateConstantOffsets(layout, offset, true) == counters) {
		number(offset.getZExtValue() / sizeof(uint64_t) - first_counter);
		return;
	}
	if (skips_integers && isa<ConstantInt>(value))
		return;
	number(value->getValueID());
	if (const auto *code = dyn_cast<InlineAsm>(value)) {
		const StringRef lines = code->getAsmString();

		/* objtool's annotations have __COUNTER__ for their labels. */
		text(without_numbers(lines, lines.contains(".discard.")));
		text(code->getConstraintString());
		number(code->hasSideEffects());
	} else if (const auto *fixed = dyn_cast<Constant>(value)) {
		constant(*fixed);
	} else {
		number(numbers.lookup(value));
	}
}

bool Printer::is_line_number(const Value *value, const Instruction &inst) const
{
	const auto *integer = dyn_cast<ConstantInt>(value);
	const DILocation *place = inst.getDebugLoc();

	return integer && place && isa<CallBase, StoreInst>(inst) &&
	       integer->getLimitedValue() - place->getLine() < STATEMENT_LINES &&
	       marks.line_macros.count({ sys::path::filename(place->getFilename()).str(),
					 integer->getLimitedValue() });
}

/* What an instruction says besides its operands. */
void Printer::details(const Instruction &inst)
{
	number(inst.getOpcode() | inst.getRawSubclassOptionalData() << 8 | inst.isVolatile() << 16 |
	       inst.isAtomic() << 17);
	type(inst.getType());
	if (const auto *compare = dyn_cast<CmpInst>(&inst))
		number(compare->getPredicate());
	else if (const auto *variable = dyn_cast<AllocaInst>(&inst))
		type(variable->getAllocatedType());
	else if (const auto *call = dyn_cast<CallBase>(&inst))
		attributes(call->getAttributes());
	else if (const auto *change = dyn_cast<AtomicRMWInst>(&inst))
		number(change->getOperation());
	else if (const auto *part = dyn_cast<ExtractValueInst>(&inst))
		number(part->getIndices().back());
	if (const auto *phi = dyn_cast<PHINode>(&inst)) {
		for (const BasicBlock *from : phi->blocks())
			value(from);
	}
	/* Since LLVM 22, its cases are not among its operands. */
	if (const auto *choice = dyn_cast<SwitchInst>(&inst)) {
		for (const auto &label : choice->cases())
			value(label.getCaseValue());
	}
}

/* Its counters start at the index @first. */
uint64_t Printer::of_function(const Function &function, unsigned int first)
{
	first_counter = first;
	bytes.clear();
	numbers.clear();
	for (const Argument &argument : function.args()) {
		numbers.try_emplace(&argument, numbers.size());
		type(argument.getType());
	}
	for (const BasicBlock &block : function) {
		numbers.try_emplace(&block, numbers.size());
		for (const Instruction &inst : block) {
			if (!inst.getType()->isVoidTy())
				numbers.try_emplace(&inst, numbers.size());
		}
	}
	number(function.getLinkage());
	text(function.getSection());
	attributes(function.getAttributes());
	for (const Instruction &inst : instructions(function)) {
		/* The constants of these say only where they are. */
		const bool only_values =
			calls_one_of(inst, "__kerncov_") || calls_one_of(inst, "__ubsan_handle_");

		if (point_of(inst) != NO_POINT || isa<DbgInfoIntrinsic>(inst))
			continue;
		details(inst);
		if (const auto *element = dyn_cast<GEPOperator>(&inst)) {
			offsets(*element);
			continue;
		}
		for (const Value *operand : inst.operands()) {
			if (!(only_values && isa<Constant>(operand)) &&
			    !is_line_number(operand, inst))
				value(operand);
		}
	}
	return MD5Hash(bytes);
}

/* 0 for one that starts as zeros in no section of its own. */
uint64_t Printer::of_variable(const GlobalVariable &variable)
{
	if (const auto [place, is_new] = known.try_emplace(&variable); !is_new)
		return place->second;
	if (variable.getInitializer()->isNullValue() && !variable.hasSection())
		return 0;

	std::string outer = std::exchange(bytes, "");
	const bool skipped = std::exchange(skips_integers, describes_call(variable));

	text(variable.getSection());
	value(variable.getInitializer());
	skips_integers = skipped;
	return known[&variable] = MD5Hash(std::exchange(bytes, std::move(outer)));
}

/* Whether the kernel finds what is in @section without any code's naming it. */
static bool is_table(StringRef section)
{
	const StringRef start = section.ltrim('.').split('.').first;

	return !section.empty() && start != "data" && start != "bss" && start != "rodata" &&
	       start != "discard" && start != "ref" && section != ".init.data" &&
	       section != ".init.rodata" && section != ".exit.data";
}

/* The notes' last record. Documentation/formats.rst has the format. */
Words fingerprints(const Module &module, const Marks &marks, const std::vector<Graph> &graphs,
		   const GlobalVariable *counters, const Functions &dead)
{
	std::map<std::string, std::pair<uint64_t, uint32_t>> data;
	Printer printer(module, marks, counters);
	auto add = [&](const std::string &name, uint64_t print, bool acts) {
		auto &[sum, flags] = data[name];

		sum = print ? MD5Hash(utohexstr(sum) + utohexstr(print)) : sum;
		flags |= acts ? ACTS_BY_ITSELF : 0;
	};
	Functions listed = dead;
	unsigned int first = 0;
	Words out;

	out.wide(MD5Hash(marks.flags)).word(graphs.size());
	for (const Graph &graph : graphs) {
		out.wide(printer.of_function(*graph.function, first));
		first += graph.nr_counters;
		listed.insert(graph.function);
	}
	for (const Function &function : module) {
		if (!function.isDeclaration() && !listed.count(&function))
			add(stable_name(function), printer.of_function(function, 0), false);
	}
	for (const GlobalVariable &variable : module.globals()) {
		if (variable.hasInitializer() && !variable.hasAppendingLinkage() &&
		    &variable != counters && !printer.is_part_of_users(variable))
			add(stable_name(variable), printer.of_variable(variable),
			    is_table(variable.getSection()));
	}
	for (const GlobalAlias &alias : module.aliases())
		add(stable_name(alias), MD5Hash(stable_name(*alias.getAliaseeObject())), true);
	add("asm", MD5Hash(assembly_of(module)), true);

	out.word(data.size());
	for (const auto &[name, item] : data)
		out.string(name).wide(item.first).word(item.second);
	return out;
}
} // namespace kerncov::ir
