#include "tune/combine.h"

#include "support/edit.h"
#include "support/text.h"
#include "tune/gate.h"
#include "tune/program_verdict.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;

// All the changes to one file.
struct FileChange {
  UserBuild* build;
  std::vector<Edit> edits = {};
  /// For the gate, if there are new loops.
  std::vector<Edit> without_nests = {};

  std::string Text() const { return Edited(build->subject().text, edits); }
};
using FileChanges = std::map<fs::path, FileChange>;

Edit EditBetween(const std::string& before, const std::string& after) {
  const size_t head = std::ranges::mismatch(before, after).in1 - before.begin();
  size_t tail = 0;
  while (head + tail < std::min(before.size(), after.size()) &&
         before.rbegin()[static_cast<long>(tail)] == after.rbegin()[static_cast<long>(tail)])
    ++tail;
  return {head, before.size() - tail, after.substr(head, after.size() - tail - head)};
}

bool Touches(const Edit& edit, const std::vector<Edit>& others) {
  return std::ranges::any_of(others, [&](const Edit& other) {
    return edit.begin <= other.end && other.begin <= edit.end;
  });
}

// Returns false if it changes the same lines as an earlier one.
bool Add(const Tuned& tuned, FileChanges& files) {
  UserBuild& build = *tuned.build;
  FileChange& file =
      files.try_emplace(build.target().folder / build.target().path, FileChange{&build})
          .first->second;
  const Change change = tuned.change.value_or(Change());
  const Edit edit = EditBetween(build.subject().text, change.text);
  const Edit emptied = EditBetween(build.subject().text, change.without_nests.value_or(""));
  if (Touches(edit, file.edits) || (change.without_nests && Touches(emptied, file.without_nests)))
    return false;
  file.edits.push_back(edit);
  if (change.without_nests) file.without_nests.push_back(emptied);
  return true;
}

// Lets the file's build see the other files as they are patched.
void ShowOthers(const FileChange& own, const FileChanges& files) {
  for (const auto& [path, other] : files) {
    if (&other != &own) own.build->overlay().AlsoReplace(path, other.Text());
  }
}

// Empty if there is none. `report` then has the figure.
absl::StatusOr<std::string> ObjectionToAll(const FileChanges& files, const Tuned& best,
                                           double seconds, internal::TuneReport& report) {
  const FileChange& own = files.at(best.build->target().folder / best.build->target().path);
  UserBuild& build = *own.build;
  ASSIGN_OR_RETURN(const fs::path original, build.Build("original", build.subject().text));
  bool may_reorder = false;
  for (const auto& [path, file] : files) {
    ASSIGN_OR_RETURN(Gate gate, Gate::Open(*file.build));
    ShowOthers(file, files);
    std::optional<std::string> without_nests;
    if (!file.without_nests.empty())
      without_nests = Edited(file.build->subject().text, file.without_nests);
    ASSIGN_OR_RETURN(std::string objection, gate.ObjectionTo(file.Text(), without_nests));
    if (!objection.empty()) return objection;
    may_reorder = may_reorder || gate.MayReorderFloats(file.Text());
  }
  ASSIGN_OR_RETURN(const fs::path patched, build.Build("patched", own.Text()));
  ASSIGN_OR_RETURN(const Comparison comparison,
                   Compare(original, patched, build, CheckingFor(seconds)));
  const Remark output = JudgeOutput(comparison, [&] { return may_reorder; });
  if (output.is_objection) return output.text;
  if (comparison.speedup.speedup() < best.report.program().speedup() * kSlower)
    return "the program is slower than with the best change alone";
  *report.mutable_program() = comparison.speedup;
  report.add_notes(output.text);
  return "";
}

absl::Status Write(const FileChanges& files, const fs::path& out, internal::TuneReport& report) {
  fs::path folder = files.begin()->second.build->target().folder;
  for (const auto& [path, file] : files) {
    while (!IsUnder(path, folder)) folder = folder.parent_path();
  }
  std::string patch;
  for (const auto& [path, file] : files) {
    RETURN_IF_ERROR(CheckPatchFile(out, {path}));
    ASSIGN_OR_RETURN(const std::string part, Diff(path.lexically_relative(folder),
                                                  file.build->subject().text, file.Text()));
    patch += part;
  }
  report.set_patch(DecodeText(out.native()));
  report.set_folder(DecodeText(folder.native()));
  return WriteFile(out, patch);
}

}  // namespace

absl::StatusOr<std::map<size_t, std::string>> WritePatch(std::vector<Tuned>& changes,
                                                         double seconds, const TuneOptions& options,
                                                         internal::TuneReport& report) {
  const Tuned& best = *std::ranges::max_element(
      changes, {}, [](const Tuned& each) { return each.report.program().speedup(); });
  FileChanges files;
  Add(best, files);
  const FileChanges best_alone = files;
  std::map<size_t, std::string> left_out;
  for (size_t i = 0; i < changes.size(); ++i) {
    if (&changes[i] != &best && !Add(changes[i], files))
      left_out[i] = "its change touches the same lines as another";
  }
  report.set_command(best.report.command());
  if (left_out.size() + 1 < changes.size()) {
    options.tell("checking the changes together");
    const absl::StatusOr<std::string> objection = ObjectionToAll(files, best, seconds, report);
    if (ExitStatusOf(objection.status()) == 1) return objection.status();
    const std::string reason = objection.value_or(MessageOf(objection.status()));
    if (reason.empty()) {
      RETURN_IF_ERROR(Write(files, options.patch, report));
      return left_out;
    }
    for (size_t i = 0; i < changes.size(); ++i) {
      if (&changes[i] != &best) left_out.emplace(i, "together with the other changes, " + reason);
    }
  }
  *report.mutable_program() = best.report.program();
  report.mutable_notes()->MergeFrom(best.report.notes());
  RETURN_IF_ERROR(Write(best_alone, options.patch, report));
  return left_out;
}

}  // namespace simdgym::tune
