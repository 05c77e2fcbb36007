#include "worker/jobs.h"

#include <llvm/Support/JSON.h>

#include "api/error_details.h"
#include "compiler/external_files.h"
#include "compiler/observe.h"
#include "compiler/program.h"
#include "compiler/rewrites/reference.h"
#include "compiler/rewrites/rewrite.h"
#include "compiler/schedules.h"
#include "compiler/situation.h"
#include "compiler/tracer.h"
#include "compiler/variant.h"
#include "loaders/dataset.h"
#include "loaders/source_loops.h"
#include "loaders/upload.h"
#include "support/files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using internal::WorkerRequest;

constexpr const char* kUnitFile = "unit.pb";
constexpr const char* kProgramFile = "program";
// gRPC sends a status's message as metadata, which clients refuse above 8 kB once it is escaped.
constexpr size_t kMaxMessageBytes = 2400;

LoopFactors FactorsOf(const v1::Variant& variant) {
  LoopFactors factors;
  for (const v1::Decision& hint : variant.hints()) factors[hint.loop()] = hint.factors();
  return factors;
}

// Diagnostics quote the source, which may be long and in any encoding.
std::string Presentable(std::string message) {
  if (message.size() > kMaxMessageBytes)
    message.replace(kMaxMessageBytes, std::string::npos, "...");
  return llvm::json::isUTF8(message) ? message : llvm::json::fixUTF8(message);
}

absl::StatusOr<std::vector<std::string>> Link(const internal::Unit& unit, const fs::path& output,
                                              bool for_survey) {
  const fs::path harness = HarnessPath();
  if (!fs::exists(harness)) return Fault("the installation lacks {}", harness.string());
  return LinkProgram(unit, harness, output, for_survey);
}

template <typename Message>
absl::Status MoveTo(Message& destination, absl::StatusOr<Message> result) {
  if (result.ok()) destination = *std::move(result);
  return result.status();  // NOLINT(bugprone-use-after-move): only the value was moved
}

}  // namespace

internal::WorkerResponse Jobs::Run(const WorkerRequest& request) {
  internal::WorkerResponse response;
  if (const absl::Status status = Dispatch(request, response); !status.ok()) {
    response.set_error_code(status.raw_code());
    response.set_error_message(Presentable(MessageOf(status)));
    *response.mutable_error_details() = DetailsOf(status);
  }
  return response;
}

absl::Status Jobs::Dispatch(const WorkerRequest& request, internal::WorkerResponse& response) {
  const fs::path directory = request.directory();
  if (request.has_version()) {
    response.set_version(CompilerVersion());
    return absl::OkStatus();
  }
  if (request.has_resolve()) {
    return MoveTo(*response.mutable_resolution(),
                  ResolveUpload(request.resolve(), request.trusted()));
  }
  if (request.has_list()) {
    return MoveTo(*response.mutable_dataset(),
                  request.list().lines().empty()
                      ? ListClientDataset(request.list())
                      : ListLoopsAround(request.list(), request.trusted()));
  }
  if (request.has_identify()) {
    const auto& paths = request.identify().paths();
    return MoveTo(*response.mutable_external_files(), IdentifyFiles({paths.begin(), paths.end()}));
  }
  if (request.has_build_survey()) {
    return MoveTo(*response.mutable_survey_program(),
                  BuildSurvey(directory, request.build_survey()));
  }
  if (request.has_analyze()) {
    response.add_needed_later(directory / kUnitFile);
    return MoveTo(*response.mutable_listing(), Analyze(directory, request.analyze()));
  }
  ASSIGN_OR_RETURN(const auto unit, UnitIn(directory));
  if (request.has_build_program()) {
    response.add_needed_later(directory / kProgramFile);
    for (const v1::ExternalFile& file : unit->bundle().external_files())
      response.add_needed_later(file.path());
    return MoveTo(*response.mutable_program(), BuildProgram(directory, *unit));
  }
  if (request.has_build_reference())
    return MoveTo(*response.mutable_reference(), BuildReference(directory, *unit));
  if (const v1::Variant& variant = request.compile().variant(); variant.has_rewrite())
    return MoveTo(*response.mutable_variant(), BuildRewrite(directory, *unit, variant.rewrite()));
  if (const auto& job = request.observe(); job.variant().has_rewrite()) {
    return MoveTo(*response.mutable_observation(),
                  ObserveRewrite(*unit, job.variant().rewrite(), job.parts(), directory));
  }
  if (request.has_compile()) {
    const absl::StatusOr<Changes> changes =
        ChangesOf(request.compile().variant(), directory, *unit);
    if (changes.ok())
      return MoveTo(*response.mutable_variant(),
                    BuildImage(directory, *unit, *changes, abi::Slot::kVariant));
    response.mutable_variant()->set_refusal(MessageOf(changes.status()));
    return absl::IsInvalidArgument(changes.status()) ? absl::OkStatus() : changes.status();
  }
  if (request.has_list_nests()) {
    ASSIGN_OR_RETURN(const auto file, NestsIn(directory, *unit));
    *response.mutable_nests() = file->List(request.list_nests().plans());
    NameLoopsOfParts(unit->listing(), *response.mutable_nests());
    return absl::OkStatus();
  }
  if (request.has_situate()) {
    ASSIGN_OR_RETURN(const auto file, NestsIn(directory, *unit));
    return MoveTo(*response.mutable_situation(), SituationOf(request.situate(), *unit, *file));
  }
  ASSIGN_OR_RETURN(const Changes changes, ChangesOf(request.observe().variant(), directory, *unit));
  return MoveTo(*response.mutable_observation(),
                ObserveUnit(*unit, request.observe().parts(), changes));
}

