#include "runner/harness/rewrites/timed_inputs.h"

#include <algorithm>
#include <array>

namespace simdgym::harness {
namespace {

// The share of its branches that a timed input may take otherwise than the captured one. It rises
// if no such input is found.
constexpr double kTolerance = 0.1;
constexpr size_t kMostFieldsTriedAlone = 12;
constexpr int kTriesAtRandom = 16;
constexpr int kTriesForSecond = 4;

// The largest change first.
std::vector<Style> ChangesFor(const Field& field) {
  if (!field.is_array) return {Style::kNudged};
  if (field.IsFloat() || field.access.addresses) return {Style::kNudged, Style::kRotated};
  return {Style::kRotatedAndNudged, Style::kNudged, Style::kRotated};
}

class Search {
 public:
  Search(InputPool& pool, Random& random)
      : pool_(pool),
        random_(random),
        fields_(pool.drawer().fields()),
        styles_(fields_.size(), Style::kKept) {
    recipe_.seed = random.Next();
    recipe_.style = [this](size_t index, const Field& /*field*/) {
      return index < styles_.size() ? styles_[index] : Style::kKept;
    };
    for (size_t index = 0; index < styles_.size(); ++index) {
      if (fields_[index].count > 0 && !fields_[index].IsSize()) changeable_.push_back(index);
    }
    std::ranges::sort(changeable_, std::greater(),
                      [&](size_t i) { return std::pair(fields_[i].count, i); });
  }

  bool Run() {
    if (!ChangeAll()) ChangeOneByOne();
    for (int tries = 0; tries < kTriesAtRandom && !best_; ++tries) ChangeAtRandom(tries);
    if (!best_) return false;
    pool_.Keep(*std::move(best_));
    for (int tries = 0; tries < kTriesForSecond; ++tries) {
      recipe_.seed = random_.Next();
      if (!Try()) continue;
      pool_.Keep(*std::move(best_));
      break;
    }
    return true;
  }

 private:
  bool Try() {
    std::optional<DrawnInput> drawn = pool_.Try(recipe_);
    if (!drawn || !drawn->has_new_values || pool_.BranchDistance(*drawn) > tolerance_) return false;
    best_ = std::move(drawn);
    return true;
  }

  bool ChangeAll() {
    for (const size_t index : changeable_) styles_[index] = ChangesFor(fields_[index]).front();
    if (Try()) return true;
    recipe_.shares_seed = true;
    return Try();
  }

  void ChangeOneByOne() {
    std::ranges::fill(styles_, Style::kKept);
    for (const size_t index :
         std::span(changeable_).first(std::min(changeable_.size(), kMostFieldsTriedAlone))) {
      for (const Style style : ChangesFor(fields_[index])) {
        styles_[index] = style;
        if (Try()) break;
        styles_[index] = Style::kKept;
      }
    }
  }

  void ChangeAtRandom(int tries) {
    constexpr std::array kStyles = {Style::kKept, Style::kNudged, Style::kRotated,
                                    Style::kCapturedRange};
    tolerance_ = kTolerance * (1 + tries);
    recipe_.seed = random_.Next();
    recipe_.sizes = tries % 2 == 0 ? Sizes::kJustBelow : Sizes::kKept;
    for (const size_t index : changeable_) styles_[index] = kStyles[random_.Below(kStyles.size())];
    Try();
  }

  InputPool& pool_;
  Random& random_;
  const std::deque<Field>& fields_;
  // By field.
  std::vector<Style> styles_;
  // The largest first.
  std::vector<size_t> changeable_;
  Recipe recipe_{.kind = InputKind::kTimed};
  double tolerance_ = kTolerance;
  std::optional<DrawnInput> best_;
};

}  // namespace

bool AddTimedInputs(InputPool& pool, Random& random) { return Search(pool, random).Run(); }

}  // namespace simdgym::harness
