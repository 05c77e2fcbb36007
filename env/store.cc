#include "env/store.h"

#include <pwd.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "support/hash.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

constexpr size_t kRecentBytes = size_t{32} << 20;
// Roughly what a message and its entry take in memory, beyond their bytes.
constexpr size_t kRecordOverheadBytes = 512;
// A read renews a record's age at most this often, so that reads seldom write.
constexpr int64_t kRenewAfterSeconds = 3600;

// Another server holds the write lock for milliseconds, unless it is suspended.
constexpr std::chrono::milliseconds kPatience{2000};

// These numbers are stored.
template <typename Record>
constexpr int kKindOf = 0;
template <>
constexpr int kKindOf<v1::Bundle> = 1;
template <>
constexpr int kKindOf<v1::ListLoopsResponse> = 2;
template <>
constexpr int kKindOf<internal::VariantReport> = 3;
template <>
constexpr int kKindOf<internal::Timing> = 4;
template <>
constexpr int kKindOf<internal::Survey> = 5;
template <>
constexpr int kKindOf<internal::Verdict> = 6;
template <>
constexpr int kKindOf<internal::Secret> = 7;

absl::Status RunAll(Database& database, std::initializer_list<const char*> statements) {
  for (const char* sql : statements) {
    if (auto result = database.Run(sql); !result.ok()) return result.status();
  }
  return absl::OkStatus();
}

absl::Status SetUp(Database& database, const fs::path& file) {
  // Before anything is changed: a later release's file must stay as it is.
  ASSIGN_OR_RETURN(
      const int64_t version,
      database.Number(
          R"(SELECT iif(user_version = 0 AND EXISTS (SELECT 1 FROM sqlite_master), -1, user_version)
         FROM pragma_user_version)"));
  if (version < 0) return BadInput("{} is another program's database", file.string());
  if (version != 0 && version != Store::kFormatVersion) {
    return BadInput("{} has format version {}, and this simdgym reads version {}; upgrade it",
                    file.string(), version, Store::kFormatVersion);
  }
  absl::Status status =
      RunAll(database, {"PRAGMA journal_mode = WAL", "PRAGMA synchronous = NORMAL"});
  if (!status.ok() || version != 0) return status;
  return RunAll(database, {"BEGIN IMMEDIATE",
                           R"(CREATE TABLE IF NOT EXISTS records (
                                kind INTEGER NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL,
                                settled INTEGER NOT NULL, used_at INTEGER NOT NULL,
                                PRIMARY KEY (kind, key)))",
                           "CREATE INDEX IF NOT EXISTS records_by_age ON records (used_at)",
                           "PRAGMA user_version = 1", "COMMIT"});
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const fs::path& directory, int64_t limit_bytes) {
  const auto refuse = [&](const std::string& cause) {
    return BadInput("cannot use the store {}: {}. Choose another folder with --store",
                    directory.string(), cause);
  };
  std::error_code error;
  if (fs::create_directories(directory, error)) {
    fs::permissions(directory, fs::perms::owner_all, error);  // It holds its user's sources.
  }
  if (error) return refuse(error.message());
  const fs::path file = fs::absolute(directory, error) / "store.sqlite";
  absl::StatusOr<Database> database = Database::Open(file);
  const absl::Status status = database.ok() ? SetUp(*database, file) : database.status();
  if (!status.ok()) return refuse(MessageOf(status));
  return std::unique_ptr<Store>(new Store(*std::move(database), limit_bytes));
}

fs::path Store::DefaultDirectory() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / "simdgym";
  const char* home = std::getenv("HOME");
  const passwd* user = getpwuid(getuid());
  if (home == nullptr || *home == '\0') home = user != nullptr ? user->pw_dir : "/";
  return fs::path(home) / ".cache" / "simdgym";
}

Store::Store(Database database, int64_t limit_bytes)
    : database_(std::move(database)), limit_bytes_(limit_bytes), recent_(kRecentBytes) {
  database_.SetPatience(kPatience);
}

template <typename Record>
std::shared_ptr<const Record> Store::Find(const std::string& key) {
  const std::string recent_key = char{kKindOf<Record>} + key;
  const auto recent = recent_.Find(recent_key);
  if (recent != nullptr && std::time(nullptr) <= recent->expires_at) {
    return std::static_pointer_cast<const Record>(recent->record);
  }
  const std::scoped_lock lock(mutex_);
  const std::optional<std::string> value = Read(kKindOf<Record>, key);
  auto record = std::make_shared<Record>();
  if (!value || !record->ParseFromString(*value)) return nullptr;
  Remember(recent_key, record, value->size(), IsSettled(*record));
  return record;
}

