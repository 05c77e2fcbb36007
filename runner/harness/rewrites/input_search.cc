#include "runner/harness/rewrites/input_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runner/harness/rewrites/input_drawer.h"
#include "runner/harness/system.h"
#include "support/arch.h"

namespace simdgym::harness {
namespace {

using abi::Counter;

// The styles that find the most come first, for kernels that can afford only a few inputs.
constexpr std::array kStyles = {Style::kSigned,   Style::kSmallIntegers, Style::kThresholds,
                                Style::kWide,     Style::kRising,        Style::kFalling,
                                Style::kExtreme,  Style::kEnds,          Style::kRuns,
                                Style::kPositive, Style::kCapturedRange};
constexpr std::array kSizes = {Sizes::kSmall, Sizes::kTiny,    Sizes::kJustBelow, Sizes::kSmall,
                               Sizes::kKept,  Sizes::kZero,    Sizes::kJustAbove, Sizes::kSmall,
                               Sizes::kTiny,  Sizes::kDoubled, Sizes::kSmall,     Sizes::kKept};

// Budgets count the reference's accesses and not seconds, so that a seed gives the same inputs on
// any machine. The first is what checking one rewrite may cost, and the second finding the inputs.
constexpr uint64_t kCheckBudget = 8'000'000;
constexpr uint64_t kSearchBudget = 60'000'000;
// This many bytes of the program's memory cost as much to restore and compare as one access.
constexpr uint64_t kBytesPerWork = 16;
constexpr size_t kLeastSpread = 6;
constexpr size_t kMostSpread = 44;
constexpr size_t kMostForCoverage = 24;
constexpr size_t kMostOverlaps = 6;
constexpr size_t kTimedInputs = 2;
constexpr size_t kTriesPerInput = 4;
constexpr size_t kWaysToGrow = 3;
constexpr size_t kMostTriesWithoutGain = 100;
constexpr size_t kMostFieldsTriedAlone = 12;
// The share of its branches that a timed input may take otherwise than the captured one. It
// rises if no such input is found.
constexpr double kTimedTolerance = 0.1;
// The reference may take this many times as long as a call of the baseline may.
constexpr double kReferenceTimeFactor = 4;
constexpr int64_t kMemberBytes = 64;
// An input must fit into one message.
constexpr size_t kMaxInputBytes = size_t{48} << 20;

size_t BytesOf(const HiddenInput& input) {
  return input.data.size() + input.pointers.size() * sizeof(HiddenInput::Pointer) +
         (input.patches.size() + input.floats.size() + input.allowed.size()) *
             sizeof(HiddenInput::Range);
}

class Search {
 public:
  Search(Kernel& kernel, Scratch& scratch, const Request& request, int64_t spare_bytes)
      : kernel_(kernel),
        scratch_(scratch),
        request_(request),
        random_(request.seed),
        placement_(kernel.memory(), MapPages(spare_bytes)),
        footprint_(FindFootprint(kernel, scratch, placement_,
                                 kReferenceTimeFactor * request.time_limit_s)),
        drawer_(kernel, scratch, placement_, footprint_, spare_bytes),
        covered_(abi::kCounters) {}

  FoundInputs Run() {
    if (footprint_.report.reply.problem != Problem::kNone) return {footprint_.report.reply};
    if (const Reply reply = AddCaptured(); reply.problem != Problem::kNone) return {reply};
    const bool reads_input = std::ranges::any_of(drawer_.fields(), &Field::count);
    if (reads_input && !AddTimed()) return {{.problem = Problem::kNoOtherInput}};
    if (!reads_input) kept_.front().input.facts.kind = InputKind::kTimed;
    AddSpread();
    AddForCoverage();
    if (request_.may_overlap) AddOverlaps();
    return Finish();
  }

