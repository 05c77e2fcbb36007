#include "compiler/cut_out.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/call_facts.h"
#include "compiler/nest_blocks.h"

namespace simdgym {
namespace {

using Port = internal::Layout::Port;

// Null unless the value is a variable that is only loaded and stored.
llvm::AllocaInst* AsScalar(llvm::Value* value) {
  auto* variable = llvm::dyn_cast<llvm::AllocaInst>(value);
  return variable != nullptr && llvm::isAllocaPromotable(variable) ? variable : nullptr;
}

// The blocks from whose start a path reads the variable before it sets it.
llvm::DenseSet<const llvm::BasicBlock*> WhereLive(const llvm::AllocaInst& variable) {
  llvm::DenseMap<const llvm::BasicBlock*, const llvm::Instruction*> first_uses;
  for (const llvm::User* user : variable.users()) {
    const auto* use = llvm::cast<llvm::Instruction>(user);
    const llvm::Instruction*& first = first_uses[use->getParent()];
    if (first == nullptr || use->comesBefore(first)) first = use;
  }
  std::vector<const llvm::BasicBlock*> rest;
  for (const auto& [block, use] : first_uses) {
    if (llvm::isa<llvm::LoadInst>(use)) rest.push_back(block);
  }
  llvm::DenseSet<const llvm::BasicBlock*> live(rest.begin(), rest.end());
  while (!rest.empty()) {
    const llvm::BasicBlock* block = rest.back();
    rest.pop_back();
    for (const llvm::BasicBlock* previous : llvm::predecessors(block)) {
      if (!first_uses.contains(previous) && live.insert(previous).second) rest.push_back(previous);
    }
  }
  return live;
}

class Cutter {
 public:
  Cutter(llvm::Function& holder, NestBlocks nest)
      : holder_(holder), nest_(std::move(nest)), builder_(holder.getContext()) {
    for (llvm::Argument& argument : holder.args()) outside_.push_back(&argument);
    for (llvm::Instruction& instruction : llvm::instructions(holder)) {
      if (!nest_.Holds(instruction) && !nest_.locals.contains(&instruction) &&
          !instruction.getType()->isVoidTy())
        outside_.push_back(&instruction);
    }
  }

  void ChoosePorts(internal::Layout& layout) const {
    for (const auto& [position, value] : llvm::enumerate(outside_)) {
      if (!IsUsedInside(*value)) continue;
      Port port;
      port.set_value(position);
      if (const llvm::AllocaInst* scalar = AsScalar(value)) {
        const auto live = WhereLive(*scalar);
        const bool is_written = llvm::any_of(scalar->users(), [&](const llvm::User* user) {
          return llvm::isa<llvm::StoreInst>(user) && nest_.Holds(*user);
        });
        for (const auto& [exit, block] : llvm::enumerate(nest_.exits)) {
          if (is_written && live.contains(block)) port.add_written_at_exits(exit);
        }
        if (!live.contains(nest_.blocks.front()) && port.written_at_exits().empty()) continue;
        port.set_is_copied(true);
      }
      *layout.add_ports() = port;
    }
  }

  absl::StatusOr<llvm::Function*> Cut(const internal::Layout& layout) {
    for (const Port& port : layout.ports()) {
      if (port.value() >= outside_.size() ||
          (port.is_copied() && !llvm::isa<llvm::AllocaInst>(outside_[port.value()])))
        return Unusable("the code around it has changed");
    }
    llvm::CallInst& call = AddCall(layout);
    llvm::Function& cut = *call.getCalledFunction();
    builder_.SetInsertPoint(llvm::BasicBlock::Create(cut.getContext(), "", &cut));
    AddEntry(layout, cut);
    for (llvm::Value* value : llvm::concat<llvm::Value* const>(outside_, nest_.locals)) {
      if (!IsUsedInside(*value)) continue;
      if (AsScalar(value) == nullptr && !nest_.locals.contains(value))
        return Unusable("it uses a variable that the original does not");
      CopyVariable(*value);
    }
    builder_.CreateBr(nest_.blocks.front());
    for (llvm::BasicBlock& block : llvm::make_early_inc_range(holder_)) {
      if (nest_.blocks.contains(&block)) cut.splice(cut.end(), &holder_, block.getIterator());
    }
    for (size_t exit = 0; exit < nest_.exits.size(); ++exit) AddExit(exit, call);
    PassFactsToCallee(call);
    return &cut;
  }

 private:
  // A variable that the nest sets for the code after it.
  struct Output {
    const Port* port;
    llvm::AllocaInst* variable;
    /// The caller's place for the value, and its position among the arguments.
    llvm::AllocaInst* place;
    size_t argument;
    llvm::AllocaInst* copy = nullptr;
  };

  bool IsUsedInside(const llvm::Value& value) const {
    return llvm::any_of(value.users(), [&](const llvm::User* user) { return nest_.Holds(*user); });
  }

  void ReplaceInside(llvm::Value& value, llvm::Value& replacement) const {
    const auto starts_inside = [&](const llvm::User* user) {
      const auto* mark = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user);
      return mark != nullptr && mark->getIntrinsicID() == llvm::Intrinsic::lifetime_start &&
             nest_.Holds(*mark);
    };
    const bool is_declared_inside = llvm::any_of(value.users(), starts_inside);
    for (llvm::Use& use : llvm::make_early_inc_range(value.uses())) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      // A lifetime cannot span two functions.
      if (llvm::isa<llvm::LifetimeIntrinsic>(user) && !nest_.locals.contains(&value) &&
          (is_declared_inside || nest_.Holds(*user))) {
        user->eraseFromParent();
      } else if (nest_.Holds(*user)) {
        use.set(&replacement);
      }
    }
  }

