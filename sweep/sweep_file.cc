#include "sweep/sweep_file.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <array>

#include "api/actions.h"
#include "api/cpu_names.h"

namespace simdgym::sweep {
namespace {

namespace fs = std::filesystem;
using Blob = Database::Blob;

constexpr int64_t kApplicationId = 0x53475357;  // "SGSW"

constexpr std::array kSchema = {
    "PRAGMA application_id = 0x53475357",
    "PRAGMA user_version = 1",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE action_space (description BLOB NOT NULL)",
    R"(CREATE TABLE kernels (
         name TEXT PRIMARY KEY, position INTEGER NOT NULL, family TEXT NOT NULL,
         split TEXT NOT NULL, id TEXT NOT NULL DEFAULT '',
         synthetic_inputs INTEGER NOT NULL DEFAULT 0, finished INTEGER NOT NULL DEFAULT 0,
         failure TEXT NOT NULL DEFAULT '', loops BLOB, bundle BLOB))",
    R"(CREATE TABLE observations (
         kernel TEXT NOT NULL, kind TEXT NOT NULL, value BLOB NOT NULL,
         PRIMARY KEY (kernel, kind)))",
    R"(CREATE TABLE measurements (
         kernel TEXT NOT NULL, loop INTEGER NOT NULL, action INTEGER NOT NULL,
         width INTEGER NOT NULL, interleave INTEGER NOT NULL, outcome TEXT NOT NULL,
         detail TEXT NOT NULL, reward REAL NOT NULL, speedup REAL NOT NULL,
         speedup_low REAL NOT NULL, speedup_high REAL NOT NULL, baseline_ns REAL NOT NULL,
         origin TEXT NOT NULL, quiet INTEGER NOT NULL, reorders_fp INTEGER NOT NULL,
         code_id TEXT NOT NULL, confirmed INTEGER NOT NULL, loops BLOB NOT NULL,
         best INTEGER NOT NULL, PRIMARY KEY (kernel, loop, action)) WITHOUT ROWID)"};

// Only a kernel that the other file has taken further replaces this file's.
constexpr std::array kMerge = {
    R"(CREATE TEMP TABLE taken AS SELECT name FROM other.kernels AS theirs WHERE NOT EXISTS (
         SELECT 1 FROM main.kernels AS ours WHERE ours.name = theirs.name
           AND ours.finished + (ours.finished AND ours.failure = '')
               >= theirs.finished + (theirs.finished AND theirs.failure = '')))",
    "DELETE FROM main.measurements WHERE kernel IN taken",
    "REPLACE INTO main.kernels SELECT * FROM other.kernels WHERE name IN taken",
    "REPLACE INTO main.observations SELECT * FROM other.observations WHERE kernel IN taken",
    "INSERT INTO main.measurements SELECT * FROM other.measurements WHERE kernel IN taken",
    "DROP TABLE taken"};

// Returns whether the file is still empty.
absl::StatusOr<bool> CheckFormat(Database& database, const fs::path& path) {
  const absl::StatusOr<int64_t> tables = database.Number("SELECT count(*) FROM sqlite_master");
  if (!tables.ok()) return BadInput("cannot open the sweep {}", MessageOf(tables.status()));
  if (*tables == 0) return true;
  if (database.Number("PRAGMA application_id").value_or(0) != kApplicationId) {
    return BadInput("{} is a database, but not a sweep", path.string());
  }
  const int64_t version = database.Number("PRAGMA user_version").value_or(0);
  if (version == SweepFile::kFormatVersion) return false;
  return BadInput("{} has format version {}, and this simdgym reads version {}; upgrade it",
                  path.string(), version, SweepFile::kFormatVersion);
}

// SQLite gives some relative names, such as ":memory:", a meaning of their own.
fs::path Absolute(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored);
}

Kernel ReadKernel(const Database::Row& row) {
  Kernel swept{.kernel = {}, .position = row.Integer(1), .finished = row.Integer(6) != 0};
  swept.kernel.set_name(row.Bytes(0));
  swept.kernel.set_family(row.Bytes(2));
  swept.kernel.set_split(row.Bytes(3));
  swept.kernel.set_id(row.Bytes(4));
  swept.kernel.set_synthetic_inputs(row.Integer(5) != 0);
  swept.kernel.set_reason(row.Bytes(7));
  swept.listing.ParseFromString(row.Bytes(8));
  swept.notes = absl::StrSplit(row.Bytes(9), '\n', absl::SkipEmpty());
  return swept;
}