 private:
  Reply AddCaptured() {
    DrawnInput captured =
        drawer_.Draw({}, UINT64_MAX, kReferenceTimeFactor * request_.time_limit_s);
    if (captured.report.reply.problem != Problem::kNone) return captured.report.reply;
    int64_t bytes = 0;
    for (const HiddenInput::Range& range : captured.input.allowed) bytes += range.extent.size();
    if (bytes + BytesOf(captured.input) > kMaxInputBytes)
      return {.problem = Problem::kInputTooLarge, .number = kMaxInputBytes >> 20};
    counters_.assign(captured.report.counters.begin(), captured.report.counters.end());
    captured_ = captured.report;
    captured_.counters = counters_;
    allows_non_finite_ = captured.has_non_finite_output;
    const Reply reply = RunBaseline(captured.input, captured_flags_);
    baseline_ns_ = reply.baseline_ns;
    Keep(std::move(captured));
    return reply;
  }

  Reply RunBaseline(const HiddenInput& input, unsigned& float_flags) {
    placement_.Apply(input);
    scratch_.Clear();
    return Kernel::Run(request_.time_limit_s, Kernel::kProgramRounding, [&] {
      arch::ClearFloatFlags();
      kernel_.Call(abi::Slot::kBaseline, 1);
      float_flags = arch::AbnormalFloatFlags();
    });
  }

  // What C leaves undefined may not happen, except where the captured call does it too.
  bool IsDefined(const ReferenceReport& report) const {
    return std::ranges::equal(report.Section(Counter::kUndefined),
                              captured_.Section(Counter::kUndefined),
                              [](uint32_t now, uint32_t then) { return now == 0 || then != 0; });
  }

  bool IsLikeCaptured(const ReferenceReport& report) const {
    const auto then = captured_.Section(Counter::kBranch);
    const double differing =
        std::transform_reduce(then.begin(), then.end(), report.Section(Counter::kBranch).begin(),
                              0.0, std::plus(), [](double a, double b) { return std::abs(a - b); });
    return differing <= timed_tolerance_ * std::reduce(then.begin(), then.end(), 0.0);
  }

  std::optional<DrawnInput> Try(const Recipe& recipe) {
    // Doubling the sizes of three loops gives eight times the work.
    const uint64_t most_work = (recipe.sizes == Sizes::kDoubled ? 9 : 4) * captured_.work + 200'000;
    DrawnInput drawn = drawer_.Draw(recipe, most_work, 1 + 50 * captured_.reply.baseline_ns / 1e9);
    searched_ += CostOf(drawn.input) + drawn.input.data.size();
    if (drawn.report.reply.problem != Problem::kNone || !IsDefined(drawn.report) ||
        (drawn.has_non_finite_output && !allows_non_finite_) ||
        BytesOf(drawn.input) > kMaxInputBytes)
      return std::nullopt;
    unsigned flags = 0;
    if (RunBaseline(drawn.input, flags).problem != Problem::kNone) return std::nullopt;
    if (recipe.kind == InputKind::kTimed &&
        (!IsLikeCaptured(drawn.report) || (flags & ~captured_flags_) != 0))
      return std::nullopt;
    return drawn;
  }

  uint64_t CostOf(const HiddenInput& input) const {
    return input.facts.work + (kernel_.memory().total_bytes() + input.data.size()) / kBytesPerWork;
  }

  bool CoversMore(const DrawnInput& drawn) const {
    return !std::ranges::equal(drawn.report.counters, covered_, [](uint32_t count, uint8_t seen) {
      return count == 0 || seen != 0;
    });
  }

  void Keep(DrawnInput drawn) {
    if (drawn.input.facts.kind != InputKind::kOverlapping) {
      for (size_t i = 0; i < covered_.size(); ++i) covered_[i] |= drawn.report.counters[i] != 0;
    }
    spent_ += CostOf(drawn.input);
    kept_.push_back(std::move(drawn));
  }

