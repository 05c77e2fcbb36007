// Sorts a function's memory into slots: places of one type that get their values by one rule, such
// as a variable, an array's elements, or one member of all the structs in an array.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace llvm {
class DataLayout;
class Function;
class GEPOperator;
class Instruction;
class Type;
class Value;
}  // namespace llvm

namespace simdgym::inputs {

struct Slot {
  enum class Kind : uint8_t { kInteger, kFloat, kPointer };
  /// What the function does with the values.
  enum Role : uint8_t {
    /// Raising it makes a loop longer, or shorter.
    kLimit = 1,
    kStart = 2,
    kIndex = 4,
    /// The distance between the rows of a flat array.
    kRowLength = 8,
    /// A shift's count or a divisor.
    kSmall = 16,
    kCondition = 32,
  };

  Kind kind;
  int bytes;
  bool is_bool = false;
  /// Its accesses move as the loops run.
  bool is_array = false;
  uint8_t roles = 0;
  /// What the function stores in it.
  std::vector<llvm::Value*> stored = {};
};

/// Pointers that may be equal are taken to point into the same slots (Steensgaard's analysis).
class SlotMap {
 public:
  explicit SlotMap(llvm::Function& function);

  /// The slot that a load or a store of the function accesses.
  int SlotOf(const llvm::Instruction& access);
  /// For memory that is only copied.
  int SlotOfBytesAt(const llvm::Value* pointer);

  std::vector<Slot>& slots() { return slots_; }

 private:
  struct Node {
    int parent;
    /// By offset in their struct; what the node points to is at kPointee.
    std::map<int64_t, int> children = {};
  };
  static constexpr int64_t kPointee = -1;

  int NewNode();
  int Root(int node);
  int Child(int node, int64_t offset);
  void Unify(int a, int b);
  int NodeOf(const llvm::Value* pointer);
  int MemberOf(const llvm::GEPOperator& address);
  int SlotAt(const llvm::Value* pointer, Slot slot);

  const llvm::DataLayout& layout_;
  std::vector<Node> nodes_;
  llvm::DenseMap<const llvm::Value*, int> node_of_pointer_;
  std::map<std::tuple<int, Slot::Kind, int>, int> slot_of_place_;
  std::vector<Slot> slots_;
};

}  // namespace simdgym::inputs
