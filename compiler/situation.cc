#include "compiler/situation.h"

#include "api/actions.h"
#include "api/variants.h"
#include "compiler/hinted_unit.h"
#include "nests/c_loops.h"

namespace simdgym {
namespace {

using Cursor = v1::Cursor;

Cursor CursorAt(Cursor::Stage stage, size_t nest, int position) {
  Cursor cursor;
  cursor.set_stage(stage);
  cursor.set_nest(static_cast<int>(nest));
  cursor.set_position(position);
  return cursor;
}

// A kernel under a schedule.
class Scheduled {
 public:
  Scheduled(std::string schedule, const v1::ActionSpace& space, const internal::Unit& unit,
            nests::Transformer& transformer)
      : schedule_(std::move(schedule)), space_(space), unit_(unit), transformer_(transformer) {}

  // Fails if the schedule could not be evaluated.
  absl::Status Write() {
    if (schedule_.empty()) {
      for (int loop = 0; loop < unit_.sites_size(); ++loop) kept_loops_[loop] = loop;
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(replacements_, transformer_.Transform(schedule_));
    ASSIGN_OR_RETURN(
        HintedUnit hinted,
        HintedUnit::Open(unit_, {.new_loops = {replacements_.begin(), replacements_.end()}}));
    kept_loops_ = std::move(hinted.kept_loops);
    new_loops_ = std::move(hinted.new_loops);
    return absl::OkStatus();
  }

  absl::StatusOr<Cursor> After(const Cursor& cursor) {
    if (cursor.stage() == Cursor::OLD_LOOPS) {
      for (const int loop : TunableLoops(unit_.listing())) {
        if (loop > cursor.position() && kept_loops_.contains(loop))
          return CursorAt(Cursor::OLD_LOOPS, 0, loop);
      }
      return CursorAt(Cursor::OVER, 0, 0);
    }
    const bool transforms = cursor.stage() == Cursor::TRANSFORMING;
    std::optional<size_t> left;
    if (cursor.position() >= 0) left = cursor.position();
    for (size_t nest = cursor.nest(); nest < transformer_.file().nests.size();
         ++nest, left.reset()) {
      if (!transforms && EditOf(nest) == replacements_.size()) continue;
      ASSIGN_OR_RETURN(const auto statement, transformer_.NextLoop(schedule_, nest, left));
      if (statement) return CursorAt(cursor.stage(), nest, static_cast<int>(*statement));
    }
    return After(CursorAt(transforms ? Cursor::NEW_LOOPS : Cursor::OLD_LOOPS, 0, -1));
  }

  absl::StatusOr<internal::Situation> At(const Cursor& cursor) {
    internal::Situation situation;
    *situation.mutable_cursor() = cursor;
    if (cursor.stage() == Cursor::OVER) return situation;
    v1::Focus& focus = *situation.mutable_focus();
    std::vector<int> loops;
    if (cursor.stage() == Cursor::OLD_LOOPS) {
      if (!kept_loops_.contains(cursor.position()))
        return BadInput("there is no loop {} outside the schedule's nests", cursor.position());
      focus.set_line(unit_.listing().loops(cursor.position()).line());
      loops = {kept_loops_.at(cursor.position())};
    } else {
      ASSIGN_OR_RETURN(focus, transformer_.FocusOn(schedule_, cursor.nest(), cursor.position(),
                                                   ActionsToCheck(cursor)));
      loops = LoopsOf(cursor, focus.line());
    }
    situation.mutable_loops()->Add(loops.begin(), loops.end());
    CompleteChoices(cursor, focus);
    return situation;
  }

 private:
  // The size of `replacements_` if the schedule leaves the nest alone.
  size_t EditOf(size_t nest) const {
    return std::ranges::find(replacements_, nest, &nests::Replacement::nest) -
           replacements_.begin();
  }

  std::vector<std::string> ActionsToCheck(const Cursor& cursor) const {
    if (cursor.stage() != Cursor::TRANSFORMING) return {};
    return {space_.transformations().begin() + 1, space_.transformations().end()};
  }

  // In the new source. `line` is that of the cursor's statement in the old.
  std::vector<int> LoopsOf(const Cursor& cursor, int line) const {
    std::vector<int> loops;
    if (const size_t edit = EditOf(cursor.nest()); edit < replacements_.size()) {
      for (const auto& [statements, loop] :
           llvm::zip(replacements_[edit].loops, new_loops_[edit])) {
        if (statements.contains(cursor.position())) loops.push_back(loop);
      }
      return loops;
    }
    const nests::Placement& nest = transformer_.file().nests[cursor.nest()].placement;
    for (const auto& [old, loop] : kept_loops_) {
      if (Covers({nest.begin, nest.end, ""}, unit_.sites(old)) && !unit_.sites(old).is_outer() &&
          unit_.listing().loops(old).line() <= line)
        loops = {loop};
    }
    return loops;
  }

  // Only writing the loops shows whether one of them carries a sum of floats.
  std::string WhyNotVectorized(const Cursor& cursor, const std::string& loop) {
    std::string schedule = schedule_;
    AppendSteps(cursor.nest(), fmt::format("vectorize({})", loop), schedule);
    return MessageOf(transformer_.Transform(schedule).status());
  }

  // `focus` has those of ActionsToCheck.
  void CompleteChoices(const Cursor& cursor, v1::Focus& focus) {
    const auto checked = std::exchange(*focus.mutable_choices(), {});
    const std::string loop = focus.levels().empty() ? "" : focus.levels(0).name();
    const std::string unsafe =
        cursor.stage() == Cursor::NEW_LOOPS ? WhyNotVectorized(cursor, loop) : "";
    for (const v1::ActionSpace::Entry& action : space_.actions()) {
      const v1::Factors& factors = action.factors();
      v1::Focus::Choice& choice = *focus.add_choices();
      if (IsLeftToCompiler(factors) || cursor.stage() == Cursor::OLD_LOOPS) continue;
      if (cursor.stage() == Cursor::TRANSFORMING) {
        choice.set_refusal("factors come after the transformations");
      } else if (!unsafe.empty() && nests::AllowsReordering(factors)) {
        choice.set_refusal(unsafe);
      } else {
        choice.set_step(
            fmt::format("vectorize({}, {}, {})", loop, factors.width(), factors.interleave()));
      }
    }
    focus.add_choices();  // To end the episode.
    focus.mutable_choices()->Add(checked.begin(), checked.end());
    while (focus.choices_size() < space_.actions_size() + space_.transformations_size())
      focus.add_choices()->set_refusal("the transformations are over");
  }

  const std::string schedule_;
  const v1::ActionSpace& space_;
  const internal::Unit& unit_;
  nests::Transformer& transformer_;
  std::vector<nests::Replacement> replacements_;
  // As in a HintedUnit.
  std::map<int, int> kept_loops_;
  std::vector<std::vector<int>> new_loops_;
};

}  // namespace

absl::StatusOr<internal::Situation> SituationOf(const internal::WorkerRequest::Situate& asked,
                                                const internal::Unit& unit,
                                                nests::Transformer& transformer) {
  ASSIGN_OR_RETURN(const v1::ActionSpace* space, TransformActionsOf(asked.grid()));
  Scheduled scheduled(asked.schedule(), *space, unit, transformer);
  if (absl::Status written = scheduled.Write(); !written.ok()) {
    if (ExitStatusOf(written) == 1) return written;
    internal::Situation refused;
    refused.set_refusal(MessageOf(written));
    return refused;
  }
  if (!asked.moves_on()) return scheduled.At(asked.cursor());
  ASSIGN_OR_RETURN(const Cursor next, scheduled.After(asked.cursor()));
  return scheduled.At(next);
}

}  // namespace simdgym