  // A rewrite could know the captured values, and have their result ready. So it is timed on others
  // that cost the baseline the same. Each field gets the largest change that keeps it so.
  bool AddTimed() {
    const auto& fields = drawer_.fields();
    std::vector<Style> styles(fields.size(), Style::kKept);
    Recipe recipe{.kind = InputKind::kTimed, .seed = random_.Next()};
    recipe.style = [&](size_t index, const Field&) {
      return index < styles.size() ? styles[index] : Style::kKept;
    };
    const auto choices_for = [](const Field& field) -> std::vector<Style> {
      if (field.IsSize()) return {};
      if (!field.is_array) return {Style::kNudged};
      if (field.IsFloat() || field.access.addresses) return {Style::kNudged, Style::kRotated};
      return {Style::kRotatedAndNudged, Style::kNudged, Style::kRotated};
    };
    std::vector<size_t> order;
    for (size_t index = 0; index < styles.size(); ++index) {
      if (fields[index].count > 0 && !fields[index].IsSize()) order.push_back(index);
    }
    for (const size_t index : order) styles[index] = choices_for(fields[index]).front();
    std::optional<DrawnInput> best = Try(recipe);
    recipe.shares_seed = !best;
    if (!best) best = Try(recipe);
    if (!best) {
      std::ranges::fill(styles, Style::kKept);
      std::ranges::sort(order, std::greater(),
                        [&](size_t i) { return std::pair(fields[i].count, i); });
      order.resize(std::min(order.size(), kMostFieldsTriedAlone));
      for (const size_t index : order) {
        for (const Style style : choices_for(fields[index])) {
          styles[index] = style;
          if (std::optional<DrawnInput> drawn = Try(recipe)) {
            best = std::move(drawn);
            break;
          }
          styles[index] = Style::kKept;
        }
      }
    }
    for (size_t tries = 0; tries < 2 * kTriesPerInput && !(best && best->has_new_values); ++tries) {
      timed_tolerance_ = kTimedTolerance * static_cast<double>(1 + tries);
      recipe.seed = random_.Next();
      recipe.sizes = tries % 2 == 0 ? Sizes::kJustBelow : Sizes::kKept;
      for (const size_t index : order) {
        styles[index] = std::array{Style::kKept, Style::kNudged, Style::kRotated,
                                   Style::kCapturedRange}[random_.Below(4)];
      }
      best = Try(recipe);
    }
    if (!best || !best->has_new_values) return false;
    best->report.counters = counters_;  // Later runs have overwritten its own.
    Keep(*std::move(best));
    for (size_t tries = 0; tries < kTriesPerInput && kept_.size() <= kTimedInputs; ++tries) {
      recipe.seed = random_.Next();
      if (std::optional<DrawnInput> drawn = Try(recipe)) Keep(*std::move(drawn));
    }
    return true;
  }

  bool HasSizes() const {
    return std::ranges::any_of(drawer_.fields(), &Field::IsSize) ||
           std::ranges::any_of(footprint_.buffers, &BufferUse::bounds);
  }

  // The fields that end loops, in turns.
  size_t NextSize() {
    const auto& fields = drawer_.fields();
    for (size_t tries = 0; tries < fields.size(); ++tries) {
      const Field& field = fields[last_size_ = (last_size_ + 1) % fields.size()];
      if (field.IsSize() && field.access.bounds) break;
    }
    return last_size_;
  }

  // With each retry, more fields keep their captured values.
  Recipe RecipeFor(Style style, Sizes sizes, size_t retry, bool mixes) {
    if (!HasSizes()) sizes = Sizes::kKept;
    Recipe recipe{
        .kind = sizes > Sizes::kJustBelow ? InputKind::kLargerSizes : InputKind::kSmallerSizes,
        .seed = random_.Next(),
        .sizes = sizes,
        .keeps_sizes_equal = random_.OneIn(2),
        .shares_seed = random_.OneIn(8),
        .moves = retry != kTriesPerInput - 1 || random_.OneIn(2),
        .misaligns = random_.OneIn(2)};
    if (sizes == Sizes::kKept) recipe.kind = InputKind::kOtherValues;
    recipe.style = [style, retry, mixes, seed = recipe.seed](size_t index, const Field& field) {
      Random random(~seed + index);
      const bool steers = field.access.addresses || (field.access.bounds && !field.IsFloat());
      if (field.IsSize()) return mixes && random.OneIn(4) ? style : Style::kKept;
      if (steers && (retry > 0 || (field.access.addresses && !random.OneIn(3))))
        return retry < 2 && random.OneIn(2) ? Style::kCapturedRange : Style::kKept;
      if (retry > 1 && random.OneIn(2)) return field.IsFloat() ? Style::kNudged : Style::kKept;
      const bool strays = mixes ? random.OneIn(2) : retry > 0 && random.OneIn(3);
      return strays ? kStyles[random.Below(kStyles.size())] : style;
    };
    return recipe;
  }