Row ReadRow(const Database::Row& stored) {
  Row row;
  v1::Result& result = row.result;
  result.ParseFromString(stored.Bytes(17));
  v1::Result::Outcome outcome{};
  v1::Result::Origin origin{};
  v1::Result::Outcome_Parse(stored.Bytes(5), &outcome);
  v1::Result::Origin_Parse(stored.Bytes(12), &origin);
  result.set_outcome(outcome);
  result.set_detail(stored.Bytes(6));
  result.set_reward(stored.Real(7));
  result.set_speedup(stored.Real(8));
  result.set_speedup_low(stored.Real(9));
  result.set_speedup_high(stored.Real(10));
  result.set_baseline_ns(stored.Real(11));
  result.set_origin(origin);
  result.set_quiet(stored.Integer(13) != 0);
  result.set_reorders_fp(stored.Integer(14) != 0);
  result.set_code_id(stored.Bytes(15));
  row.confirmed = stored.Integer(16) != 0;
  return row;
}

// The fields that have no column of their own.
std::string OtherFieldsOf(const v1::Result& result) {
  v1::Result others;
  *others.mutable_loops() = result.loops();
  *others.mutable_loop_code() = result.loop_code();
  others.set_code_size(result.code_size());
  others.set_compile_ms(result.compile_ms());
  others.set_assembly(result.assembly());
  *others.mutable_remarks() = result.remarks();
  return others.SerializeAsString();
}

int64_t Flag(bool value) { return value ? 1 : 0; }

}  // namespace

absl::StatusOr<std::unique_ptr<SweepFile>> SweepFile::Open(const fs::path& path) {
  std::error_code error;
  if (fs::file_size(path, error) == 0 || error) {
    return BadInput("cannot read the sweep {}: {}", path.string(),
                    error ? error.message() : "it is empty");
  }
  return OpenOrCreate(path, {});
}

absl::StatusOr<std::unique_ptr<SweepFile>> SweepFile::OpenOrCreate(const fs::path& path,
                                                                   const Sweep& empty) {
  absl::StatusOr<Database> database = Database::Open(Absolute(path));
  if (!database.ok()) return BadInput("cannot open the sweep {}", MessageOf(database.status()));
  ASSIGN_OR_RETURN(const bool is_empty, CheckFormat(*database, path));
  if (is_empty && empty.facts.empty()) return BadInput("{} holds no sweep", path.string());
  std::unique_ptr<SweepFile> file(new SweepFile(*std::move(database)));
  if (is_empty) RETURN_IF_ERROR(file->Create(empty));
  return file;
}

absl::Status SweepFile::Run(const char* sql, const Database::Parameters& parameters) {
  return database_.Run(sql, parameters).status();
}

absl::Status SweepFile::Write(const std::function<absl::Status()>& write) {
  const std::scoped_lock lock(mutex_);
  const absl::Status status = database_.Transaction(write);
  return status.ok() ? status : Fault("cannot write to {}", MessageOf(status));
}

absl::Status SweepFile::Create(const Sweep& empty) {
  return Write([&] {
    for (const char* sql : kSchema) RETURN_IF_ERROR(Run(sql));
    for (const auto& [name, value] : empty.facts)
      RETURN_IF_ERROR(Run("INSERT INTO facts VALUES (?, ?)", {name, value}));
    return Run("INSERT INTO action_space VALUES (?)", {Blob{empty.space.SerializeAsString()}});
  });
}

absl::StatusOr<Sweep> SweepFile::Read(const fs::path& path) {
  ASSIGN_OR_RETURN(const auto file, Open(path));
  return file->Read();
}

