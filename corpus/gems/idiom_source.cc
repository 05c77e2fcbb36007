#include <fmt/format.h>

#include <algorithm>

#include "corpus/gems/idiom.h"
#include "corpus/gems/source.h"

namespace simdgym::gems {
namespace {

std::string Extents(const Idiom::Array& array) {
  return (array.planes > 0 ? fmt::format("[{}]", array.planes) : "") +
         (array.rows > 0 ? fmt::format("[{}]", array.rows) : "") +
         fmt::format("[{}]", array.columns);
}

std::string Filling(const Idiom::Array& array, size_t index, const std::string& name) {
  std::string value = NoiseValue(*array.type, index);
  if (array.indexes > 0) value = fmt::format("(noise(n) * 64 + noise(~n)) % {}", array.indexes);
  return fmt::format(
      "  for (int n = 0; n < {}; n++) (({}*){})[n] = {};\n",
      std::max<int64_t>(array.planes, 1) * std::max<int64_t>(array.rows, 1) * array.columns,
      array.type->element, name, value);
}

// The nest is a function of its own, and `loop` passes it everything.
void AppendCall(const Idiom& idiom, std::string& out) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (size_t i = 0; i < idiom.bounds.size(); i++) {
    parameters.push_back(fmt::format("int n{}", i));
    arguments.push_back(std::to_string(idiom.bounds[i]));
  }
  for (size_t i = 0; i < idiom.arrays.size() && idiom.storage != Storage::kGlobals; i++) {
    const Idiom::Array& array = idiom.arrays[i];
    const std::string pointer =
        fmt::format("*{}a{}", idiom.storage == Storage::kRestrictRows ? "restrict " : "", i);
    if (array.rows > 0 && idiom.storage == Storage::kFlat) {
      parameters.push_back(fmt::format("{} {}, int w{}", array.type->element, pointer, i));
      arguments.push_back(fmt::format("({}*)data{}, {}", array.type->element, i, array.columns));
      continue;
    }
    const std::string extents = Extents(array);
    parameters.push_back(array.rows > 0 ? fmt::format("{} ({}){}", array.type->element, pointer,
                                                      extents.substr(extents.find(']') + 1))
                                        : fmt::format("{} {}", array.type->element, pointer));
    arguments.push_back(fmt::format("data{}", i));
  }
  out += fmt::format("__attribute__((noinline)) void nest({}) {{\n{}}}\n\n",
                     fmt::join(parameters, ", "), idiom.body);
  out += fmt::format("void loop(void) {{ nest({}); }}\n", fmt::join(arguments, ", "));
}

}  // namespace

void AppendSource(const Idiom& idiom, std::string& out) {
  std::string fillings;
  for (size_t i = 0; i < idiom.arrays.size(); i++) {
    const Idiom::Array& array = idiom.arrays[i];
    const std::string name =
        fmt::format("{}{}", idiom.storage > Storage::kGlobals ? "data" : "a", i);
    out += fmt::format("{} {}{};\n", array.type->element, name, Extents(array));
    fillings += Filling(array, i, name);
  }
  out += fmt::format("{}\nvoid init(void) {{\n{}}}\n\n", kNoise, fillings);
  if (idiom.storage != Storage::kConstants) return AppendCall(idiom, out);
  for (size_t i = 0; i < idiom.bounds.size(); i++) {
    out += fmt::format("enum {{ n{} = {} }};\n", i, idiom.bounds[i]);
  }
  out += fmt::format("\nvoid loop(void) {{\n{}}}\n", idiom.body);
}

}  // namespace simdgym::gems
