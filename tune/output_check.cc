#include "tune/output_check.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

namespace simdgym::tune {
namespace {

using Kind = OutputVerdict::Kind;
using Words = std::vector<std::string>;

// A time, a date or an address is no longer than this. A longer word may hold results too.
constexpr size_t kMaxVaryingBytes = 40;

struct Finding {
  Kind kind;
  /// Whether what was found equal can be a result, and not only a timer's label.
  bool is_evidence = false;
  std::string example = {};
};

std::vector<std::string> Named(const std::string& name, const std::vector<Outputs>& runs) {
  std::vector<std::string> texts;
  texts.reserve(runs.size());
  for (const Outputs& run : runs) texts.push_back(run.contains(name) ? run.at(name) : "");
  return texts;
}

Words WordsOf(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\r\n,;=()[]{}\""), absl::SkipEmpty());
}

std::string Example(const std::string& original, const std::string& patched) {
  const std::string both = original + patched;
  if (both.size() > 2 * kMaxVaryingBytes || !std::ranges::all_of(both, absl::ascii_isprint))
    return "";
  return "'" + original + "' becomes '" + patched + "'";
}

Finding CompareWords(const std::vector<std::string>& original,
                     const std::vector<std::string>& patched) {
  const Words first = WordsOf(original.front());
  std::set<size_t> varying;
  for (const std::string& text : original) {
    const Words words = WordsOf(text);
    if (words.size() != first.size()) return {Kind::kCannotTell};
    for (size_t i = 0; i < words.size(); ++i) {
      if (words[i] == first[i]) continue;
      if (words[i].size() > kMaxVaryingBytes) return {Kind::kCannotTell};
      varying.insert(i);
    }
  }
  Finding finding{Kind::kSameWhereStable};
  for (const std::string& text : patched) {
    const Words words = WordsOf(text);
    if (words.size() != first.size()) return {Kind::kDifferent};
    for (size_t i = 0; i < words.size(); ++i) {
      if (varying.contains(i)) continue;
      if (words[i] != first[i]) return {Kind::kDifferent, false, Example(first[i], words[i])};
      finding.is_evidence |= std::ranges::any_of(words[i], absl::ascii_isdigit);
    }
  }
  return finding;
}

Finding CompareOne(const std::vector<std::string>& original,
                   const std::vector<std::string>& patched) {
  const auto is_like_first = [&](const std::string& text) { return text == original.front(); };
  if (!std::ranges::all_of(original, is_like_first)) return CompareWords(original, patched);
  if (std::ranges::all_of(patched, is_like_first)) return {Kind::kSame, true};
  return {Kind::kDifferent, false, CompareWords(original, patched).example};
}

}  // namespace

OutputVerdict CompareOutputs(const std::vector<Outputs>& original,
                             const std::vector<Outputs>& patched) {
  std::set<std::string> names;
  for (const auto* runs : {&original, &patched}) {
    for (const Outputs& run : *runs) {
      for (const auto& [name, text] : run) names.insert(name);
    }
  }
  std::map<Kind, OutputVerdict> found;
  bool has_evidence = false;
  for (const std::string& name : names) {
    const Finding finding = CompareOne(Named(name, original), Named(name, patched));
    found.try_emplace(finding.kind, OutputVerdict{finding.kind, name, finding.example});
    has_evidence |= finding.is_evidence;
  }
  for (const Kind kind : {Kind::kCannotTell, Kind::kDifferent}) {
    if (found.contains(kind)) return found.at(kind);
  }
  if (found.contains(Kind::kSameWhereStable)) {
    return {has_evidence ? Kind::kSameWhereStable : Kind::kCannotTell,
            found.at(Kind::kSameWhereStable).name};
  }
  return {names.empty() ? Kind::kNoOutput : Kind::kSame, ""};
}

}  // namespace simdgym::tune
