#include "graph/program_graph.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/Support/JSON.h>

namespace simdgym {
namespace {

using v1::Graph;

constexpr int kRootNode = 0;

struct Place {
  int function = 0;
  int block = 0;
  int loop = -1;
};

struct FunctionEnds {
  int entry = 0;
  std::vector<int> exits;
};

std::string TextOf(const llvm::Type& type) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  type.print(stream, /*IsForDebug=*/false, /*NoDetails=*/true);
  return text;
}

std::string Utf8(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

class GraphBuilder {
 public:
  GraphBuilder(const llvm::Module& module, const LoopOfBlock& loop_of_block, bool with_types)
      : module_(module), loop_of_block_(loop_of_block), with_types_(with_types), slots_(&module) {}

  Graph Build(NodeOfValue* nodes) && {
    graph_.set_module(Utf8(module_.getModuleIdentifier()));
    AddNode(Graph::INSTRUCTION, "[external]", "", {});
    for (const llvm::Function& function : module_) AddFunction(function);
    for (const llvm::Function& function : module_) AddCall(kRootNode, function);
    for (const auto& [caller, callee] : calls_) AddCall(caller, *callee);
    if (nodes != nullptr) *nodes = std::move(nodes_);
    return std::move(graph_);
  }

 private:
  void AddFunction(const llvm::Function& function) {
    Place place{.function = graph_.functions_size()};
    graph_.add_functions(Utf8(function.getName()));
    FunctionEnds& ends = ends_[&function];
    ends.entry = graph_.node_type_size();
    if (function.isDeclaration()) {
      ends.exits = {AddNode(Graph::INSTRUCTION, "; undefined function", "", place)};
      return;
    }
    slots_.incorporateFunction(function);
    for (const llvm::BasicBlock& block : function) {
      place.block = block_count_++;
      place.loop = loop_of_block_.contains(&block) ? loop_of_block_.lookup(&block) : -1;
      for (const llvm::Instruction& instruction : block) {
        std::string text;
        llvm::raw_string_ostream stream(text);
        instruction.print(stream, slots_);
        nodes_[&instruction] = AddNode(Graph::INSTRUCTION, instruction.getOpcodeName(),
                                       llvm::StringRef(text).trim().str(), place);
      }
      if (llvm::succ_empty(&block)) ends.exits.push_back(nodes_[&block.back()]);
    }
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      AddControlEdges(instruction);
      AddOperands(instruction);
    }
  }

  void AddControlEdges(const llvm::Instruction& instruction) {
    const int node = nodes_[&instruction];
    if (!instruction.isTerminator()) {
      AddEdge(Graph::CONTROL_FLOW, node, nodes_[instruction.getNextNode()]);
      return;
    }
    for (unsigned i = 0; i < instruction.getNumSuccessors(); ++i) {
      AddEdge(Graph::CONTROL_FLOW, node, nodes_[&instruction.getSuccessor(i)->front()], i);
    }
  }

  void AddOperands(const llvm::Instruction& instruction) {
    const int user = nodes_[&instruction];
    if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
      if (const auto* callee = llvm::dyn_cast<llvm::Function>(call->getCalledOperand())) {
        calls_.emplace_back(user, callee);
      }
    }
    const Place place{.function = graph_.node_function(user)};
    for (const llvm::Use& operand : instruction.operands()) {
      const llvm::Value& value = *operand;
      int node = 0;
      if (llvm::isa<llvm::Instruction>(value)) {
        node = AddValue(Graph::VARIABLE, value, place);
        AddEdge(Graph::DATA_FLOW, nodes_[&value], node);
      } else if (llvm::isa<llvm::Argument>(value)) {
        node = SharedValue(Graph::VARIABLE, value, place);
      } else if (llvm::isa<llvm::Constant>(value) && !llvm::isa<llvm::Function>(value)) {
        node = SharedValue(Graph::CONSTANT, value, {});
      } else {
        continue;
      }
      AddEdge(Graph::DATA_FLOW, node, user, operand.getOperandNo());
    }
  }