absl::StatusOr<Changes> Jobs::ChangesOf(const v1::Variant& variant, const fs::path& directory,
                                        const internal::Unit& unit) {
  Changes changes{FactorsOf(variant)};
  if (variant.schedule().empty()) return changes;
  ASSIGN_OR_RETURN(const auto transformer, NestsIn(directory, unit));
  ASSIGN_OR_RETURN(changes.new_loops,
                   EditsFor(variant.schedule(), changes.factors, unit, *transformer));
  return changes;
}

absl::StatusOr<std::shared_ptr<nests::Transformer>> Jobs::NestsIn(const fs::path& directory,
                                                                  const internal::Unit& unit) {
  if (auto file = nests_.Find(directory.native())) return file;
  ASSIGN_OR_RETURN(nests::FileNests found, NestsOf(unit));
  auto file = std::make_shared<nests::Transformer>(std::move(found));
  nests_.Put(directory, file);
  return file;
}

absl::StatusOr<v1::ListLoopsResponse> Jobs::Analyze(const fs::path& directory,
                                                    const WorkerRequest::Analyze& job) {
  ASSIGN_OR_RETURN(const internal::Unit unit, BuildUnit(job.bundle(), job.settings()));
  RETURN_IF_ERROR(WriteFile(directory / kUnitFile, unit.SerializeAsString()));
  return unit.listing();
}

absl::StatusOr<internal::Program> Jobs::BuildProgram(const fs::path& directory,
                                                     const internal::Unit& unit) {
  internal::Program program;
  program.set_executable(directory / kProgramFile);
  ASSIGN_OR_RETURN(const auto inputs, Link(unit, program.executable(), /*for_survey=*/false));
  RETURN_IF_ERROR(CheckExternalFiles(unit.bundle(), inputs));
  ASSIGN_OR_RETURN(const auto linker, LinkerIn(directory));
  program.mutable_variables()->Add(linker->variables().begin(), linker->variables().end());

  RETURN_IF_ERROR(
      MoveTo(*program.mutable_baseline(), BuildImage(directory, unit, {}, abi::Slot::kBaseline)));
  ASSIGN_OR_RETURN(const std::string tracer, CompileTracer(unit));
  ASSIGN_OR_RETURN(*program.mutable_tracer_image(),
                   linker->Link(tracer, kTracerSymbol, abi::Slot::kTracer));
  return program;
}

