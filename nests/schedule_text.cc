#include "nests/schedule_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

namespace simdgym::nests {
namespace {

constexpr size_t kMaxBytes = 16384;
constexpr size_t kMaxSteps = 256;
constexpr const char* kOffsetKey = "offset";

bool IsInWord(unsigned char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-' || c == '$' || c == '@' ||
         c > 127;
}

class Parser {
 public:
  explicit Parser(const std::string& text) : text_(text) {}

  absl::StatusOr<std::vector<Step>> Steps() {
    std::vector<Step> steps;
    std::optional<Word> nest;
    while (!AtEnd()) {
      if (Takes(';')) continue;
      ASSIGN_OR_RETURN(const Word name, TakeWord("a transformation"));
      if (name.text == "nest") {
        ASSIGN_OR_RETURN(nest, TakeWord("the nest's number"));
        RETURN_IF_ERROR(Expect(':'));
        continue;
      }
      if (steps.size() == kMaxSteps)
        return ErrorAt(name, fmt::format("the limit is {} steps", kMaxSteps));
      Step& step = steps.emplace_back(Step{nest, name, {}});
      RETURN_IF_ERROR(Expect('('));
      do {
        ASSIGN_OR_RETURN(step.arguments.emplace_back(), TakeWord("a loop or a number"));
      } while (Takes(','));
      RETURN_IF_ERROR(Expect(')'));
    }
    if (steps.empty()) return ErrorAt({"", at_}, "a transformation is missing");
    return steps;
  }

 private:
  bool AtEnd() {
    while (at_ < text_.size() && absl::ascii_isspace(text_[at_])) ++at_;
    return at_ == text_.size();
  }

  bool Takes(char mark) {
    if (AtEnd() || text_[at_] != mark) return false;
    ++at_;
    return true;
  }

  absl::Status Expect(char mark) {
    return Takes(mark) ? absl::OkStatus()
                       : ErrorAt({"", at_}, fmt::format("'{}' is missing", mark));
  }

  absl::StatusOr<Word> TakeWord(const char* what) {
    if (AtEnd() || !IsInWord(text_[at_]))
      return ErrorAt({"", at_}, fmt::format("{} is missing", what));
    const size_t start = at_;
    while (at_ < text_.size() && IsInWord(text_[at_])) ++at_;
    return Word{text_.substr(start, at_ - start), start};
  }

  const std::string& text_;
  size_t at_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Step>> ParseSchedule(const std::string& text) {
  if (text.size() > kMaxBytes)
    return BadInput("the schedule is over the limit of {} bytes", kMaxBytes);
  return Parser(text).Steps();
}

std::string ToText(const Step& step) {
  std::vector<std::string> arguments;
  std::ranges::transform(step.arguments, std::back_inserter(arguments), &Word::text);
  return fmt::format("{}({})", step.name.text, fmt::join(arguments, ", "));
}

absl::Status ErrorAt(const Word& word, const std::string& message) {
  absl::Status error = BadInput("{}", message);
  const std::string offset = std::to_string(word.offset);
  error.SetPayload(kOffsetKey, absl::Cord(offset));
  return error;
}

absl::Status Located(const absl::Status& error, const std::string& text) {
  constexpr size_t kContext = 60;
  const auto payload = error.GetPayload(kOffsetKey);
  size_t offset = 0;
  if (!payload || !absl::SimpleAtoi(std::string(*payload), &offset)) return error;
  const size_t start = offset - std::min(offset, kContext);
  std::string line = text.substr(start, offset - start + kContext);
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  return BadInput("in the schedule, at character {}: {}\n  {}\n  {}^", offset + 1, MessageOf(error),
                  line, std::string(offset - start, ' '));
}

absl::StatusOr<int> NumberIn(const Word& word, int least, int most) {
  if (int number = 0; absl::SimpleAtoi(word.text, &number) && number >= least && number <= most)
    return number;
  return ErrorAt(word, fmt::format("'{}' is not a number from {} to {}", word.text, least, most));
}

}  // namespace simdgym::nests
