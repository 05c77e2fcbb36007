#include "env/database.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <sqlite3.h>

#include "support/waiting.h"

namespace simdgym {
namespace {

constexpr int kBusyTimeoutMs = 10'000;

void Bind(sqlite3_stmt* statement, int position, const Database::Parameter& parameter) {
  if (const auto* bytes = std::get_if<std::string_view>(&parameter)) {
    sqlite3_bind_blob64(statement, position, bytes->data(), bytes->size(), SQLITE_STATIC);
  } else {
    sqlite3_bind_int64(statement, position, std::get<int64_t>(parameter));
  }
}

int Step(sqlite3_stmt* statement) {
  // Turning WAL on reports a busy file without waiting.
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(kBusyTimeoutMs);
  int result = sqlite3_step(statement);
  while (result == SQLITE_BUSY && Clock::now() < deadline) {
    sqlite3_sleep(1);
    sqlite3_reset(statement);
    result = sqlite3_step(statement);
  }
  return result;
}

}  // namespace

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

absl::StatusOr<Database> Database::Open(const std::filesystem::path& path) {
  Database database;
  database.name_ = path;
  sqlite3* connection = nullptr;
  const int result = sqlite3_open(path.c_str(), &connection);
  database.connection_.reset(connection);
  if (result != SQLITE_OK) return database.Error();
  sqlite3_busy_timeout(connection, kBusyTimeoutMs);
  return database;
}

absl::StatusOr<std::optional<std::string>> Database::Run(
    const char* sql, std::initializer_list<Parameter> parameters) {
  auto& prepared = statements_[sql];
  sqlite3_stmt* statement = prepared.get();
  if (statement == nullptr) {
    if (sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr) != SQLITE_OK) {
      return Error();
    }
    prepared.reset(statement);
  }
  const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
  for (int position = 0; const Parameter& parameter : parameters) {
    Bind(statement, ++position, parameter);
  }
  const int result = Step(statement);
  if (result == SQLITE_DONE) return std::nullopt;
  if (result != SQLITE_ROW) return Error();
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, 0));
  return std::string(bytes, bytes + sqlite3_column_bytes(statement, 0));
}

absl::StatusOr<int64_t> Database::Number(const char* sql) {
  const auto text = Run(sql);
  if (!text.ok()) return text.status();
  int64_t number = 0;
  if (!absl::SimpleAtoi(text->value_or(""), &number)) return Fault("{} gave no number", sql);
  return number;
}

absl::Status Database::Error() const {
  return Fault("{}: {}", name_, sqlite3_errmsg(connection_.get()));
}

}  // namespace simdgym
