// A schedule as people write it: `nest 1: interchange(j, k); jam(i, 4)`. docs/schedules.md has the
// grammar.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym::nests {

struct Word {
  std::string text;
  /// In the schedule's text.
  size_t offset;
};

struct Step {
  /// Absent until the text names one.
  std::optional<Word> nest;
  Word name;
  std::vector<Word> arguments;
};

absl::StatusOr<std::vector<Step>> ParseSchedule(const std::string& text);

/// "jam(i, 4)".
std::string ToText(const Step& step);

/// An error about one word, which Located can point at.
absl::Status ErrorAt(const Word& word, const std::string& message);

/// Adds the schedule's line, with a mark under the word, to such an error.
absl::Status Located(const absl::Status& error, const std::string& text);

absl::StatusOr<int> NumberIn(const Word& word, int least, int most);

}  // namespace simdgym::nests
