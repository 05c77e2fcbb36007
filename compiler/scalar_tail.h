// Tells whether the vectorizer left a loop's last iterations to scalar code. No remark says so.
#pragma once

#include <llvm/IR/ValueHandle.h>

#include <utility>
#include <vector>

namespace llvm {
class Loop;
}  // namespace llvm

namespace simdgym {

/// The vectorizer keeps the original loop for the tail, and starts it where the vectors stopped.
class ScalarTail {
 public:
  /// Before the vectorizer runs.
  explicit ScalarTail(const llvm::Loop& loop);

  /// After it has vectorized the loop.
  bool Remains() const;

 private:
  // Each variable of the loop, and all the values that it could have on entering an iteration.
  std::vector<std::pair<llvm::WeakVH, std::vector<llvm::WeakTrackingVH>>> variables_;
};

}  // namespace simdgym
