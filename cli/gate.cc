// `simdgym gate`, through which `simdgym-agent suggest` passes its pragmas. It is no public
// command.

#include "tune/gate.h"

#include "cli/commands.h"
#include "cli/text.h"
#include "simdgym/internal/reports.pb.h"
#include "support/json.h"

namespace simdgym::cli {
namespace {

absl::StatusOr<std::string> TextWith(const internal::GateRequest& request,
                                     const std::vector<size_t>& edits) {
  std::string text;
  size_t copied = 0;
  for (const size_t index : edits) {
    const internal::GateRequest::Edit& edit = request.edits(static_cast<int>(index));
    if (edit.begin() < copied || edit.end() < edit.begin() || edit.end() > request.text().size()) {
      return BadInput("the edits overlap, or lie outside the text");
    }
    text.append(request.text(), copied, edit.begin() - copied).append(edit.replacement());
    copied = edit.end();
  }
  return text.append(request.text(), copied);
}

absl::StatusOr<std::map<size_t, std::string>> Objections(const internal::GateRequest& request,
                                                         tune::UserBuild& build) {
  std::map<size_t, std::string> objections;
  if (request.edits().empty()) return objections;
  absl::StatusOr<tune::Gate> gate = tune::Gate::Open(build);
  if (gate.ok())
    return gate->Sift(request.edits_size(), std::bind_front(TextWith, std::cref(request)));
  if (!absl::IsFailedPrecondition(gate.status())) return gate.status();
  for (int edit = 0; edit < request.edits_size(); ++edit)
    objections[edit] = MessageOf(gate.status());
  return objections;
}

}  // namespace

absl::Status Gate(const Options& /*options*/) {
  ASSIGN_OR_RETURN(const std::string json, ReadFile("/dev/stdin"));
  internal::GateRequest request;
  if (!google::protobuf::util::JsonStringToMessage(json, &request).ok()) {
    return BadInput("this request is not from simdgym-agent " SIMDGYM_VERSION);
  }
  ASSIGN_OR_RETURN(const auto build,
                   tune::UserBuild::Create({request.kernel(), request.bundle(), request.settings(),
                                            request.file(), request.text(),
                                            request.server_compiler(), request.compiler()}));
  ASSIGN_OR_RETURN(auto objections, Objections(request, *build));
  internal::GateResponse response;
  std::vector<size_t> kept;
  for (int edit = 0; edit < request.edits_size(); ++edit) {
    if (!objections.contains(edit)) kept.push_back(edit);
    response.add_objections(objections[edit]);
  }
  if (!kept.empty()) {
    ASSIGN_OR_RETURN(const std::string patched, TextWith(request, kept));
    ASSIGN_OR_RETURN(*response.mutable_patch(),
                     tune::Diff(build->target().path, request.text(), patched));
  }
  response.set_folder(build->target().folder);
  response.set_path(build->target().path);
  response.set_warning(build->ignores_pragmas());
  return Print(ToJson(response));
}

}  // namespace simdgym::cli
