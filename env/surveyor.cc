#include "env/surveyor.h"

#include "api/bundle_rules.h"
#include "corpus/bundles.h"

namespace simdgym {
namespace {

// A program that is killed this often in a row ends itself.
constexpr int kMaxRuns = 3;

bool IsServersFault(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status);
}

// Whether files outside the bundle may go into the program. They can change at any time, so what a
// survey of such a program finds is not stored.
bool MayUseExternalFiles(const v1::Bundle& bundle) {
  const auto names_one = [](const v1::File& file) {
    return std::ranges::any_of(
        std::array{"dlopen", "dlmopen", ".incbin", ".include "},
        [&](const char* word) { return file.content().find(word) != std::string::npos; });
  };
  return std::ranges::any_of(bundle.link_flags(), [](const auto& flag) { return flag != "-lm"; }) ||
         std::ranges::any_of(bundle.compile_flags(),
                             [](const auto& flag) { return flag.starts_with("--"); }) ||
         std::ranges::any_of(bundle.files(), names_one);
}

}  // namespace

absl::Status Surveyor::Complete(internal::Resolution& resolution, bool choose_call,
                                const Cancelled& cancelled) {
  v1::Bundle& bundle = *resolution.mutable_bundle();
  choose_call &= !resolution.has_generated_main();
  const bool runs = bundle.cannot_run().empty() && IsSource(bundle.sources(0));
  if (!runs || (!choose_call && !MayUseExternalFiles(bundle))) return absl::OkStatus();

  const absl::StatusOr<internal::Survey> survey = ChooseCall(bundle, cancelled);
  if (IsServersFault(survey.status())) return survey.status();
  if (!choose_call) return absl::OkStatus();
  if (absl::IsDeadlineExceeded(survey.status())) {
    bundle.set_cannot_run(MessageOf(survey.status()) +
                          "; give --call to skip the slow run that counts the calls");
  }
  if (!survey.ok()) return absl::OkStatus();
  bundle.set_skipped_calls(survey->call() - 1);
  if (survey->calls_seen() > 1) {
    resolution.set_input_summary(fmt::format(
        "call {} of {} is captured, as typical of the first {} calls; --call chooses another",
        survey->call(), KernelText(bundle), survey->calls_seen()));
  }
  return absl::OkStatus();
}

absl::StatusOr<internal::Survey> Surveyor::ChooseCall(v1::Bundle& bundle,
                                                      const Cancelled& cancelled) {
  const std::string key = platform_ + SealBundle(bundle);
  if (const auto stored = store_.Find<internal::Survey>(key)) return *stored;
  std::vector<std::string> files;
  absl::StatusOr<internal::Survey> survey =
      Run(bundle, {}, harness::Purpose::kChooseCall, files, cancelled);
  if (IsServersFault(survey.status())) return survey;
  if (!MayUseExternalFiles(bundle)) {
    if (survey.ok()) store_.Put(key, *survey);
    return survey;
  }
  // A worker reads them, since it is confined and the server is not.
  internal::WorkerRequest job;
  job.mutable_identify()->mutable_paths()->Add(files.begin(), files.end());
  ASSIGN_OR_RETURN(const internal::WorkerResponse identified, workers_.Run(job, cancelled));
  *bundle.mutable_external_files() = identified.external_files().files();
  return survey;
}

absl::StatusOr<internal::Survey> Surveyor::CountIterations(const std::string& key,
                                                           const v1::Bundle& bundle,
                                                           const v1::CompileSettings& settings,
                                                           const Cancelled& cancelled) {
  if (!bundle.cannot_run().empty()) return Unusable("{}", bundle.cannot_run());
  if (const auto stored = store_.Find<internal::Survey>(key)) return *stored;
  std::vector<std::string> files;
  ASSIGN_OR_RETURN(internal::Survey survey,
                   Run(bundle, settings, harness::Purpose::kCountCall, files, cancelled));
  store_.Put(key, survey);
  return survey;
}

absl::StatusOr<internal::Survey> Surveyor::Run(const v1::Bundle& bundle,
                                               const v1::CompileSettings& settings,
                                               harness::Purpose purpose,
                                               std::vector<std::string>& files,
                                               const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const ScratchDirectory directory, scratch_.CreateChild());
  internal::WorkerRequest job;
  job.set_directory(directory.path());
  *job.mutable_build_survey()->mutable_bundle() = bundle;
  *job.mutable_build_survey()->mutable_settings() = settings;
  job.mutable_build_survey()->set_counts_loops(purpose == harness::Purpose::kCountCall);
  const absl::StatusOr<internal::WorkerResponse> built = workers_.Run(job, cancelled);
  if (!directory.Exists()) return Fault("the server's scratch folder was removed");
  RETURN_IF_ERROR(built.status());
  const internal::SurveyProgram& program = built->survey_program();
  files.assign(program.inputs().begin(), program.inputs().end());

  ASSIGN_OR_RETURN(const Cores::Lease lease, cores_.LeaseForCompiling(cancelled));
  for (int run = 0; run < kMaxRuns; ++run) {
    ASSIGN_OR_RETURN(ScratchDirectory home, directory.CreateChild());
    ASSIGN_OR_RETURN(ProgramProcess process,
                     ProgramProcess::Start(program.executable(), bundle, limits_, purpose,
                                           std::move(home), lease.core()));
    absl::StatusOr<internal::Survey> survey = AwaitSurvey(process, files, cancelled);
    if (survey.status() == KilledError()) continue;
    if (survey.ok() && purpose == harness::Purpose::kCountCall) {
      survey->mutable_iterations()->Resize(static_cast<int>(program.loop_count()), 0);
    }
    return survey;
  }
  return Unusable("the program was killed {} times in a row", kMaxRuns);
}

}  // namespace simdgym