  llvm::AllocaInst* CopyVariable(llvm::Value& variable) {
    auto* copy = llvm::cast<llvm::AllocaInst>(llvm::cast<llvm::AllocaInst>(variable).clone());
    ReplaceInside(variable, *builder_.Insert(copy));
    return copy;
  }

  llvm::Function& Declare(const std::vector<llvm::Value*>& arguments) {
    std::vector<llvm::Type*> types(arguments.size());
    std::ranges::transform(arguments, types.begin(), &llvm::Value::getType);
    llvm::Type* result = nest_.exits.size() > 1 ? builder_.getInt32Ty() : builder_.getVoidTy();
    auto* cut = llvm::Function::Create(llvm::FunctionType::get(result, types, false),
                                       llvm::GlobalValue::InternalLinkage,
                                       holder_.getName() + ".nest", holder_.getParent());
    cut->addFnAttrs(llvm::AttrBuilder(cut->getContext(), holder_.getAttributes().getFnAttrs()));
    // These speak of the whole function's effects.
    for (const auto kind : {llvm::Attribute::NoReturn, llvm::Attribute::Memory,
                            llvm::Attribute::AllocSize, llvm::Attribute::AllocKind}) {
      cut->removeFnAttr(kind);
    }
    if (holder_.hasPersonalityFn()) cut->setPersonalityFn(holder_.getPersonalityFn());
    return *cut;
  }

  // In the place of the nest, and followed by a switch over its exits.
  llvm::CallInst& AddCall(const internal::Layout& layout) {
    llvm::BasicBlock* before = nest_.blocks.front()->getSinglePredecessor();
    before->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(before);
    std::vector<llvm::Value*> arguments;
    for (const Port& port : layout.ports()) {
      llvm::Value* value = outside_[port.value()];
      if (!port.is_copied()) {
        arguments.push_back(value);
        continue;
      }
      auto* variable = llvm::cast<llvm::AllocaInst>(value);
      arguments.push_back(builder_.CreateLoad(variable->getAllocatedType(), variable));
      if (port.written_at_exits().empty()) continue;
      auto* place = llvm::IRBuilder<>(variable).CreateAlloca(variable->getAllocatedType());
      outputs_.push_back({&port, variable, place, layout.ports_size() + outputs_.size()});
    }
    for (const Output& output : outputs_) arguments.push_back(output.place);
    llvm::CallInst* call = builder_.CreateCall(&Declare(arguments), arguments);
    auto* nowhere = llvm::BasicBlock::Create(holder_.getContext(), "", &holder_);
    llvm::Value* exit =
        call->getType()->isVoidTy() ? builder_.getInt32(0) : static_cast<llvm::Value*>(call);
    choice_ = builder_.CreateSwitch(exit, nowhere);
    llvm::IRBuilder<>(nowhere).CreateUnreachable();
    return *call;
  }

  void AddEntry(const internal::Layout& layout, llvm::Function& cut) {
    for (const auto& [position, port] : llvm::enumerate(layout.ports())) {
      llvm::Value& value = *outside_[port.value()];
      if (!port.is_copied()) {
        ReplaceInside(value, *cut.getArg(position));
        continue;
      }
      llvm::AllocaInst* copy = CopyVariable(value);
      builder_.CreateStore(cut.getArg(position), copy);
      for (Output& output : outputs_) {
        if (output.variable == &value) output.copy = copy;
      }
    }
  }

  void AddExit(uint32_t exit, llvm::CallInst& call) {
    llvm::Function& cut = *call.getCalledFunction();
    llvm::IRBuilder<> inside(llvm::BasicBlock::Create(cut.getContext(), "", &cut));
    llvm::IRBuilder<> outside(llvm::BasicBlock::Create(cut.getContext(), "", &holder_));
    for (llvm::BasicBlock* block : nest_.blocks)
      block->getTerminator()->replaceSuccessorWith(nest_.exits[exit], inside.GetInsertBlock());
    choice_->addCase(outside.getInt32(exit), outside.GetInsertBlock());
    for (const Output& output : outputs_) {
      if (!llvm::is_contained(output.port->written_at_exits(), exit)) continue;
      llvm::Type* type = output.variable->getAllocatedType();
      inside.CreateStore(inside.CreateLoad(type, output.copy), cut.getArg(output.argument));
      outside.CreateStore(outside.CreateLoad(type, output.place), output.variable);
    }
    inside.CreateRet(call.getType()->isVoidTy() ? nullptr : inside.getInt32(exit));
    outside.CreateBr(nest_.exits[exit]);
  }

  llvm::Function& holder_;
  const NestBlocks nest_;
  llvm::IRBuilder<> builder_;
  /// The holder's values but for the nest's own. No change of the nest's text moves them.
  std::vector<llvm::Value*> outside_;
  std::vector<Output> outputs_;
  llvm::SwitchInst* choice_ = nullptr;
};

}  // namespace

absl::StatusOr<llvm::Function*> CutOutNest(llvm::Function& holder, internal::Layout& layout,
                                           bool keeps_ports) {
  ASSIGN_OR_RETURN(NestBlocks nest, NestBlocks::Find(holder));
  Cutter cutter(holder, std::move(nest));
  if (!keeps_ports) cutter.ChoosePorts(layout);
  return cutter.Cut(layout);
}

void RemoveNestMarkers(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (const llvm::StringRef text : {kNestBegins, kNestEnds})
      RemoveMarker(FindMarker(function, text));
  }
}

}  // namespace simdgym
