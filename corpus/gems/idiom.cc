#include "corpus/gems/idiom.h"

#include <fmt/format.h>

#include <algorithm>

namespace simdgym::gems {

std::string Idiom::AddBound(int64_t value) {
  bounds.push_back(value);
  return fmt::format("n{}", bounds.size() - 1);
}

std::string Idiom::Element(size_t array, const std::string& row, const std::string& column) const {
  if (row.empty()) return fmt::format("a{}[{}]", array, column);
  if (storage != Storage::kFlat) return fmt::format("a{}[{}][{}]", array, row, column);
  return fmt::format("a{0}[({1}) * w{0} + {2}]", array, row, column);
}

void Idiom::AddLine(size_t level, const std::string& text) {
  body += fmt::format("{:{}}{}\n", "", 2 * level + 2, text);
}

int64_t DrawExtent(Random& random, int low, int high) {
  const int base = 1 << random.Between(low, high);
  const int extent = random.Between(base, 2 * base - 1);
  const int grain = std::min(random.Among({1, 1, 1, 1, 10, 10, 8, 16, 64, base}), base);
  return std::max(extent / grain * grain, 1 << low);
}

std::string DrawConstant(Random& random, const Type& type) {
  const int odd = 2 * random.Between(1, 7) + 1;
  if (!type.is_float) return std::to_string(odd);
  return fmt::format("{}{}", odd / 16.0, type.bytes == 4 ? "f" : "");
}

}  // namespace simdgym::gems
