// A rough guess of how fast a loop runs. It only decides what to measure first.
#pragma once

#include "nests/analysis.h"
#include "simdgym/v1/gym.pb.h"

namespace simdgym::nests {

/// An innermost loop of a tree, with the loops around it.
class LoopShape {
 public:
  /// The loop is the one around `statement`.
  LoopShape(size_t statement, const Node& root, const Analysis& analysis);

  /// From the outside in.
  const std::vector<std::string>& names() const { return names_; }
  bool CarriesDependence() const { return carries_dependence_; }

  /// Whether it reads an array once, row after row, with the loop around it counting the rows.
  bool StreamsRows() const;

  /// Of the reads or the writes, along one of the loops.
  v1::Focus::Strides StridesAlong(size_t loop, bool of_writes) const;

  /// For one instance of `statement`, if the loops are jammed by these factors.
  double Cycles(const std::vector<int>& jams) const;

  /// For a policy that chooses among plans.
  v1::LoopShapeFeatures Features(const std::vector<int>& jams) const;

 private:
  enum class Stride : uint8_t { kNone, kUnit, kOther };
  struct Stream {
    const Access* access;
    bool is_read;
    bool is_written;
    /// By loop.
    std::vector<Stride> strides;
  };

  static Stride StrideOf(const Access& access, const std::vector<int64_t>& step);
  /// How many jammed copies of the statement have this stride between them.
  static double CopiesAlong(const Stream& stream, Stride stride, const std::vector<int>& jams);
  double Chains(const std::vector<int>& jams) const;

  std::vector<std::string> names_;
  std::vector<Stream> streams_;
  bool carries_dependence_ = false;
  /// Those that no jam changes, and that are not read from the streams.
  v1::LoopShapeFeatures fixed_;
};

}  // namespace simdgym::nests