absl::StatusOr<Sweep> SweepFile::Read() {
  const std::scoped_lock lock(mutex_);
  Sweep sweep;
  absl::Status status = Run("BEGIN");  // A sweep may be writing.
  status.Update(ReadInto(sweep));
  status.Update(Run("COMMIT"));
  if (!status.ok()) return BadInput("cannot read the sweep {}", MessageOf(status));
  const int actions = sweep.space.actions_size();
  if (actions < 2) return BadInput("the sweep is damaged: it does not describe its actions");
  for (Task& task : sweep.tasks) {
    if (std::ssize(task.rows) != actions) {
      return BadInput("the sweep is damaged: {} has {} of {} actions", task.kernel,
                      task.rows.size(), actions);
    }
    for (int action = 0; action < actions; ++action)
      task.rows[action].factors = sweep.space.actions(action).factors();
  }
  return sweep;
}

absl::Status SweepFile::ReadInto(Sweep& sweep) {
  const auto add_fact = [&](const Database::Row& row) { sweep.facts[row.Bytes(0)] = row.Bytes(1); };
  const auto add_kernel = [&](const Database::Row& row) {
    sweep.kernels.push_back(ReadKernel(row));
  };
  const auto add_row = [&](const Database::Row& row) {
    Task task{row.Bytes(0), static_cast<int>(row.Integer(1))};
    if (sweep.tasks.empty() || sweep.tasks.back().kernel != task.kernel ||
        sweep.tasks.back().loop != task.loop) {
      sweep.tasks.push_back(std::move(task));
    }
    sweep.tasks.back().rows.push_back(ReadRow(row));
  };
  RETURN_IF_ERROR(database_.ForEachRow("SELECT * FROM facts", {}, add_fact));
  // The first sweeps could keep none of these.
  sweep.facts.insert({{"assembly", "off"}, {"remarks", "off"}, {"schedules", "0"}});
  if (Facts& facts = sweep.facts; facts.contains("cpu_identity"))
    facts.try_emplace("cpu_name", CpuNameOf(facts["cpu_identity"], facts["cpu"]));
  ASSIGN_OR_RETURN(
      const int64_t has_space,
      database_.Number("SELECT count(*) FROM sqlite_master WHERE name = 'action_space'"));
  // The first sweeps only named their grid, and those grids never change.
  sweep.space = ActionSpaceOf(sweep.Settings().grid());
  if (has_space != 0) {
    ASSIGN_OR_RETURN(const auto description, database_.Run("SELECT * FROM action_space"));
    if (!sweep.space.ParseFromString(description.value_or(""))) sweep.space.Clear();
  }
  RETURN_IF_ERROR(database_.ForEachRow(
      R"(SELECT name, position, family, split, id, synthetic_inputs, finished, failure, loops,
                (SELECT value FROM observations WHERE kernel = name AND kind = 'notes')
         FROM kernels ORDER BY position, name)",
      {}, add_kernel));
  return database_.ForEachRow(
      R"(SELECT m.* FROM measurements AS m JOIN kernels AS k ON k.name = m.kernel
         ORDER BY k.position, k.name, m.loop, m.action)",
      {}, add_row);
}

absl::Status SweepFile::Announce(const std::vector<Kernel>& kernels) {
  return Write([&] {
    for (const Kernel& swept : kernels) {
      const v1::Kernel& kernel = swept.kernel;
      RETURN_IF_ERROR(Run(R"(INSERT INTO kernels (name, position, family, split) VALUES (?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET family = excluded.family, split = excluded.split)",
                          {kernel.name(), swept.position, kernel.family(), kernel.split()}));
    }
    return absl::OkStatus();
  });
}

absl::Status SweepFile::Describe(const Kernel& kernel, const v1::Observation& observation) {
  return Write([&] {
    const absl::Status status = Run(
        R"(UPDATE kernels SET id = ?, synthetic_inputs = ?, loops = ?, bundle = ?, finished = 0,
                              failure = '' WHERE name = ?)",
        {kernel.kernel.id(), Flag(kernel.kernel.synthetic_inputs()),
         Blob{kernel.listing.SerializeAsString()}, Blob{observation.bundle().SerializeAsString()},
         kernel.kernel.name()});
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(Run("REPLACE INTO observations VALUES (?, 'notes', ?)",
                        {kernel.kernel.name(), absl::StrJoin(kernel.notes, "\n")}));
    return WriteParts(kernel.kernel.name(), observation);
  });
}

