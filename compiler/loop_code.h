// Finds the machine code of each loop of the source, while the code generator runs.
#pragma once

#include <llvm/IR/ValueMap.h>

#include <map>
#include <vector>

#include "compiler/loop_watcher.h"
#include "simdgym/v1/episode.pb.h"

namespace llvm {
class MachineFunction;
class Module;
}  // namespace llvm

namespace simdgym {

class LoopCodeReader {
 public:
  /// The module is optimized. The next two are what a LoopWatcher saw meanwhile.
  LoopCodeReader(llvm::Module& module, const std::vector<LoopCopy>& copies,
                 const std::vector<VectorizedLoop>& before_unrolling, int loop_count);

  /// For each function of that module, once its code is final.
  void Read(const llvm::MachineFunction& function);

  /// By loop index.
  const std::vector<v1::LoopCode>& code() const { return code_; }

 private:
  struct Pace {
    int loop = kUntagged;
    uint32_t iterations = 0;
    bool is_vectorizers = false;
  };

  void Add(const Pace& pace, v1::LoopCode::Pass pass);

  /// By loop index: the copy that the vectorizer made the most of.
  std::map<int, LoopCopy> widest_;
  /// By a loop's header. The code generator rewrites the counters, so they are read before.
  llvm::ValueMap<const llvm::Value*, Pace> paces_;
  std::vector<v1::LoopCode> code_;
  /// By loop index: that of `main`.
  std::map<int, Pace> main_paces_;
};

}  // namespace simdgym
