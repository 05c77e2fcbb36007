#include "runner/harness/rewrites/input_search.h"

#include <algorithm>
#include <array>

#include "runner/harness/rewrites/timed_inputs.h"

namespace simdgym::harness {
namespace {

// The styles that find the most come first, for kernels that can afford only a few inputs.
constexpr std::array kStyles = {Style::kSigned,   Style::kSmallIntegers, Style::kThresholds,
                                Style::kWide,     Style::kRising,        Style::kFalling,
                                Style::kExtreme,  Style::kEnds,          Style::kRuns,
                                Style::kPositive, Style::kCapturedRange};
constexpr std::array kSizes = {Sizes::kSmall, Sizes::kTiny,    Sizes::kJustBelow, Sizes::kSmall,
                               Sizes::kKept,  Sizes::kZero,    Sizes::kJustAbove, Sizes::kSmall,
                               Sizes::kTiny,  Sizes::kDoubled, Sizes::kSmall,     Sizes::kKept};

// For checking one rewrite, and for finding the inputs; see InputPool::CostOf.
constexpr uint64_t kCheckBudget = 8'000'000;
constexpr uint64_t kSearchBudget = 60'000'000;
constexpr size_t kLeastSpread = 6;
constexpr size_t kMostSpread = 44;
constexpr size_t kMostForCoverage = 24;
constexpr size_t kMostOverlaps = 6;
constexpr size_t kMostBuffersToOverlap = 32;
constexpr size_t kTriesPerInput = 4;
constexpr size_t kWaysToGrow = 3;
constexpr size_t kMostTriesWithoutGain = 100;

// How an input's fields get their styles. With each retry, more keep their captured values.
struct Mixture {
  Style style;
  size_t retry = 0;
  // Half of the fields get another style.
  bool mixes = false;

  Style For(const Field& field, Random random) const {
    const bool steers = field.access.addresses || (field.access.bounds && !field.IsFloat());
    if (field.IsSize()) return mixes && random.OneIn(4) ? style : Style::kKept;
    if (steers && (retry > 0 || (field.access.addresses && !random.OneIn(3))))
      return retry < 2 && random.OneIn(2) ? Style::kCapturedRange : Style::kKept;
    if (retry > 1 && random.OneIn(2)) return field.IsFloat() ? Style::kNudged : Style::kKept;
    const bool strays = mixes ? random.OneIn(2) : retry > 0 && random.OneIn(3);
    return strays ? kStyles[random.Below(kStyles.size())] : style;
  }
};

class Search {
 public:
  Search(InputPool& pool, const Request& request)
      : pool_(pool), request_(request), random_(request.seed) {}

  FoundInputs Run() {
    if (const Reply reply = pool_.AddCaptured(); reply.problem != Problem::kNone) return {reply};
    if (std::ranges::none_of(pool_.drawer().fields(), &Field::count)) {
      pool_.kept().front().input.facts.kind = InputKind::kTimed;
    } else if (!AddTimedInputs(pool_, random_)) {
      return {{.problem = Problem::kNoOtherInput}};
    }
    AddSpread();
    AddForCoverage();
    if (request_.may_overlap) AddOverlaps();
    return pool_.Finish();
  }

 private:
  bool HasSizes() const {
    return std::ranges::any_of(pool_.drawer().fields(), &Field::IsSize) ||
           std::ranges::any_of(pool_.uses(), &BufferUse::bounds);
  }

  // The fields that end loops, in turns.
  size_t NextSize() {
    const auto& fields = pool_.drawer().fields();
    for (size_t tries = 0; tries < fields.size(); ++tries) {
      const Field& field = fields[last_size_ = (last_size_ + 1) % fields.size()];
      if (field.IsSize() && field.access.bounds) break;
    }
    return last_size_;
  }

  Recipe RecipeFor(Mixture mixture, Sizes sizes) {
    if (!HasSizes()) sizes = Sizes::kKept;
    Recipe recipe{
        .kind = sizes > Sizes::kJustBelow ? InputKind::kLargerSizes : InputKind::kSmallerSizes,
        .seed = random_.Next(),
        .sizes = sizes,
        .keeps_sizes_equal = random_.OneIn(2),
        .shares_seed = random_.OneIn(8),
        .moves = mixture.retry != kTriesPerInput - 1 || random_.OneIn(2),
        .misaligns = random_.OneIn(2)};
    if (sizes == Sizes::kKept) recipe.kind = InputKind::kOtherValues;
    recipe.style = [mixture, seed = recipe.seed](size_t index, const Field& field) {
      return mixture.For(field, Random(~seed + index));
    };
    return recipe;
  }

  // One size may be unable to grow, as with an array of pointers. Then each is tried alone.
  std::optional<DrawnInput> DrawForSpread(size_t turn, Sizes sizes) {
    const size_t ways = sizes > Sizes::kJustBelow && HasSizes() ? kWaysToGrow : 1;
    for (size_t tries = 0; tries < ways * kTriesPerInput; ++tries) {
      Recipe recipe = RecipeFor(
          {kStyles[turn % kStyles.size()], tries / ways, turn >= 2 * kStyles.size()}, sizes);
      if (tries % ways != 0) recipe.only_size = NextSize();
      if (std::optional<DrawnInput> drawn = pool_.Try(recipe)) return drawn;
    }
    return std::nullopt;
  }

