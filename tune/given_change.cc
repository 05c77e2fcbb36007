#include "tune/given_change.h"

#include <fmt/format.h>

#include "tune/program_verdict.h"
#include "tune/search.h"

namespace simdgym::tune {
namespace {

absl::StatusOr<v1::Observation> SourceUnder(Client& client, const Subject& subject,
                                            const v1::Variant& variant) {
  v1::ObserveRequest request;
  request.mutable_kernel()->set_kernel(subject.kernel.id());
  *request.mutable_kernel()->mutable_compile() = subject.settings;
  *request.mutable_variant() = variant;
  request.mutable_observe()->set_source(true);
  request.mutable_observe()->set_guard_pragmas(true);
  return client.Observe(request);
}

absl::StatusOr<Change> ChangeOf(Client& client, const Subject& subject,
                                const v1::Variant& variant) {
  ASSIGN_OR_RETURN(const v1::Observation changed, SourceUnder(client, subject, variant));
  ASSIGN_OR_RETURN(const v1::Observation original, SourceUnder(client, subject, {}));
  const std::string& definition = original.definition();
  v1::Variant empty;
  empty.set_rewrite(subject.bundle.has_nest() ? ";"
                                              : definition.substr(0, definition.find('{')) + "{}");
  ASSIGN_OR_RETURN(const v1::Observation without, SourceUnder(client, subject, empty));
  return Change{changed.source(), without.source()};
}

std::string ObjectionTo(const v1::Result& result, const TuneOptions& options) {
  if (result.outcome() != v1::Result::OK)
    return fmt::format("{}: {}", v1::Result::Outcome_Name(result.outcome()), result.detail());
  if (result.assumes_no_overlap() && !options.assumes_no_overlap) {
    return "the rewrite is right only while its arrays do not overlap. If no caller lets them, say "
           "so with --assume-no-overlap";
  }
  return "";
}

class Check {
 public:
  Check(UserBuild& build, Gate& gate, const TuneOptions& options, bool matches_server)
      : build_(build), gate_(gate), options_(options), matches_server_(matches_server) {}

  absl::StatusOr<Tuned> Run(Client& client) {
    options_.tell("checking and timing the change");
    v1::EvaluateRequest request;
    request.set_kernel(build_.subject().kernel.id());
    *request.mutable_variant() = *options_.given;
    *request.mutable_compile() = options_.settings.compile();
    v1::MeasureSettings& measure = *request.mutable_measure() = options_.settings.measure();
    if (measure.processes() == 0) measure.set_processes(kConfirmProcesses);
    ASSIGN_OR_RETURN(result_, client.Evaluate(request));
    std::string objection = ObjectionTo(result_, options_);
    Change change;
    if (objection.empty()) {
      if (matches_server_) *report_.mutable_function() = SpeedupOf(result_);
      ASSIGN_OR_RETURN(change, ChangeOf(client, build_.subject(), *options_.given));
      ASSIGN_OR_RETURN(objection, gate_.ObjectionTo(change.text, change.without_nests));
    }
    if (objection.empty()) {
      ASSIGN_OR_RETURN(objection, ObjectionOfProgram(change.text));
    }
    if (!result_.unreached_branches().empty()) {
      report_.add_notes(fmt::format("no input went both ways at the branches of {}",
                                    fmt::join(result_.unreached_branches(), ", ")));
    }
    report_.set_reason(objection);
    return Tuned{report_, nullptr, objection.empty() ? std::optional(change) : std::nullopt};
  }

 private:
  absl::StatusOr<std::string> ObjectionOfProgram(const std::string& text) {
    options_.tell("building and running the program, with and without the patch");
    report_.set_command(build_.first_command().Text());
    ASSIGN_OR_RETURN(const std::filesystem::path original,
                     build_.Build("original", build_.subject().text));
    ASSIGN_OR_RETURN(const bool is_specialized, build_.SpecializesFunction());
    const absl::StatusOr<std::filesystem::path> patched = build_.Build("patched", text);
    if (absl::IsFailedPrecondition(patched.status())) return MessageOf(patched.status());
    RETURN_IF_ERROR(patched.status());
    const absl::StatusOr<Comparison> comparison =
        Compare(original, *patched, build_, CheckingFor(options_.check_seconds));
    if (absl::IsResourceExhausted(comparison.status())) return TooLongToCheck();
    RETURN_IF_ERROR(comparison.status());
    *report_.mutable_program() = comparison->speedup;
    const Remark output = JudgeOutput(
        *comparison, [&] { return result_.reorders_fp() || gate_.MayReorderFloats(text); });
    if (output.is_objection) return output.text;
    // Only clang's code for the rewrite was checked.
    if (options_.given->has_rewrite() && !build_.IsByClang() &&
        comparison->output.kind == OutputVerdict::Kind::kNoOutput)
      return "the program prints nothing, so it cannot be checked that your compiler's code for "
             "the rewrite is right";
    report_.add_notes(output.text);
    if (comparison->speedup.low() <= 1 && result_.speedup_low() * kSlower <= 1)
      return "it makes neither the function nor the program faster";
    return ObjectionToSpeed(comparison->speedup, {.has_new_loops = false,
                                                  .saved_share = 0,
                                                  .was_chosen_by_program = false,
                                                  .matches_server = matches_server_,
                                                  .is_specialized = is_specialized,
                                                  .function_speedup = result_.speedup()});
  }

  UserBuild& build_;
  Gate& gate_;
  const TuneOptions& options_;
  const bool matches_server_;
  v1::Result result_;
  internal::TuneReport report_;
};

}  // namespace

absl::StatusOr<Tuned> CheckGivenChange(Client& client, UserBuild& build, Gate& gate,
                                       const TuneOptions& options, bool matches_server) {
  return Check(build, gate, options, matches_server).Run(client);
}

}  // namespace simdgym::tune