  int SharedValue(Graph::NodeType type, const llvm::Value& value, Place place) {
    if (const auto found = nodes_.find(&value); found != nodes_.end()) return found->second;
    return nodes_[&value] = AddValue(type, value, place);
  }

  int AddValue(Graph::NodeType type, const llvm::Value& value, Place place) {
    std::string full_text;
    llvm::raw_string_ostream stream(full_text);
    value.printAsOperand(stream, /*PrintType=*/true, slots_);
    if (!with_types_) return AddNode(type, TextOf(*value.getType()), full_text, place);
    const int node = AddNode(type, type == Graph::VARIABLE ? "var" : "val", full_text, place);
    AddEdge(Graph::TYPE_FLOW, SharedType(*value.getType()), node);
    return node;
  }

  int SharedType(const llvm::Type& type) {
    if (const auto found = types_.find(&type); found != types_.end()) return found->second;
    const int node = AddType(type);
    return types_[&type] = node;
  }

  int AddType(const llvm::Type& type) {
    const std::string full_text = TextOf(type);
    if (type.isStructTy()) {
      const int node = AddNode(Graph::TYPE, "struct", full_text, {});
      for (unsigned i = 0; i < type.getStructNumElements(); ++i) {
        AddEdge(Graph::TYPE_FLOW, AddType(*type.getStructElementType(i)), node, i);
      }
      return node;
    }
    if (type.isArrayTy() || type.isVectorTy()) {
      const int node = AddNode(Graph::TYPE, type.isArrayTy() ? "[]" : "vector", full_text, {});
      AddEdge(Graph::TYPE_FLOW, SharedType(*type.getContainedType(0)), node);
      return node;
    }
    return AddNode(Graph::TYPE, type.isPointerTy() ? "*" : full_text, full_text, {});
  }

  void AddCall(int caller, const llvm::Function& callee) {
    const FunctionEnds& ends = ends_[&callee];
    AddEdge(Graph::CALL_FLOW, caller, ends.entry);
    for (const int exit : ends.exits) AddEdge(Graph::CALL_FLOW, exit, caller);
  }

  int AddNode(Graph::NodeType type, const std::string& text, const std::string& full_text,
              Place place) {
    const auto [entry, is_new] = text_indices_.try_emplace(text, graph_.texts_size());
    if (is_new) graph_.add_texts(text);
    graph_.add_node_type(type);
    graph_.add_node_text(entry->second);
    graph_.add_node_full_text(full_text);
    graph_.add_node_function(place.function);
    graph_.add_node_block(place.block);
    graph_.add_node_loop(place.loop);
    return graph_.node_type_size() - 1;
  }

  void AddEdge(Graph::Flow flow, int source, int target, unsigned position = 0) {
    graph_.add_edge_flow(flow);
    graph_.add_edge_source(source);
    graph_.add_edge_target(target);
    graph_.add_edge_position(static_cast<int>(position));
  }

  const llvm::Module& module_;
  const LoopOfBlock& loop_of_block_;
  const bool with_types_;
  llvm::ModuleSlotTracker slots_;
  Graph graph_;
  int block_count_ = 0;
  llvm::StringMap<int> text_indices_;
  NodeOfValue nodes_;
  llvm::DenseMap<const llvm::Type*, int> types_;
  llvm::DenseMap<const llvm::Function*, FunctionEnds> ends_;
  std::vector<std::pair<int, const llvm::Function*>> calls_;
};

}  // namespace

Graph BuildProgramGraph(const llvm::Module& module, const LoopOfBlock& loop_of_block,
                        bool with_types, NodeOfValue* nodes) {
  return GraphBuilder(module, loop_of_block, with_types).Build(nodes);
}

}  // namespace simdgym
