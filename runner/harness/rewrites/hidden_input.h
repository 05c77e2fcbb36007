// The inputs on which a rewrite is checked. One process draws them and others use them, so they
// hold no addresses: a place is a buffer and an offset in it. docs/rewrites.md gives the method.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "runner/harness/protocol.h"

namespace simdgym::harness {

struct Place {
  /// As `buffer`, this makes `offset` count from the start of the code area.
  static constexpr int32_t kProgram = -1;
  int32_t buffer;
  int64_t offset;
};

struct Extent {
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const Extent&) const = default;
  int64_t size() const { return end - begin; }
  bool Holds(Extent other) const { return begin <= other.begin && other.end <= end; }
  Extent With(Extent other) const {
    if (size() == 0 || other.size() == 0) return size() == 0 ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

/// A variable that the baseline names, or the memory that it reaches through a pointer.
struct Buffer {
  /// Where the variable lies, or else where the pointer does. That is in an earlier buffer.
  Place root;
  /// The variable, or what the captured call touches.
  Extent extent;
  bool is_variable;
  /// The widest number or pointer in it.
  uint8_t element_bytes = 1;
};

/// What all of a kernel's inputs share.
struct InputLayout {
  struct Facts {
    int64_t spare_bytes = 0;
    uint32_t input_count = 0;
    /// The baseline uses memory that no buffer describes, so a rewrite may use any of the
    /// program's.
    bool has_other_memory = false;
  } facts;
  std::vector<Buffer> buffers;
  /// By counter of the reference: whether an input has raised it.
  std::vector<uint8_t> covered;
};

enum class InputKind : uint8_t {
  kCaptured,
  /// Near to the captured one. Only these are timed.
  kTimed,
  kOtherValues,
  kSmallerSizes,
  kLargerSizes,
  /// Two buffers are one. A rewrite may fail on it.
  kOverlapping,
};

/// A change to the captured input.
struct HiddenInput {
  /// The buffer's captured content is copied to the spare area, with offset 0 coming to `to`.
  struct Move {
    int32_t buffer;
    int64_t to;
  };
  struct Range {
    int32_t buffer;
    Extent extent;
    abi::ValueKind kind = abi::ValueKind::kInteger;
  };
  struct Pointer {
    Place at;
    Place target;
  };

  struct Facts {
    InputKind kind = InputKind::kCaptured;
    bool is_misaligned = false;
    /// How many accesses the reference made.
    uint64_t work = 0;
    /// For each float that it wrote. That is about how many terms a sum may have.
    uint64_t work_per_float = 0;
  } facts;
  std::vector<Move> moves;
  /// These get the bytes of `data`, in order.
  std::vector<Range> patches;
  std::vector<std::byte> data;
  std::vector<Pointer> pointers;
  /// The floats that the baseline reads.
  std::vector<Range> floats;
  /// What a rewrite may touch, beside the variables that it names.
  std::vector<Range> allowed;
};

template <typename Plain>
void AppendList(std::string& bytes, const std::vector<Plain>& list) {
  Append(bytes, list.size());
  bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(Plain));
}

/// The server reads these too, and a kernel may have damaged them.
template <typename Plain>
void TakeList(std::string_view& bytes, std::vector<Plain>& list) {
  const size_t count = bytes.size() < sizeof(size_t) ? 0 : Take<size_t>(bytes);
  list.resize(std::min(count, bytes.size() / sizeof(Plain)));
  bytes.remove_prefix(
      bytes.copy(reinterpret_cast<char*>(list.data()), list.size() * sizeof(Plain)));
}

inline auto ListsOf(InputLayout& layout) { return std::tie(layout.buffers, layout.covered); }

inline auto ListsOf(HiddenInput& input) {
  return std::tie(input.moves, input.patches, input.data, input.pointers, input.floats,
                  input.allowed);
}

template <typename Message>
std::string Encode(Message& message) {
  std::string bytes;
  Append(bytes, message.facts);
  std::apply([&](const auto&... lists) { (AppendList(bytes, lists), ...); }, ListsOf(message));
  return bytes;
}

template <typename Message>
Message Decode(std::string_view bytes) {
  Message message;
  if (bytes.size() < sizeof message.facts) return message;
  message.facts = Take<typename Message::Facts>(bytes);
  std::apply([&](auto&... lists) { (TakeList(bytes, lists), ...); }, ListsOf(message));
  return message;
}

}  // namespace simdgym::harness
