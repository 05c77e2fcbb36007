#include "env/transform_episode.h"

#include "api/actions.h"
#include "api/variants.h"
#include "env/request_rules.h"

namespace simdgym {
namespace {

using internal::Situation;
using Question = internal::WorkerRequest::Situate;

constexpr int kTransformationsOfLoop = 6;

Question QuestionAbout(const v1::Episode& episode) {
  Question question;
  question.set_schedule(episode.progress().transformations());
  *question.mutable_cursor() = episode.progress().cursor();
  question.set_grid(episode.settings().grid());
  return question;
}

absl::StatusOr<Situation> SituationOf(const Situate& situate, const v1::Episode& episode) {
  const v1::Progress& progress = episode.progress();
  const v1::Cursor& cursor = progress.cursor();
  const bool is_sound = v1::Cursor::Stage_IsValid(cursor.stage()) &&
                        Within(progress.steps_left(), 1, kTransformationsOfLoop) &&
                        episode.schedule().starts_with(progress.transformations()) &&
                        Within(episode.total_reward(), PenaltyOf(episode.settings()), 1);
  if (!is_sound) return BadInput("the episode is malformed: no steps could have led to it");
  ASSIGN_OR_RETURN(Situation situation, situate(QuestionAbout(episode)));
  if (!situation.refusal().empty())
    return BadInput("the episode is malformed: {}", situation.refusal());
  return situation;
}

v1::Focus MoveTo(const Situation& situation, int steps, v1::Episode& episode) {
  *episode.mutable_progress()->mutable_cursor() = situation.cursor();
  episode.mutable_progress()->set_steps_left(steps);
  *episode.mutable_next_loops() = situation.loops();
  episode.set_done(situation.cursor().stage() == v1::Cursor::OVER);
  return situation.focus();
}

absl::StatusOr<v1::Focus> MoveOn(const Situate& situate, v1::Episode& episode) {
  Question question = QuestionAbout(episode);
  question.set_moves_on(true);
  ASSIGN_OR_RETURN(const Situation next, situate(question));
  if (!next.refusal().empty()) return BadInput("{}", next.refusal());
  const bool transforms = next.cursor().stage() == v1::Cursor::TRANSFORMING;
  return MoveTo(next, transforms ? kTransformationsOfLoop : 1, episode);
}

absl::StatusOr<int> IndexIn(const v1::ActionSpace& space, const v1::Action& action) {
  if (action.has_factors()) return IndexOf(action.factors(), space);
  if (!action.has_index()) return BadInput("the action has neither an index nor factors");
  const int count = space.actions_size() + space.transformations_size();
  if (action.index() >= 0 && action.index() < count) return action.index();
  return BadInput("action {} is not valid; use 0 to {}", action.index(), count - 1);
}

// A legal step may still pass a limit when its loops are written.
absl::Status Transform(const std::string& step, const Situate& situate, Situation& situation,
                       v1::StepResponse& response) {
  v1::Episode& episode = *response.mutable_episode();
  Question question = QuestionAbout(episode);
  AppendSteps(situation.cursor().nest(), step, *question.mutable_schedule());
  ASSIGN_OR_RETURN(Situation after, situate(question));
  response.set_refusal(after.refusal());
  if (!after.refusal().empty()) return absl::OkStatus();
  situation = std::move(after);
  episode.set_schedule(question.schedule());
  episode.mutable_progress()->set_transformations(question.schedule());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Focus> StartTransforming(const Situate& situate, v1::Episode& episode) {
  episode.mutable_progress()->mutable_cursor()->set_position(-1);
  ASSIGN_OR_RETURN(v1::Focus focus, MoveOn(situate, episode));
  if (episode.done()) return BadInput("the function has no nest to transform and no tunable loop");
  return focus;
}

absl::StatusOr<std::vector<int>> LoopsAtCursor(const Situate& situate, const v1::Episode& episode) {
  if (episode.done()) return std::vector<int>();
  ASSIGN_OR_RETURN(const Situation situation, SituationOf(situate, episode));
  return std::vector(situation.loops().begin(), situation.loops().end());
}

absl::Status ApplyTransformAction(const v1::Action& action, const Situate& situate,
                                  v1::StepResponse& response) {
  v1::Episode& episode = *response.mutable_episode();
  if (episode.done() || episode.progress().cursor().stage() == v1::Cursor::OVER)
    return BadInput("the episode is over; reset to start another");
  ASSIGN_OR_RETURN(const v1::ActionSpace* space, TransformActionsOf(episode.settings().grid()));
  ASSIGN_OR_RETURN(const int index, IndexIn(*space, action));
  ASSIGN_OR_RETURN(Situation situation, SituationOf(situate, episode));
  const v1::Cursor cursor = situation.cursor();
  const v1::Focus::Choice choice = situation.focus().choices(index);
  int steps_left = index == 0 ? 0 : episode.progress().steps_left() - 1;
  if (!choice.refusal().empty()) {
    response.set_refusal(choice.refusal());
  } else if (index == space->actions_size()) {
    situation.Clear();
    situation.mutable_cursor()->set_stage(v1::Cursor::OVER);
    steps_left = 1;
  } else if (index > space->actions_size()) {
    RETURN_IF_ERROR(Transform(choice.step(), situate, situation, response));
  } else if (!choice.step().empty()) {
    AppendSteps(cursor.nest(), choice.step(), *episode.mutable_schedule());
  } else if (cursor.stage() == v1::Cursor::OLD_LOOPS) {
    *episode.add_decisions() =
        WithHints({cursor.position()}, space->actions(index).factors()).hints(0);
  }
  ASSIGN_OR_RETURN(*response.mutable_focus(), steps_left > 0
                                                  ? MoveTo(situation, steps_left, episode)
                                                  : MoveOn(situate, episode));
  return absl::OkStatus();
}

}  // namespace simdgym
