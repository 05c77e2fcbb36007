// The memory of one checked run. A place gets its value when it is first touched, and a pointer a
// buffer of its own, which is as long as the run needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "inputs/plan.h"

namespace simdgym::inputs {

/// What is chosen before a run.
struct Choices {
  /// A pointer slot that holds the end of a range.
  struct RangeEnd {
    int begin_slot;
    /// From the place that holds the range's beginning to the place that holds its end.
    uint64_t distance;
  };

  uint64_t seed = 0;
  /// By slot. For the end of a range, `base` is the range's length in bytes.
  std::vector<SimdgymRule> rules;
  std::map<int, RangeEnd> range_ends;
};

/// A function that returns null or false has set problem().
class LazyMemory {
 public:
  /// Both must outlive this object.
  LazyMemory(const CheckedCode& code, const Choices& choices);

  /// Sets the memory up as the program would. From then on nothing is made up.
  bool Follow(const Plan& plan);

  /// Where `bytes` bytes of `slot` at `pointer` lie, until the next call.
  std::byte* Touch(uint64_t pointer, int64_t bytes, int slot, bool writes);

  /// For locals and the heap. Returns 0 on failure.
  uint64_t Allocate(uint64_t bytes, bool on_heap);
  bool IsOutput(uint64_t pointer) const { return !objects_[Address::Of(pointer).object].is_local; }

  /// If the two point into unrelated buffers, makes the second the end of the first in `choices`.
  bool JoinRange(uint64_t begin, uint64_t end, Choices& choices) const;

  /// All that was made up so far.
  Plan MakePlan() const;

  /// By slot: whether the run has read a value that was made up.
  const std::vector<bool>& slots_read() const { return slots_read_; }
  /// The integer variables that were made up, as "n = 1000".
  std::vector<std::string> DescribeSizes() const;

  const std::string& problem() const { return problem_; }
  /// The number of elements of the object that was left.
  int64_t extent() const { return extent_; }
  int64_t bytes_in_use() const { return bytes_in_use_; }

 private:
  /// The offsets at which a slot's values were made up.
  struct Span {
    int64_t first, last, stride;
  };
  struct Object {
    /// The offsets that may be used.
    Plan::Extent bounds;
    llvm::GlobalVariable* variable = nullptr;
    bool is_input = false;
    bool is_local = false;
    /// For a buffer: the place and the slot of its pointer, and how many buffers lead to it.
    uint64_t pointer_at = 0;
    int pointer_slot = -1;
    int depth = 0;

    Plan::Extent used = {};
    /// The offset of the first byte that is held.
    int64_t start = 0;
    std::vector<std::byte> bytes = {};
    /// For each byte: 0 if untouched, else a number for the slot that gave its value.
    std::vector<uint16_t> owners = {};
    std::map<int, Span> spans = {};
  };

  bool Hold(Address address, int64_t bytes);
  bool MakeUp(Address address, int slot);
  bool MakeUpPointer(Address address, int slot, uint64_t& pointer);
  void ReadInitializer(const Object& object, int64_t offset, const Slot& slot, void* to) const;
  void AddFills(uint64_t object, int slot, Plan& plan) const;
  uint64_t SaltOf(uint64_t object) const;
  std::string NameOf(uint64_t object) const;

  const CheckedCode& code_;
  const Choices& choices_;
  std::vector<Object> objects_;
  std::map<uint64_t, uint64_t> buffer_of_place_;
  std::vector<Plan::Pointer> pointers_;
  std::vector<bool> slots_read_;
  std::string problem_;
  int64_t extent_ = 0;
  int64_t bytes_in_use_ = 0;
};

}  // namespace simdgym::inputs