  void AddSpread() {
    const size_t first = kept_.size();
    for (size_t turn = 0; turn < kMostSpread; ++turn) {
      const bool is_needed = kept_.size() - first < kLeastSpread && turn < 2 * kLeastSpread;
      Sizes sizes = kSizes[turn % kSizes.size()];
      const uint64_t growth = sizes == Sizes::kDoubled ? 8 : 1;
      const bool is_dear = spent_ + growth * CostOf(kept_.front().input) > kCheckBudget;
      // One larger input is worth its price, since a rewrite may have buffers of a fixed size.
      if (is_dear && sizes != Sizes::kJustAbove && (sizes == Sizes::kKept || sizes > Sizes::kSmall))
        sizes = Sizes::kSmall;
      if (is_dear && sizes == Sizes::kJustAbove && turn >= kSizes.size()) sizes = Sizes::kSmall;
      if (!is_needed && is_dear &&
          (!HasSizes() || searched_ > 4 * kSearchBudget + 16 * captured_.work))
        return;
      // One size may be unable to grow, as with an array of pointers. Then each is tried alone.
      const size_t ways = sizes > Sizes::kJustBelow && HasSizes() ? kWaysToGrow : 1;
      for (size_t tries = 0; tries < ways * kTriesPerInput; ++tries) {
        Recipe recipe = RecipeFor(kStyles[turn % kStyles.size()], sizes, tries / ways,
                                  /*mixes=*/turn >= 2 * kStyles.size());
        if (tries % ways != 0) recipe.only_size = NextSize();
        std::optional<DrawnInput> drawn = Try(recipe);
        if (!drawn) continue;
        const bool is_cheap = CostOf(drawn->input) * kMostSpread <= kCheckBudget;
        if (is_needed || !is_dear || is_cheap || sizes == Sizes::kJustAbove)
          Keep(*std::move(drawn));
        break;
      }
    }
  }

  void AddForCoverage() {
    const size_t first = kept_.size();
    searched_ = 0;
    for (size_t idle = 0; idle < kMostTriesWithoutGain && searched_ < kSearchBudget &&
                          kept_.size() - first < kMostForCoverage;
         ++idle) {
      const Style style =
          random_.OneIn(3) ? Style::kThresholds : kStyles[random_.Below(kStyles.size())];
      const Sizes sizes = std::array{Sizes::kZero, Sizes::kTiny, Sizes::kSmall, Sizes::kSmall,
                                     Sizes::kKept}[random_.Below(5)];
      std::optional<DrawnInput> drawn = Try(RecipeFor(style, sizes, random_.Below(3), true));
      if (!drawn || !CoversMore(*drawn)) continue;
      Keep(*std::move(drawn));
      idle = 0;
    }
  }

  void AddOverlaps() {
    const std::vector<BufferUse>& uses = footprint_.buffers;
    std::vector<Recipe::Alias> aliases;
    const auto is_result = [&](int32_t buffer) {
      return request_.returns_struct && uses[buffer].is_argument &&
             placement_.buffers()[buffer].root.offset == 0;
    };
    const auto count = static_cast<int32_t>(std::min<size_t>(uses.size(), 32));
    for (int32_t moved = 0; moved < count; ++moved) {
      for (int32_t other = 0; other < count && drawer_.CanMove(moved); ++other) {
        const abi::Access a = uses[moved].widest;
        const abi::Access b = uses[other].widest;
        // C lets only objects of one type overlap, and a struct that is returned overlaps nothing.
        if (other != moved && a.type != abi::Type::kBytes && !is_result(moved) &&
            !is_result(other) && uses[other].has_array && !uses[other].holds_pointers &&
            (uses[moved].is_written || uses[other].is_written) && a.type == b.type &&
            a.element_bytes == b.element_bytes)
          aliases.push_back({moved, {other, a.element_bytes}});
      }
    }
    for (size_t i = aliases.size(); i > 1; --i)
      std::swap(aliases[i - 1], aliases[random_.Below(i)]);
    const bool is_dear = spent_ > kCheckBudget;
    const size_t most = kept_.size() + (is_dear && !HasSizes() ? 2 : kMostOverlaps);
    for (size_t turn = 0; turn < 2 * kMostOverlaps && !aliases.empty() && kept_.size() < most;
         ++turn) {
      const size_t round = turn / aliases.size();
      Recipe recipe = RecipeFor(turn % 2 == 0 ? Style::kPositive : Style::kCapturedRange,
                                is_dear || round == 1 ? Sizes::kSmall : Sizes::kKept, /*retry=*/0,
                                /*mixes=*/false);
      recipe.kind = InputKind::kOverlapping;
      recipe.alias = aliases[turn % aliases.size()];
      if (round == 2) recipe.alias->target.offset = 0;
      if (std::optional<DrawnInput> drawn = Try(recipe)) Keep(*std::move(drawn));
    }
  }

