#include "corpus/gems/name.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>
#include <span>
#include <vector>

#include "support/errors.h"

namespace simdgym::gems {
namespace {

constexpr uint64_t kMaxCount = 1'000'000'000;
// The smallest cache that holds the plainest kernel under any options.
constexpr int64_t kMinCacheBytes = 32 << 10;
constexpr int64_t kMinCacheLines = 256;
// Keeps subscripts within an int, and the data within the 2 GB that code can address.
constexpr int64_t kMaxCacheBytes = 64 << 20;

// An option that fixes what is otherwise drawn: a number in a range, or one of some words.
struct Choice {
  std::string_view key;
  std::optional<int> Options::* field;
  int low = 0;
  int high = 0;
  std::span<const std::string_view> words = {};
};

// In the order of a canonical name.
constexpr Choice kChoices[] = {
    {"depth", &Options::depth, 1, kMaxDepth},
    {"dimensions", &Options::dimensions, 1, kMaxDepth},
    {.key = "size", .field = &Options::size, .words = kSizes},
    {"statements", &Options::statements, 1, kMaxStatements},
    {.key = "bound", .field = &Options::bound, .words = kBounds},
    {.key = "type", .field = &Options::type, .words = kTypeWords},
    {"reductions", &Options::reductions, 0, kMaxStatements},
    {"conditionals", &Options::conditionals, 0, kMaxStatements},
    {"distance", &Options::distance, -64, 64},
    {"intensity", &Options::intensity, 1, 16},
    {.key = "style", .field = &Options::style, .words = kStyles},
};

template <typename Number>
std::optional<Number> NumberIn(std::string_view text) {
  Number number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

absl::Status SetBytes(std::string_view key, std::string_view value, int64_t& bytes) {
  const int shift = value.ends_with('K') ? 10 : (value.ends_with('M') ? 20 : 0);
  const auto number = NumberIn<uint32_t>(value.substr(0, value.size() - (shift > 0 ? 1 : 0)));
  if (!number) return BadInput("{} must be bytes, as in 64, 512K or 2M, not '{}'", key, value);
  bytes = int64_t{*number} << shift;
  return absl::OkStatus();
}

absl::Status SetChoice(const Choice& choice, std::string_view value, Options& options) {
  if (choice.words.empty()) {
    const std::optional<int> number = NumberIn<int>(value);
    if (!number || *number < choice.low || *number > choice.high) {
      return BadInput("{} must be from {} to {}, not '{}'", choice.key, choice.low, choice.high,
                      value);
    }
    options.*choice.field = number;
    return absl::OkStatus();
  }
  const auto word = std::find(choice.words.begin(), choice.words.end(), value);
  if (word == choice.words.end()) {
    return BadInput("{} must be one of {}, not '{}'", choice.key, fmt::join(choice.words, ", "),
                    value);
  }
  options.*choice.field = static_cast<int>(word - choice.words.begin());
  return absl::OkStatus();
}

absl::Status SetOption(std::string_view key, std::string_view value, Name& name) {
  if (key == "cache") return SetBytes(key, value, name.options.cache);
  if (key == "line") return SetBytes(key, value, name.options.line);
  if (key == "count") {
    name.count = NumberIn<uint64_t>(value).value_or(0);
    if (name.count >= 1 && name.count <= kMaxCount) return absl::OkStatus();
    return BadInput("count must be from 1 to {}, not '{}'", kMaxCount, value);
  }
  std::string keys = "count, cache, line";
  for (const Choice& choice : kChoices) {
    if (choice.key == key) return SetChoice(choice, value, name.options);
    keys += fmt::format(", {}", choice.key);
  }
  return BadInput("there is no option '{}'; the options are {}", key, keys);
}

absl::Status CheckTogether(const Options& options) {
  if (options.line < 32 || options.line > 256 ||
      !std::has_single_bit(static_cast<uint64_t>(options.line))) {
    return BadInput("line must be 32, 64, 128 or 256, not {}", options.line);
  }
  const int64_t least = std::max(kMinCacheBytes, kMinCacheLines * options.line);
  if (options.cache < least || options.cache > kMaxCacheBytes) {
    return BadInput("cache must be from {}K to {}M, not {} bytes", least >> 10,
                    kMaxCacheBytes >> 20, options.cache);
  }
  for (const Choice& choice : kChoices) {
    if (!options.IsLabelled() && choice.field != &Options::style && options.*choice.field) {
      return BadInput("style={} draws everything, so it takes no {}", options.Style(), choice.key);
    }
  }
  if (options.dimensions.value_or(1) > options.depth.value_or(kMaxDepth)) {
    return BadInput("dimensions cannot exceed depth: each dimension needs a loop to index it");
  }
  const int statements = options.statements.value_or(kMaxStatements);
  if (std::max(options.reductions.value_or(0), options.conditionals.value_or(0)) > statements) {
    return BadInput("reductions and conditionals count statements, and there are only {}",
                    statements);
  }
  if (options.distance.value_or(0) != 0 && options.reductions == statements) {
    return BadInput("distance needs a statement that is not a reduction");
  }
  return absl::OkStatus();
}

std::string Canonical(uint64_t seed, const Options& options) {
  std::string text =
      fmt::format("{}{},cache={},line={}", kPrefix, seed, options.cache, options.line);
  for (const Choice& choice : kChoices) {
    const std::optional<int> value = options.*choice.field;
    if (!value) continue;
    text += choice.words.empty() ? fmt::format(",{}={}", choice.key, *value)
                                 : fmt::format(",{}={}", choice.key, choice.words[*value]);
  }
  return text;
}

absl::Status Read(std::string_view text, Name& name) {
  if (!text.starts_with(kPrefix)) return BadInput("expected gems:SEED[,key=value...][/INDEX]");
  text.remove_prefix(kPrefix.size());
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    name.index = NumberIn<uint64_t>(text.substr(slash + 1));
    if (!name.index) return BadInput("the index after / must be a whole number, as in gems:7/3");
    text = text.substr(0, slash);
  }
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), ',');
  const std::optional<uint64_t> seed = NumberIn<uint64_t>(parts[0]);
  if (!seed) return BadInput("the seed must be a whole number below 2^64, as in gems:7");
  name.seed = *seed;
  name.as_given = fmt::format("{}{}", kPrefix, name.seed);

  std::set<std::string_view> seen;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const size_t equals = part.find('=');
    if (equals == std::string_view::npos) return BadInput("expected key=value, not '{}'", part);
    const std::string_view key = part.substr(0, equals);
    if (!seen.insert(key).second) return BadInput("{} is given twice", key);
    RETURN_IF_ERROR(SetOption(key, part.substr(equals + 1), name));
    if (key != "count") name.as_given += fmt::format(",{}", part);
  }
  if (seen.contains("count") && name.index >= name.count) {
    return BadInput("the index must be below the count");
  }
  return CheckTogether(name.options);
}

}  // namespace

absl::StatusOr<Name> ParseName(std::string_view text, CacheShape host) {
  Name name;
  name.options.cache = static_cast<int64_t>(host.bytes);
  name.options.line = static_cast<int64_t>(host.line_bytes);
  const absl::Status status = Read(text, name);
  if (!status.ok()) return BadInput("{}: {}", text, MessageOf(status));
  name.canonical = Canonical(name.seed, name.options);
  return name;
}

}  // namespace simdgym::gems
