// Draws a hidden input while the reference runs on it: each place gets its value when it is first
// read. So an input follows other sizes and other branches, and one run shows that it is valid.
#pragma once

#include <functional>
#include <optional>

#include "runner/harness/rewrites/fields.h"

namespace simdgym::harness {

/// How far past the captured call's last access a search is taken to have room.
inline constexpr int64_t kSearchRoomBytes = 64 << 10;

struct Recipe {
  struct Alias {
    int32_t buffer;
    /// Where the buffer's pointers lead instead.
    Place target;
  };

  InputKind kind = InputKind::kCaptured;
  uint64_t seed = 0;
  /// By the field's index. Sizes get theirs too, unless `sizes` changes them.
  std::function<Style(size_t, const Field&)> style = [](size_t, const Field&) {
    return Style::kKept;
  };
  Sizes sizes = Sizes::kKept;
  bool keeps_sizes_equal = true;
  /// If set, no other field that ends a loop is resized.
  std::optional<size_t> only_size = std::nullopt;
  /// Arrays that held the same values then still do.
  bool shares_seed = false;
  /// Buffers go to the spare area, where they have room to grow.
  bool moves = false;
  bool misaligns = false;
  std::optional<Alias> alias = std::nullopt;
};

struct DrawnInput {
  /// Its `allowed` has what the reference touched.
  HiddenInput input;
  /// By buffer: what could have been touched.
  std::vector<Extent> limits;
  /// Whether a value that was read differs from the captured input's.
  bool has_new_values = false;
  bool has_other_sizes = false;
  uint64_t float_outputs = 0;
  bool has_non_finite_output = false;
  ReferenceReport report;
};

class InputDrawer : private ReferenceWatcher {
 public:
  InputDrawer(Kernel& kernel, Scratch& scratch, Placement& placement, Footprint& footprint,
              int64_t spare_bytes);

  /// The first recipe must be the default one, from which the fields learn their values. The input
  /// is valid only if the report has no problem.
  DrawnInput Draw(const Recipe& recipe, uint64_t most_work, double time_limit_s);

  const std::deque<Field>& fields() const { return fields_.all(); }
  bool CanMove(int32_t buffer) const;

 private:
  // One buffer in the run that is under way.
  struct State {
    Extent limits;
    Extent touched = {};
    bool is_constant = false;
    // Both by offset from `first`: what is known of each byte, and what it held at the start.
    int64_t first = 0;
    std::vector<uint8_t> marks = {};
    std::vector<std::byte> initial = {};
  };
  struct Recent {
    const std::byte* base = nullptr;
    int32_t buffer = -1;
  };

  void OnTouch(const Touch& touch) override;
  void OnOtherMemory() override;

  void Begin();
  void Register(int32_t buffer, Extent limits);
  int32_t BufferAt(const std::byte* address) const;
  int32_t BufferOf(const Touch& touch);
  void Cover(State& state, Extent extent) const;
  void DrawElement(const Touch& touch, Place place, size_t bytes);
  uint64_t DrawNumber(const Touch& touch, Place place, uint64_t old, bool is_captured);
  void FollowPointer(abi::Access access, Place place, std::byte* target);
  void MoveIfWanted(int32_t buffer);
  void Scramble(Place place, size_t bytes);
  void Finish(int32_t buffer);

  Kernel& kernel_;
  Scratch& scratch_;
  Placement& placement_;
  Footprint& footprint_;
  const int64_t spare_bytes_;
  Fields fields_;
  int64_t largest_bytes_ = 0;
  bool has_learned_ = false;

  const Recipe* recipe_ = nullptr;
  DrawnInput drawn_;
  std::deque<State> states_;
  std::map<const std::byte*, int32_t> by_address_;
  std::vector<Recent> recent_;
  std::deque<std::optional<ValueSource>> sources_;
  std::vector<double> thresholds_;
  int64_t spare_used_ = 0;
};

}  // namespace simdgym::harness
