// A sweep on disk. docs/evaluate.md describes the format.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "support/database.h"
#include "sweep/sweep.h"

namespace simdgym::sweep {

/// Thread-safe. Each change is one transaction, so the file is whole whenever its writer dies.
class SweepFile {
 public:
  static constexpr int kFormatVersion = 1;
  static constexpr std::string_view kStart = "SQLite format 3";

  /// A file that is no sweep, or one of a later version, is refused and left as it is.
  static absl::StatusOr<std::unique_ptr<SweepFile>> Open(const std::filesystem::path& path);

  /// The same, but a missing or empty file becomes a sweep with the facts and the action space of
  /// `empty`.
  static absl::StatusOr<std::unique_ptr<SweepFile>> OpenOrCreate(const std::filesystem::path& path,
                                                                 const Sweep& empty);

  absl::StatusOr<Sweep> Read();
  static absl::StatusOr<Sweep> Read(const std::filesystem::path& path);

  /// Adds those that it lacks, as unfinished.
  absl::Status Announce(const std::vector<Kernel>& kernels);

  /// For an announced kernel: its id, its loops, its notes, and the bundle in `observation`.
  absl::Status Describe(const Kernel& kernel, const v1::Observation& observation);

  /// Stores each part that `observation` has, but the bundle.
  absl::Status PutObservation(const std::string& kernel, const v1::Observation& observation);

  absl::Status PutTask(const Task& task);
  absl::Status PutSchedules(const std::string& kernel, const v1::SearchedSchedules& searched);

  /// A kernel with a reason has failed. The tasks that it had by then stay.
  absl::Status Finish(const v1::Kernel& kernel);

  absl::StatusOr<v1::Bundle> BundleOf(const std::string& kernel);
  absl::StatusOr<std::string> SourceOf(const std::string& kernel);
  /// Empty unless they were searched.
  absl::StatusOr<v1::SearchedSchedules> SchedulesOf(const std::string& kernel);

  /// Takes over the kernels that this file lacks or has not finished. `other` must open as a sweep.
  absl::Status Merge(const std::filesystem::path& other);

 private:
  explicit SweepFile(Database database) : database_(std::move(database)) {}

  absl::Status Write(const std::function<absl::Status()>& write);
  absl::Status Run(const char* sql, const Database::Parameters& parameters = {});
  absl::Status Create(const Sweep& empty);
  absl::Status ReadInto(Sweep& sweep);
  absl::StatusOr<std::string> PartOf(const std::string& kernel, const std::string& kind);
  absl::Status WriteParts(const std::string& kernel, const v1::Observation& observation);

  std::mutex mutex_;
  Database database_;
};

}  // namespace simdgym::sweep