absl::StatusOr<internal::SurveyProgram> Jobs::BuildSurvey(const fs::path& directory,
                                                          const WorkerRequest::Analyze& job) {
  ASSIGN_OR_RETURN(const internal::Unit unit,
                   BuildUnitWithCounters(job.bundle(), job.settings(), job.counts_loops()));
  internal::SurveyProgram program;
  program.set_executable(directory / kProgramFile);
  program.set_loop_count(unit.sites_size());
  ASSIGN_OR_RETURN(const auto inputs, Link(unit, program.executable(), /*for_survey=*/true));
  if (!job.bundle().external_files().empty())
    RETURN_IF_ERROR(CheckExternalFiles(job.bundle(), inputs));
  program.mutable_inputs()->Add(inputs.begin(), inputs.end());
  return program;
}

absl::StatusOr<internal::LinkedVariant> Jobs::BuildImage(const fs::path& directory,
                                                         const internal::Unit& unit,
                                                         const Changes& changes, abi::Slot slot) {
  ASSIGN_OR_RETURN(const auto linker, LinkerIn(directory));
  ASSIGN_OR_RETURN(CompiledVariant compiled, CompileVariant(unit, changes));
  ASSIGN_OR_RETURN(std::string image, linker->Link(compiled.object, unit.symbol(), slot));
  internal::LinkedVariant variant;
  *variant.mutable_report() = std::move(compiled.report);
  variant.set_image(std::move(image));
  return variant;
}

absl::StatusOr<internal::LinkedVariant> Jobs::BuildRewrite(const fs::path& directory,
                                                           const internal::Unit& unit,
                                                           const std::string& rewrite) {
  ASSIGN_OR_RETURN(const auto linker, LinkerIn(directory));
  const auto link = [&]() -> absl::StatusOr<internal::LinkedVariant> {
    ASSIGN_OR_RETURN(CompiledRewrite compiled, CompileRewrite(unit, rewrite, directory));
    internal::LinkedVariant variant;
    *variant.mutable_report() = std::move(compiled.variant.report);
    ASSIGN_OR_RETURN(*variant.mutable_image(),
                     linker->Link(compiled.variant.object, compiled.symbol, abi::Slot::kVariant));
    ASSIGN_OR_RETURN(*variant.mutable_checked_image(),
                     linker->Link(compiled.checked_object, compiled.symbol, abi::Slot::kChecked));
    variant.set_initial_statics(std::move(compiled.statics.initial));
    variant.set_static_bytes(compiled.statics.bytes);
    return variant;
  };
  absl::StatusOr<internal::LinkedVariant> variant = link();
  // The kernel itself is known to work.
  if (absl::IsFailedPrecondition(variant.status()))
    return Refused("{}", MessageOf(variant.status()));
  return variant;
}

absl::StatusOr<internal::Reference> Jobs::BuildReference(const fs::path& directory,
                                                         const internal::Unit& unit) {
  ASSIGN_OR_RETURN(const auto linker, LinkerIn(directory));
  ASSIGN_OR_RETURN(internal::Reference reference, CompileReference(unit));
  ASSIGN_OR_RETURN(*reference.mutable_image(),
                   linker->Link(reference.image(), kReferenceSymbol, abi::Slot::kChecked));
  return reference;
}

absl::StatusOr<std::shared_ptr<internal::Unit>> Jobs::UnitIn(const fs::path& directory) {
  if (auto unit = units_.Find(directory.native())) return unit;
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(directory / kUnitFile));
  auto unit = std::make_shared<internal::Unit>();
  if (!unit->ParseFromString(bytes)) return Fault("{} is damaged", directory.string());
  units_.Put(directory, unit);
  return unit;
}

absl::StatusOr<std::shared_ptr<ImageLinker>> Jobs::LinkerIn(const fs::path& directory) {
  if (auto linker = linkers_.Find(directory.native())) return linker;
  ASSIGN_OR_RETURN(ImageLinker opened, ImageLinker::ForProgram(directory / kProgramFile));
  auto linker = std::make_shared<ImageLinker>(std::move(opened));
  linkers_.Put(directory, linker);
  return linker;
}

}  // namespace simdgym