  void AddSpread() {
    const size_t enough = pool_.kept().size() + kLeastSpread;
    const uint64_t full_cost = pool_.CostOf(pool_.kept().front().input);
    for (size_t turn = 0; turn < kMostSpread; ++turn) {
      Sizes sizes = kSizes[turn % kSizes.size()];
      // One larger input is worth its price, since a rewrite may have buffers of a fixed size.
      const bool is_needed = (pool_.kept().size() < enough && turn < 2 * kLeastSpread) ||
                             (sizes == Sizes::kJustAbove && turn < kSizes.size() && HasSizes());
      const bool is_dear =
          pool_.spent() + (sizes == Sizes::kDoubled ? 8 : 1) * full_cost > kCheckBudget;
      if (is_dear && !is_needed &&
          (!HasSizes() || pool_.searched() > 4 * kSearchBudget + 16 * full_cost))
        return;
      const bool is_full = sizes == Sizes::kKept || sizes > Sizes::kSmall;
      if (is_dear && is_full && (!is_needed || sizes != Sizes::kJustAbove)) sizes = Sizes::kSmall;
      std::optional<DrawnInput> drawn = DrawForSpread(turn, sizes);
      if (drawn &&
          (is_needed || !is_dear || pool_.CostOf(drawn->input) * kMostSpread <= kCheckBudget))
        pool_.Keep(*std::move(drawn));
    }
  }

  void AddForCoverage() {
    const size_t most = pool_.kept().size() + kMostForCoverage;
    const uint64_t most_searched = pool_.searched() + kSearchBudget;
    for (size_t idle = 0; idle < kMostTriesWithoutGain && pool_.searched() < most_searched &&
                          pool_.kept().size() < most;
         ++idle) {
      const Style style =
          random_.OneIn(3) ? Style::kThresholds : kStyles[random_.Below(kStyles.size())];
      const Sizes sizes = std::array{Sizes::kZero, Sizes::kTiny, Sizes::kSmall, Sizes::kSmall,
                                     Sizes::kKept}[random_.Below(5)];
      std::optional<DrawnInput> drawn =
          pool_.Try(RecipeFor({style, random_.Below(3), true}, sizes));
      if (!drawn || !pool_.CoversMore(*drawn)) continue;
      pool_.Keep(*std::move(drawn));
      idle = 0;
    }
  }

  // C lets only objects of one type overlap, and a struct that is returned overlaps nothing.
  bool MayPointInto(int32_t moved, int32_t other) const {
    const auto is_result = [&](int32_t buffer) {
      return request_.returns_struct && pool_.uses()[buffer].is_argument &&
             pool_.buffers()[buffer].root.offset == 0;
    };
    const BufferUse& a = pool_.uses()[moved];
    const BufferUse& b = pool_.uses()[other];
    return other != moved && pool_.drawer().CanMove(moved) && !is_result(moved) &&
           !is_result(other) && b.has_array && !b.holds_pointers &&
           (a.is_written || b.is_written) && a.widest.type != abi::Type::kBytes &&
           a.widest.type == b.widest.type && a.widest.element_bytes == b.widest.element_bytes;
  }

  // In a random order.
  std::vector<Recipe::Alias> Aliases() {
    std::vector<Recipe::Alias> aliases;
    const auto count = static_cast<int32_t>(std::min(pool_.uses().size(), kMostBuffersToOverlap));
    for (int32_t moved = 0; moved < count; ++moved) {
      for (int32_t other = 0; other < count; ++other) {
        if (!MayPointInto(moved, other)) continue;
        aliases.push_back({moved, {other, pool_.uses()[moved].widest.element_bytes}});
        std::swap(aliases.back(), aliases[random_.Below(aliases.size())]);
      }
    }
    return aliases;
  }

  void AddOverlaps() {
    const std::vector<Recipe::Alias> aliases = Aliases();
    const bool is_dear = pool_.spent() > kCheckBudget;
    const size_t most = pool_.kept().size() + (is_dear && !HasSizes() ? 2 : kMostOverlaps);
    for (size_t turn = 0;
         turn < 2 * kMostOverlaps && !aliases.empty() && pool_.kept().size() < most; ++turn) {
      const size_t round = turn / aliases.size();
      Recipe recipe = RecipeFor({turn % 2 == 0 ? Style::kPositive : Style::kCapturedRange},
                                is_dear || round == 1 ? Sizes::kSmall : Sizes::kKept);
      recipe.kind = InputKind::kOverlapping;
      recipe.alias = aliases[turn % aliases.size()];
      if (round == 2) recipe.alias->target.offset = 0;
      if (std::optional<DrawnInput> drawn = pool_.Try(recipe)) pool_.Keep(*std::move(drawn));
    }
  }

  InputPool& pool_;
  const Request& request_;
  Random random_;
  size_t last_size_ = 0;
};

}  // namespace

FoundInputs FindInputs(Kernel& kernel, Scratch& scratch, const Request& request,
                       int64_t spare_bytes) {
  InputPool pool(kernel, scratch, request.time_limit_s, spare_bytes);
  return Search(pool, request).Run();
}

}  // namespace simdgym::harness
