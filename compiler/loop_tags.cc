#include "compiler/loop_tags.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace simdgym {
namespace {

constexpr llvm::StringLiteral kFrontEndTag = "llvm.loop.align";
constexpr llvm::StringLiteral kIndexTag = "simdgym.loop";
constexpr llvm::StringLiteral kUnusedTag = "simdgym.unused";

using Properties = llvm::SmallVector<llvm::Metadata*, 8>;

llvm::Metadata* Integer(llvm::LLVMContext& context, unsigned bits, int value) {
  return llvm::ConstantAsMetadata::get(
      llvm::ConstantInt::get(llvm::IntegerType::get(context, bits), value));
}

std::optional<int> ValueOf(const llvm::MDNode* property) {
  if (property == nullptr || property->getNumOperands() != 2) return std::nullopt;
  const auto* value =
      llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(property->getOperand(1));
  if (value == nullptr) return std::nullopt;
  return static_cast<int>(value->getSExtValue());
}

Properties PropertiesOf(const llvm::MDNode& loop_id) {
  return Properties(llvm::drop_begin(loop_id.operands()));
}

// A loop's id is a distinct node whose first operand is itself.
llvm::MDNode* MakeLoopId(llvm::LLVMContext& context, Properties properties) {
  if (properties.empty()) return nullptr;
  properties.insert(properties.begin(), nullptr);
  llvm::MDNode* id = llvm::MDNode::getDistinct(context, properties);
  id->replaceOperandWith(0, id);
  return id;
}

using Rewrite = llvm::function_ref<llvm::MDNode*(llvm::MDNode&)>;

// Calls `rewrite` once for each id, since a loop's latches must go on sharing one.
void RewriteLoopIds(llvm::Function& function, Rewrite rewrite) {
  llvm::DenseMap<llvm::MDNode*, llvm::MDNode*> rewritten;
  for (llvm::BasicBlock& block : function) {
    llvm::MDNode* id = block.getTerminator()->getMetadata(llvm::LLVMContext::MD_loop);
    if (id == nullptr) continue;
    const auto [entry, is_new] = rewritten.try_emplace(id);
    if (is_new) entry->second = rewrite(*id);
    block.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, entry->second);
  }
}

void RewriteLoopIds(llvm::Module& module, Rewrite rewrite) {
  for (llvm::Function& function : module) RewriteLoopIds(function, rewrite);
}

// The loop may have a real alignment beside it.
llvm::MDNode* FindFrontEndTag(const llvm::MDNode& loop_id) {
  for (llvm::Metadata* each : PropertiesOf(loop_id)) {
    auto* property = llvm::dyn_cast<llvm::MDNode>(each);
    if (ValueOf(property).value_or(0) < kFirstLoopTag) continue;
    if (property->getOperand(0).equalsStr(kFrontEndTag)) return property;
  }
  return nullptr;
}

int FrontEndTagOf(const llvm::Loop& loop) {
  const llvm::MDNode* id = loop.getLoopID();
  return id == nullptr ? 0 : ValueOf(FindFrontEndTag(*id)).value_or(0);
}

void SetFrontEndTag(const llvm::Loop& loop, int tag) {
  llvm::LLVMContext& context = loop.getHeader()->getContext();
  Properties properties;
  if (const llvm::MDNode* id = loop.getLoopID()) properties = PropertiesOf(*id);
  properties.push_back(llvm::MDNode::get(
      context, {llvm::MDString::get(context, kFrontEndTag), Integer(context, 32, tag)}));
  loop.setLoopID(MakeLoopId(context, properties));
}

void ChangeTags(llvm::Module& module, const std::map<int, int>& indices,
                llvm::function_ref<llvm::MDNode*(llvm::MDNode&)> find_tag) {
  llvm::LLVMContext& context = module.getContext();
  llvm::DenseSet<const llvm::MDNode*> changed;
  RewriteLoopIds(module, [&](llvm::MDNode& id) {
    // The tag changes in place, because the follow-ups of a user's hints refer to it too.
    llvm::MDNode* tag = find_tag(id);
    if (tag == nullptr || !changed.insert(tag).second) return &id;
    if (const auto index = indices.find(ValueOf(tag).value_or(-1)); index != indices.end()) {
      tag->replaceOperandWith(0, llvm::MDString::get(context, kIndexTag));
      tag->replaceOperandWith(1, Integer(context, 32, index->second));
    } else {
      tag->replaceOperandWith(0, llvm::MDString::get(context, kUnusedTag));
    }
    return &id;
  });
  RewriteLoopIds(module, [&](llvm::MDNode& id) {
    llvm::MDNode* unused = llvm::findOptionMDForLoopID(&id, kUnusedTag);
    if (unused == nullptr) return &id;
    Properties properties = PropertiesOf(id);
    llvm::erase(properties, unused);
    return MakeLoopId(context, properties);
  });
}