  // A rewrite may touch what the baseline does, from its first byte to its last. Where the values
  // decide how much that is, the true size is unknown, and the rewrite gets all the room there is.
  void SetAllowed() {
    const std::vector<Buffer>& buffers = placement_.buffers();
    std::vector<Extent> widest(buffers.size());
    std::vector<bool> is_exact(buffers.size(), true);
    for (const DrawnInput& drawn : kept_) {
      if (drawn.input.facts.kind > InputKind::kOtherValues || drawn.has_other_sizes) continue;
      for (const auto& [buffer, extent, kind] : drawn.input.allowed) {
        widest[buffer] = widest[buffer].With(extent);
        const auto& captured = kept_.front().input.allowed;
        if (buffer >= std::ssize(captured) || extent != captured[buffer].extent)
          is_exact[buffer] = false;
      }
    }
    for (DrawnInput& drawn : kept_) {
      for (auto& [buffer, extent, kind] : drawn.input.allowed) {
        const BufferUse& use = footprint_.buffers[buffer];
        const Extent captured = buffers[buffer].extent;
        if (buffers[buffer].is_variable) {
          extent = extent.With(captured);
        } else if (!use.has_array || use.holds_pointers) {
          // A struct, whose other members a rewrite may read, and at another time.
          extent = extent.With(captured).With({0, captured.end + kMemberBytes});
        } else if (use.is_searched) {
          extent =
              extent.With({std::min<int64_t>(captured.begin, 0), captured.end + kSearchRoomBytes});
        } else if (!is_exact[buffer] || drawn.input.facts.kind == InputKind::kOverlapping) {
          extent = extent.With(widest[buffer]).With(drawn.limits[buffer]);
        } else {
          if (extent.size() == 0) extent = captured;
          const int64_t record = use.RecordBytes();
          extent = {std::min<int64_t>(extent.begin, 0),
                    extent.end + (record - extent.end % record) % record};
        }
      }
    }
  }

  FoundInputs Finish() {
    SetAllowed();
    FoundInputs found{{.baseline_ns = baseline_ns_},
                      {{0, static_cast<uint32_t>(kept_.size()), footprint_.has_other_memory},
                       placement_.buffers(),
                       covered_}};
    int64_t& spare_bytes = found.layout.facts.spare_bytes;
    for (DrawnInput& drawn : kept_) {
      for (const auto [buffer, to] : drawn.input.moves)
        spare_bytes = std::max(
            spare_bytes, to + drawn.limits[buffer].With(drawn.input.allowed[buffer].extent).end);
      found.inputs.push_back(std::move(drawn.input));
    }
    return found;
  }

  Kernel& kernel_;
  Scratch& scratch_;
  const Request& request_;
  Random random_;
  Placement placement_;
  Footprint footprint_;
  InputDrawer drawer_;

  std::vector<uint32_t> counters_;
  ReferenceReport captured_;
  unsigned captured_flags_ = 0;
  double baseline_ns_ = 0;
  double timed_tolerance_ = kTimedTolerance;
  bool allows_non_finite_ = false;
  std::vector<DrawnInput> kept_;
  std::vector<uint8_t> covered_;
  size_t last_size_ = 0;
  uint64_t spent_ = 0;
  uint64_t searched_ = 0;
};

}  // namespace

FoundInputs FindInputs(Kernel& kernel, Scratch& scratch, const Request& request,
                       int64_t spare_bytes) {
  return Search(kernel, scratch, request, spare_bytes).Run();
}

}  // namespace simdgym::harness
