#include "runner/harness/rewrites/fields.h"

namespace simdgym::harness {

Fields::Fields(const Footprint& footprint) {
  // Arrays first, so that a single element is known to be one of them.
  for (const bool arrays : {true, false}) {
    for (const auto& [site, use] : footprint.sites) {
      if (!use.access.writes && (use.varies || use.access.varies) == arrays) Assign(site, use);
    }
  }
}

size_t Fields::Assign(uint32_t site, const SiteUse& use) {
  const abi::Access access = use.access;
  Key key{use.place.buffer, access.type, access.element_bytes, kArray};
  const auto steers = [](abi::Access each) { return each.bounds || each.addresses; };
  const auto array = by_key_.find(key);
  // A length may lie beside an array of the same type.
  const bool is_array =
      use.varies || access.varies ||
      (array != by_key_.end() && (!steers(access) || steers(fields_[array->second].access)));
  if (!is_array) std::get<3>(key) = use.place.offset;
  const auto [entry, is_new] = by_key_.try_emplace(key, fields_.size());
  if (is_new) fields_.push_back({access, is_array});
  abi::Access& roles = fields_[entry->second].access;
  roles.bounds |= access.bounds;
  roles.addresses |= access.addresses;
  roles.is_signed |= access.is_signed;
  if (site >= of_site_.size()) of_site_.resize(site + 1, kNone);
  return of_site_[site] = entry->second;
}

}  // namespace simdgym::harness
