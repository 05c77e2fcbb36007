// The commands that deal in datasets, and how a command line's words become kernels.

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "support/files.h"
#include "support/json.h"
#include "support/parallel.h"
#include "support/text.h"
#include "sweep/as_dataset.h"

namespace simdgym::cli {
namespace {

constexpr int kMaxNamesInMessage = 5;

void SetAsideUnusable(v1::ListKernelsResponse& list) {
  for (v1::Kernel& kernel : std::exchange(*list.mutable_kernels(), {})) {
    kernel.clear_bundle();
    (kernel.reason().empty() ? list.mutable_kernels() : list.mutable_unusable())
        ->Add(std::move(kernel));
  }
}

absl::StatusOr<v1::Kernel> Pick(const v1::ListKernelsResponse& list, const Options& options) {
  const std::string& dataset = options.source.path();
  // A seed alone names its first kernel.
  const bool is_plain = list.kernels_size() == 1 || dataset.starts_with("gems:");
  if (options.name.empty() && is_plain && !list.kernels().empty()) return list.kernels(0);
  for (const auto* kernels : {&list.kernels(), &list.unusable()}) {
    const auto found = std::ranges::find(*kernels, options.name, &v1::Kernel::name);
    if (found != kernels->end() && found->reason().empty()) return *found;
    if (found != kernels->end()) return BadInput("{}: {}", found->name(), found->reason());
  }
  if (list.kernels().empty()) return BadInput("{} holds no usable kernel", dataset);
  std::vector<std::string> names;
  for (int i = 0; i < std::min(list.kernels_size(), kMaxNamesInMessage); ++i) {
    names.push_back(list.kernels(i).name());
  }
  return BadInput("{} holds {} kernel(s){}; choose one with --name, such as {}", dataset,
                  list.kernels_size(),
                  options.name.empty() ? "" : fmt::format(", but not '{}'", options.name),
                  fmt::join(names, ", "));
}

// If the kernel is at fault, that is no error: its reason is set.
absl::Status CheckKernel(Client& client, const Options& options, v1::Kernel& kernel) {
  absl::Status status = client.Load(options.source, kernel).status();
  if (status.ok()) status = client.RunBaseline(kernel.id(), options.settings.compile());
  if (ExitStatusOf(status) != kExitBadInput) return status;
  kernel.set_reason(MessageOf(status));
  return absl::OkStatus();
}

// A codelet's first line names it, so an untouched one can be made again.
bool IsAsGenerated(Client& client, const std::string& text) {
  constexpr std::string_view kComment = "// ";
  const std::string first_line = text.substr(0, text.find('\n'));
  if (!first_line.starts_with(kComment) || !IsUtf8(first_line) ||
      first_line.find('/', kComment.size()) == std::string::npos)
    return false;
  return client
      .Generate(first_line.substr(kComment.size()),
                [&](const v1::File& codelet) {
                  return codelet.content() == text ? absl::OkStatus() : absl::CancelledError();
                })
      .ok();
}

}  // namespace

absl::StatusOr<v1::ListKernelsResponse> DatasetOf(Client& client, const Options& options,
                                                  const NoteTaker& take_note) {
  if (sweep::IsSweepFile(options.source.path())) return sweep::KernelsOfSweep(options.source);
  ASSIGN_OR_RETURN(v1::ListKernelsResponse list, client.ListKernels(options.source));
  std::ranges::for_each(list.notes(), take_note);
  if (list.kernels().empty() && list.unusable().empty()) {
    return BadInput("{} holds no C or C++ source", options.source.path());
  }
  return list;
}

absl::StatusOr<v1::Kernel> KernelOf(Client& client, const Options& options,
                                    const NoteTaker& take_note) {
  ASSIGN_OR_RETURN(const v1::ListKernelsResponse list, DatasetOf(client, options, take_note));
  ASSIGN_OR_RETURN(v1::Kernel kernel, Pick(list, options));
  ASSIGN_OR_RETURN(const auto notes, client.Load(options.source, kernel));
  std::ranges::for_each(notes, take_note);
  return kernel;
}

absl::Status Kernels(Client& client, const Options& options) {
  ASSIGN_OR_RETURN(v1::ListKernelsResponse list, DatasetOf(client, options));
  auto& kernels = *list.mutable_kernels();
  absl::Status status;
  if (options.check) {
    ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
    Progress progress("kernels", kernels.size());
    status = ForEachInParallel(kernels.size(), info.parallel_jobs(), [&](size_t i) {
      absl::Status checked = CheckKernel(client, options, kernels[static_cast<int>(i)]);
      progress.Advance(1);
      return checked;
    });
  } else if (kernels.size() == 1 && kernels[0].source().path() == options.source.path()) {
    // One file is soon loaded, and nothing else would show that it exists.
    status = client.Load(options.source, kernels[0]).status();
  }
  RETURN_IF_ERROR(status);
  SetAsideUnusable(list);
  return Print(options.json ? ToJson(list) : ToText(list));
}

absl::Status Generate(Client& client, const Options& options) {
  std::string dataset = fmt::format("gems:{}", options.source.seed());
  for (const std::string& option : options.generator_options) dataset += "," + option;
  size_t count = 0;
  std::map<std::filesystem::path, std::string> in_the_way;
  RETURN_IF_ERROR(client.Generate(dataset, [&](const v1::File& codelet) {
    ++count;
    const std::filesystem::path path =
        options.out / std::filesystem::path(codelet.path()).filename();
    if (std::error_code ignored; !std::filesystem::exists(path, ignored))
      return WriteFile(path, codelet.content());
    if (ReadFile(path).value_or("") != codelet.content()) in_the_way[path] = codelet.content();
    return absl::OkStatus();
  }));
  size_t kept = 0;
  for (const auto& [path, content] : in_the_way) {
    ASSIGN_OR_RETURN(const std::string old, ReadFile(path));
    if (old.empty() || IsAsGenerated(client, old)) {
      RETURN_IF_ERROR(WriteFile(path, content));
    } else {
      PrintNote(fmt::format("kept {}, which was edited; remove it to have it written again",
                            path.string()));
      ++kept;
    }
  }
  return Print(options.json ? fmt::format("{{\"count\": {}, \"kept\": {}}}\n", count - kept, kept)
                            : fmt::format("wrote {} kernels to {}\n", count - kept, options.out));
}

}  // namespace simdgym::cli
