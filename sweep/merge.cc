#include "sweep/merge.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

namespace simdgym::sweep {
namespace {

namespace fs = std::filesystem;

// "1/1" if they are all there.
std::string JoinShards(const std::set<std::string>& shards) {
  const std::string all = fmt::format("/{}", shards.size());
  const bool whole =
      std::ranges::all_of(shards, [&](const std::string& s) { return s.ends_with(all); });
  return whole ? "1/1" : fmt::format("{}", fmt::join(shards, ","));
}

}  // namespace

absl::StatusOr<Sweep> MergeFiles(const std::vector<std::string>& parts, const std::string& out) {
  std::error_code ignored;
  if (fs::exists(out, ignored)) return BadInput("{} exists; merge into a new file", out);
  Sweep whole;
  Facts& facts = whole.facts;
  std::map<std::string, std::string> ids;
  std::set<std::string> shards;
  for (const std::string& path : parts) {
    ASSIGN_OR_RETURN(Sweep part, SweepFile::Read(path));
    if (facts.empty()) whole = {part.facts, part.space, {}, {}};
    shards.merge(std::set<std::string>(absl::StrSplit(part.facts["shard"], ',')));
    const std::string difference =
        Difference(part, whole, {"dataset", "shard", "fresh", "observe", "simdgym", "cpu_name"});
    if (!difference.empty()) return BadInput("cannot merge {}: {}", path, difference);
    if (part.facts["dataset"] != facts["dataset"]) facts["dataset"] = "several";
    for (const Kernel& swept : part.kernels) {
      const v1::Kernel& kernel = swept.kernel;
      if (!kernel.id().empty() &&
          ids.try_emplace(kernel.name(), kernel.id()).first->second != kernel.id()) {
        return BadInput("cannot merge {}: an earlier file has another kernel called {}", path,
                        kernel.name());
      }
    }
  }
  facts["shard"] = JoinShards(shards);
  const auto merged = SweepFile::OpenOrCreate(out, whole);
  absl::Status status = merged.status();
  for (const std::string& path : parts) {
    if (status.ok()) status = (*merged)->Merge(path);
  }
  if (status.ok()) return (*merged)->Read();
  fs::remove(out, ignored);
  return status;
}

}  // namespace simdgym::sweep
