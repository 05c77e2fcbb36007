// Sorts what the reference reads into fields, each of which gets its values by one rule.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "runner/harness/rewrites/footprint.h"
#include "runner/harness/rewrites/value_styles.h"

namespace simdgym::harness {

class Fields {
 public:
  explicit Fields(const Footprint& footprint);

  /// The field that a site reads. A site that the captured call did not reach gets it by `place`.
  size_t Of(uint32_t site, abi::Access access, Place place) {
    return site < of_site_.size() && of_site_[site] != kNone
               ? of_site_[site]
               : Assign(site, {access, place, /*varies=*/false});
  }

  /// Its elements keep their addresses as it grows.
  std::deque<Field>& all() { return fields_; }
  const std::deque<Field>& all() const { return fields_; }

 private:
  static constexpr size_t kNone = SIZE_MAX;
  // A buffer, a type, a size, and the offset of a variable or kArray.
  using Key = std::tuple<int32_t, abi::Type, unsigned, int64_t>;
  static constexpr int64_t kArray = INT64_MIN;

  size_t Assign(uint32_t site, const SiteUse& use);

  std::deque<Field> fields_;
  std::map<Key, size_t> by_key_;
  std::vector<size_t> of_site_;
};

}  // namespace simdgym::harness
