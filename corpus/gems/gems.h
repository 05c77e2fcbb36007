// Generated loop kernels, labelled memory-bound or compute-bound. docs/datasets.md is the manual.
//
//   absl::StatusOr<GemsDataset> dataset = GemsDataset::Parse("gems:7,depth=2", {512 << 10, 64});
//   for (uint64_t i = 0; i < dataset->size(); i++) Use(dataset->Generate(i));
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace simdgym {

namespace gems {
struct Name;
}  // namespace gems

/// The cache for which the labels hold.
struct CacheShape {
  uint64_t bytes;
  uint64_t line_bytes;
};

struct GeneratedKernel {
  /// With the options as the user gave them, except count: "gems:7,depth=2/3".
  std::string name;
  /// The canonical name. It always has cache= and line=, so it gives the same source on any host.
  std::string id;
  /// Unique in a dataset: its shape, seed and index, then ".c".
  std::string file_name;
  /// "memory_bound" or "compute_bound"; for another style, its name, "_" and what it does.
  std::string family;
  /// "train", "validation" or "test": 8, 1 and 1 of every 10 indices.
  std::string split;
  /// A codelet.
  std::string source;
};

/// Immutable, so thread-safe, and cheap to copy. It holds no kernels.
class GemsDataset {
 public:
  /// Whether `name` starts with "gems:", well formed or not.
  static bool IsName(std::string_view name);

  /// `name` is "gems:SEED[,key=value...][/INDEX]". `host` gives the defaults of cache= and line=.
  static absl::StatusOr<GemsDataset> Parse(std::string_view name, CacheShape host);

  /// count=, which is 1000 by default; 1 if the name has an index.
  uint64_t size() const;

  /// `position` is below size(). A kernel depends on the seed, the options other than count and its
  /// index, and on nothing else.
  GeneratedKernel Generate(uint64_t position) const;

 private:
  explicit GemsDataset(std::shared_ptr<const gems::Name> name) : name_(std::move(name)) {}

  std::shared_ptr<const gems::Name> name_;
};

}  // namespace simdgym