template <typename Record>
void Store::Put(const std::string& key, const Record& record, bool outranks) {
  const std::string value = record.SerializeAsString();
  const std::scoped_lock lock(mutex_);
  const std::string recent_key = char{kKindOf<Record>} + key;
  if (IsSettled(record)) {
    Remember(recent_key, std::make_shared<Record>(record), value.size(), /*settled=*/true);
  } else {
    recent_.Erase(recent_key);  // Only the file knows whether this one wins.
  }
  NoteWrite(Write(kKindOf<Record>, key, value, IsSettled(record), outranks));
}

// While writes fail, the next one neither waits nor warns again.
void Store::NoteWrite(const absl::Status& status) {
  if (std::exchange(last_write_failed_, !status.ok()) == !status.ok()) return;
  if (!status.ok()) spdlog::warn("cannot write to the store: {}", MessageOf(status));
  database_.SetPatience(status.ok() ? kPatience : std::chrono::milliseconds(0));
}

void Store::Remember(const std::string& recent_key,
                     std::shared_ptr<const google::protobuf::Message> record, size_t bytes,
                     bool settled) {
  const Recent recent{std::move(record), std::time(nullptr) + (settled ? kRenewAfterSeconds : 1)};
  recent_.Put(recent_key, std::make_shared<Recent>(recent), bytes + kRecordOverheadBytes);
}

std::optional<std::string> Store::Read(int kind, const std::string& key) {
  const std::string hash = HashOf({key});
  const int64_t now = std::time(nullptr);
  auto value = database_.Run("SELECT value FROM records WHERE kind = ? AND key = ?",
                             {kind, Database::Blob{hash}});
  if (!value.ok()) spdlog::warn("cannot read from the store: {}", MessageOf(value.status()));
  if (!value.ok() || !*value) return std::nullopt;
  NoteWrite(database_
                .Run("UPDATE records SET used_at = ? WHERE kind = ? AND key = ? AND used_at < ?",
                     {now, kind, Database::Blob{hash}, now - kRenewAfterSeconds})
                .status());
  return *std::move(value);
}

absl::Status Store::Write(int kind, const std::string& key, const std::string& value, bool settled,
                          bool outranks) {
  const auto written = database_.Run(
      R"(INSERT INTO records VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
         SET value = excluded.value, settled = excluded.settled, used_at = excluded.used_at
         WHERE excluded.settled >= settled OR ?)",
      {kind, Database::Blob{HashOf({key})}, Database::Blob{value}, int64_t{settled},
       std::time(nullptr), int64_t{outranks}});
  return written.ok() ? Trim() : written.status();
}

absl::Status Store::Trim() {
  while (true) {
    const absl::StatusOr<int64_t> used = database_.Number(
        R"(SELECT (page_count - freelist_count) * page_size
           FROM pragma_page_count, pragma_freelist_count, pragma_page_size)");
    if (!used.ok() || *used <= limit_bytes_) return used.status();
    // The newest record always stays.
    const auto dropped = database_.Run(
        R"(DELETE FROM records WHERE rowid IN (
             SELECT rowid FROM records WHERE rowid < (SELECT max(rowid) FROM records)
             ORDER BY used_at, rowid LIMIT 16) RETURNING kind)");
    if (!dropped.ok() || !*dropped) return dropped.status();
  }
}

template std::shared_ptr<const v1::Bundle> Store::Find(const std::string&);
template std::shared_ptr<const v1::ListLoopsResponse> Store::Find(const std::string&);
template std::shared_ptr<const internal::VariantReport> Store::Find(const std::string&);
template std::shared_ptr<const internal::Timing> Store::Find(const std::string&);
template std::shared_ptr<const internal::Survey> Store::Find(const std::string&);
template std::shared_ptr<const internal::Verdict> Store::Find(const std::string&);
template std::shared_ptr<const internal::Secret> Store::Find(const std::string&);
template void Store::Put(const std::string&, const internal::Secret&, bool);
template void Store::Put(const std::string&, const internal::Verdict&, bool);
template void Store::Put(const std::string&, const internal::Survey&, bool);
template void Store::Put(const std::string&, const v1::Bundle&, bool);
template void Store::Put(const std::string&, const v1::ListLoopsResponse&, bool);
template void Store::Put(const std::string&, const internal::VariantReport&, bool);
template void Store::Put(const std::string&, const internal::Timing&, bool);

}  // namespace simdgym