// Leaves the blocks as they would be had the marker never been there.
void RemoveMarker(llvm::BasicBlock& test) {
  llvm::BasicBlock* body = test.getTerminator()->getSuccessor(0);
  llvm::BasicBlock* after = test.getTerminator()->getSuccessor(1);
  llvm::ConstantFoldTerminator(&test);
  llvm::DeleteDeadBlock(body);
  llvm::MergeBlockIntoPredecessor(after);
  llvm::MergeBlockIntoPredecessor(&test);
}

}  // namespace

void MoveMarkerTags(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    std::vector<llvm::BasicBlock*> markers;
    for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
      const int tag = FrontEndTagOf(*loop) - kMarkerTagOffset;
      if (tag < kFirstLoopTag) continue;
      if (const llvm::Loop* marked = loop->getParentLoop()) SetFrontEndTag(*marked, tag);
      markers.push_back(loop->getHeader());
    }
    for (llvm::BasicBlock* marker : markers) RemoveMarker(*marker);
  }
}

std::vector<int> FrontEndTagsIn(const llvm::Function& function) {
  std::vector<int> tags;
  for (const llvm::BasicBlock& block : function) {
    const llvm::MDNode* id = block.getTerminator()->getMetadata(llvm::LLVMContext::MD_loop);
    if (const auto tag = id == nullptr ? std::nullopt : ValueOf(FindFrontEndTag(*id)))
      tags.push_back(*tag);
  }
  return tags;
}

void AdoptLoopTags(llvm::Module& module, const std::map<int, int>& index_of_tag) {
  ChangeTags(module, index_of_tag, FindFrontEndTag);
}

void RenumberLoops(llvm::Module& module, const std::map<int, int>& new_indices) {
  ChangeTags(module, new_indices,
             [](llvm::MDNode& id) { return llvm::findOptionMDForLoopID(&id, kIndexTag); });
}

std::vector<int> IndexCopiesApart(llvm::Module& module, int first_free) {
  llvm::LLVMContext& context = module.getContext();
  std::vector<int> old_indices;
  llvm::DenseSet<int> taken;
  for (llvm::Function& function : module) {
    llvm::DenseMap<int, int> indices;
    RewriteLoopIds(function, [&](llvm::MDNode& id) {
      llvm::MDNode* tag = llvm::findOptionMDForLoopID(&id, kIndexTag);
      if (tag == nullptr) return &id;
      const int old = ValueOf(tag).value_or(0);
      const auto [index, is_new] = indices.try_emplace(old, old);
      if (is_new && !taken.insert(old).second) {
        index->second = first_free + static_cast<int>(old_indices.size());
        old_indices.push_back(old);
      }
      Properties properties = PropertiesOf(id);
      *llvm::find(properties, tag) = llvm::MDNode::get(
          context, {llvm::MDString::get(context, kIndexTag), Integer(context, 32, index->second)});
      return MakeLoopId(context, properties);
    });
  }
  return old_indices;
}

std::optional<int> LoopIndexOf(const llvm::Loop& loop) {
  return ValueOf(llvm::findOptionMDForLoop(&loop, kIndexTag));
}

void SetLoopHints(llvm::Module& module, const std::map<int, v1::Factors>& factors_of_loop) {
  llvm::LLVMContext& context = module.getContext();
  RewriteLoopIds(module, [&](llvm::MDNode& id) {
    const auto found =
        factors_of_loop.find(ValueOf(llvm::findOptionMDForLoopID(&id, kIndexTag)).value_or(-1));
    if (found == factors_of_loop.end()) return &id;
    const v1::Factors& factors = found->second;
    Properties properties = PropertiesOf(id);
    const auto add = [&](llvm::StringRef name, unsigned bits, int value) {
      properties.push_back(llvm::MDNode::get(
          context, {llvm::MDString::get(context, name), Integer(context, bits, value)}));
    };
    add("llvm.loop.vectorize.width", 32, factors.width());
    add("llvm.loop.vectorize.scalable.enable", 1, 0);
    add("llvm.loop.interleave.count", 32, factors.interleave());
    if (factors.width() > 1) add("llvm.loop.vectorize.enable", 1, 1);
    return MakeLoopId(context, properties);
  });
}

void DropVectorizerHints(llvm::Module& module) {
  RewriteLoopIds(module, [&](llvm::MDNode& id) {
    Properties properties = PropertiesOf(id);
    llvm::erase_if(properties, [](const llvm::Metadata* each) {
      const auto* property = llvm::dyn_cast_or_null<llvm::MDNode>(each);
      if (property == nullptr || property->getNumOperands() == 0) return false;
      const auto* name = llvm::dyn_cast_or_null<llvm::MDString>(property->getOperand(0).get());
      return name != nullptr && (name->getString().starts_with("llvm.loop.vectorize.") ||
                                 name->getString() == "llvm.loop.interleave.count");
    });
    return MakeLoopId(module.getContext(), properties);
  });
}

}  // namespace simdgym
