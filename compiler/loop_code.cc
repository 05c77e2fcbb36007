#include "compiler/loop_code.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

#include "compiler/loop_steps.h"
#include "compiler/loop_tags.h"
#include "features/machine_pass.h"

namespace simdgym {
namespace {

using Blocks = std::vector<const llvm::MachineBasicBlock*>;

// Above any width times interleave times unroll count.
constexpr uint64_t kMaxIterations = 1 << 16;

uint64_t LanesOf(const LoopCopy& copy) {
  return static_cast<uint64_t>(copy.width) * copy.interleave;
}

bool HasVectors(const llvm::Loop& loop) {
  return llvm::any_of(*loop.getHeader(),
                      [](const llvm::Instruction& each) { return each.getType()->isVectorTy(); });
}

// The vectorizer and the run-time unroller each add a variable that counts the source's iterations.
// Any other loop still ends by its own variable, whose step has grown.
uint64_t IterationsInPass(const llvm::Loop& loop, const LoopCopy& source) {
  const uint64_t step = ExitStepOf(loop);
  if (step == 0 || source.step == 0) return step == 0 ? 1 : step;
  const bool is_vectorized = LanesOf(source) > 1 && step % LanesOf(source) == 0 &&
                             (step > source.step || HasVectors(loop));
  if (is_vectorized || HasVariableWithStep(loop, step * source.step)) return step;
  return std::max<uint64_t>(step / source.step, 1);
}

}  // namespace

LoopCodeReader::LoopCodeReader(llvm::Module& module, const std::vector<LoopCopy>& copies,
                               const std::vector<VectorizedLoop>& before_unrolling, int loop_count)
    : code_(loop_count) {
  for (const LoopCopy& copy : copies) {
    if (copy.loop == kUntagged || copy.loop >= loop_count) continue;
    LoopCopy& widest = widest_.try_emplace(copy.loop, copy).first->second;
    if (LanesOf(copy) > LanesOf(widest)) widest = copy;
  }
  llvm::DenseMap<const llvm::Value*, const VectorizedLoop*> by_header;
  for (const VectorizedLoop& loop : before_unrolling) by_header[loop.header] = &loop;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
      const VectorizedLoop* earlier = by_header.lookup(loop->getHeader());
      const auto source =
          widest_.find(earlier != nullptr ? earlier->loop : LoopIndexOf(*loop).value_or(kUntagged));
      const bool is_tagged = source != widest_.end() && loop->isInnermost();
      const uint64_t iterations =
          is_tagged ? IterationsInPass(*loop, source->second) : ExitStepOf(*loop);
      // The scalar loop beside the vectorizer's may be unrolled further than that one.
      const bool is_vectorizers = is_tagged && LanesOf(source->second) > 1 &&
                                  iterations >= LanesOf(source->second) && earlier != nullptr &&
                                  earlier->is_never_unrolled_at_run_time;
      paces_[loop->getHeader()] = {is_tagged ? source->first : kUntagged,
                                   static_cast<uint32_t>(std::min(iterations, kMaxIterations)),
                                   is_vectorizers};
    }
  }
}

void LoopCodeReader::Read(const llvm::MachineFunction& function) {
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(function.getFunction()));
  const llvm::LoopInfo loops(dominators);
  llvm::DenseMap<const llvm::Loop*, Blocks> blocks_of_loop;
  std::map<unsigned, Blocks> others_at_depth;
  std::map<unsigned, uint32_t> iterations_at_depth;
  for (const llvm::MachineBasicBlock& block : function) {
    if (block.getBasicBlock() == nullptr) continue;
    const llvm::Loop* loop = loops.getLoopFor(block.getBasicBlock());
    const Pace pace = loop == nullptr ? Pace{.iterations = 1} : paces_.lookup(loop->getHeader());
    if (pace.loop != kUntagged) {
      blocks_of_loop[loop].push_back(&block);
      continue;
    }
    const unsigned depth = loop == nullptr ? 0 : loop->getLoopDepth();
    others_at_depth[depth].push_back(&block);
    iterations_at_depth[depth] = std::max(iterations_at_depth[depth], pace.iterations);
  }
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (blocks_of_loop.contains(loop))
      Add(paces_.lookup(loop->getHeader()), DescribePass(blocks_of_loop[loop]));
  }
  std::map<unsigned, v1::LoopCode::Pass> around_at_depth;
  for (const auto& [loop, copy] : widest_) {
    if (copy.function != &function.getFunction()) continue;
    const auto [around, is_new] = around_at_depth.try_emplace(copy.depth - 1);
    if (is_new) {
      around->second = DescribePass(others_at_depth[copy.depth - 1]);
      around->second.set_iterations(iterations_at_depth[copy.depth - 1]);
    }
    *code_[loop].mutable_around() = around->second;
  }
}

void LoopCodeReader::Add(const Pace& pace, v1::LoopCode::Pass pass) {
  pass.set_iterations(pace.iterations);
  v1::LoopCode& code = code_[pace.loop];
  const auto [main, is_first] = main_paces_.try_emplace(pace.loop, pace);
  const auto rank = [](const Pace& each) {
    return std::pair(each.is_vectorizers, each.iterations);
  };
  if (is_first || rank(pace) > rank(main->second)) {
    main->second = pace;
    pass.Swap(code.mutable_main());
  }
  if (!is_first && (!code.has_rest() || pass.iterations() < code.rest().iterations()))
    *code.mutable_rest() = pass;
}

}  // namespace simdgym