absl::Status SweepFile::PutObservation(const std::string& kernel,
                                       const v1::Observation& observation) {
  return Write([&] { return WriteParts(kernel, observation); });
}

absl::Status SweepFile::WriteParts(const std::string& kernel, const v1::Observation& observation) {
  v1::Observation headers;
  *headers.mutable_other_sources() = observation.other_sources();
  const std::map<std::string, std::string> parts = {
      {"features", observation.features().SerializeAsString()},
      {"graph", observation.graph().SerializeAsString()},
      {"ir", observation.ir()},
      {"other_sources", headers.SerializeAsString()},
      {"source", observation.source()},
      {"syntax_tree", observation.syntax_tree().SerializeAsString()}};
  for (const auto& [kind, value] : parts) {
    if (value.empty()) continue;
    RETURN_IF_ERROR(Run("REPLACE INTO observations VALUES (?, ?, ?)", {kernel, kind, Blob{value}}));
  }
  return absl::OkStatus();
}

absl::Status SweepFile::PutTask(const Task& task) {
  const int best = task.Best(/*may_reorder=*/true);
  return Write([&] {
    for (int action = 0; action < std::ssize(task.rows); ++action) {
      const Row& row = task.rows[action];
      const v1::Result& result = row.result;
      RETURN_IF_ERROR(
          Run("REPLACE INTO measurements VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
              {task.kernel, task.loop, action, row.factors.width(), row.factors.interleave(),
               v1::Result::Outcome_Name(result.outcome()), result.detail(), result.reward(),
               result.speedup(), result.speedup_low(), result.speedup_high(), result.baseline_ns(),
               v1::Result::Origin_Name(result.origin()), Flag(result.quiet()),
               Flag(result.reorders_fp()), result.code_id(), Flag(row.confirmed),
               Blob{OtherFieldsOf(result)}, Flag(action == best)}));
    }
    return absl::OkStatus();
  });
}

absl::Status SweepFile::PutSchedules(const std::string& kernel,
                                     const v1::SearchedSchedules& searched) {
  return Write([&] {
    return Run("REPLACE INTO observations VALUES (?, 'schedules', ?)",
               {kernel, Blob{searched.SerializeAsString()}});
  });
}

absl::Status SweepFile::Finish(const v1::Kernel& kernel) {
  return Write([&] {
    return Run("UPDATE kernels SET finished = 1, failure = ? WHERE name = ?",
               {kernel.reason(), kernel.name()});
  });
}

absl::StatusOr<v1::Bundle> SweepFile::BundleOf(const std::string& kernel) {
  const std::scoped_lock lock(mutex_);
  ASSIGN_OR_RETURN(const auto bytes,
                   database_.Run("SELECT bundle FROM kernels WHERE name = ?", {kernel}));
  v1::Bundle bundle;
  if (!bundle.ParseFromString(bytes.value_or("")))
    return BadInput("the bundle of {} is damaged", kernel);
  return bundle;
}

absl::StatusOr<std::string> SweepFile::PartOf(const std::string& kernel, const std::string& kind) {
  const std::scoped_lock lock(mutex_);
  ASSIGN_OR_RETURN(const auto part,
                   database_.Run("SELECT value FROM observations WHERE kernel = ? AND kind = ?",
                                 {kernel, kind}));
  return part.value_or("");
}

absl::StatusOr<std::string> SweepFile::SourceOf(const std::string& kernel) {
  return PartOf(kernel, "source");
}

absl::StatusOr<v1::SearchedSchedules> SweepFile::SchedulesOf(const std::string& kernel) {
  ASSIGN_OR_RETURN(const std::string bytes, PartOf(kernel, "schedules"));
  v1::SearchedSchedules searched;
  if (!searched.ParseFromString(bytes)) return BadInput("the schedules of {} are damaged", kernel);
  return searched;
}

absl::Status SweepFile::Merge(const fs::path& other) {
  RETURN_IF_ERROR(Run("ATTACH ? AS other", {Absolute(other).native()}));
  absl::Status status = Write([&] {
    for (const char* sql : kMerge) RETURN_IF_ERROR(Run(sql));
    return absl::OkStatus();
  });
  status.Update(Run("DETACH other"));
  return status;
}

}  // namespace simdgym::sweep
