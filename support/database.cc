#include "support/database.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <sqlite3.h>

#include "support/waiting.h"

namespace simdgym {
namespace {

constexpr std::chrono::seconds kDefaultPatience{10};

void Bind(sqlite3_stmt* statement, int position, const Database::Parameter& parameter) {
  // A null pointer would bind NULL.
  const auto data = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  if (const auto* blob = std::get_if<Database::Blob>(&parameter)) {
    sqlite3_bind_blob64(statement, position, data(blob->bytes), blob->bytes.size(), SQLITE_STATIC);
  } else if (const auto* text = std::get_if<std::string_view>(&parameter)) {
    sqlite3_bind_text64(statement, position, data(*text), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  } else if (const auto* real = std::get_if<double>(&parameter)) {
    sqlite3_bind_double(statement, position, *real);
  } else {
    sqlite3_bind_int64(statement, position, std::get<int64_t>(parameter));
  }
}

int Step(sqlite3_stmt* statement, std::chrono::milliseconds patience) {
  // Turning WAL on reports a busy file without waiting.
  const Clock::time_point deadline = Clock::now() + patience;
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
  database.SetPatience(kDefaultPatience);
  return database;
}

void Database::SetPatience(std::chrono::milliseconds patience) {
  patience_ = patience;
  sqlite3_busy_timeout(connection_.get(), static_cast<int>(patience.count()));
}

int Database::Row::size() const { return sqlite3_column_count(statement_); }
const char* Database::Row::Name(int column) const {
  return sqlite3_column_name(statement_, column);
}
bool Database::Row::IsText(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_TEXT;
}
int64_t Database::Row::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}
double Database::Row::Real(int column) const { return sqlite3_column_double(statement_, column); }

std::string Database::Row::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, bytes + sqlite3_column_bytes(statement_, column)};
}

absl::Status Database::ForEachRow(const char* sql, const Parameters& parameters,
                                  const std::function<void(const Row&)>& visit) {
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
  int result = Step(statement, patience_);
  for (; result == SQLITE_ROW; result = sqlite3_step(statement)) visit(Row(statement));
  return result == SQLITE_DONE ? absl::OkStatus() : Error();
}

absl::StatusOr<std::optional<std::string>> Database::Run(const char* sql,
                                                         const Parameters& parameters) {
  std::optional<std::string> value;
  RETURN_IF_ERROR(ForEachRow(sql, parameters, [&](const Row& row) { value = row.Bytes(0); }));
  return value;
}

absl::Status Database::Transaction(const std::function<absl::Status()>& write) {
  absl::Status status = Run("BEGIN IMMEDIATE").status();
  if (status.ok()) status = write();
  if (status.ok()) status = Run("COMMIT").status();
  if (!status.ok()) Run("ROLLBACK").IgnoreError();  // SQLite may have done so itself.
  return status;
}

absl::StatusOr<int64_t> Database::Number(const char* sql) {
  ASSIGN_OR_RETURN(const auto text, Run(sql));
  int64_t number = 0;
  if (!absl::SimpleAtoi(text.value_or(""), &number)) return Fault("{} gave no number", sql);
  return number;
}

absl::Status Database::Error() const {
  sqlite3* const connection = connection_.get();
  const int cause =
      sqlite3_errcode(connection) == SQLITE_IOERR ? sqlite3_system_errno(connection) : 0;
  return Fault("{}: {}{}", name_, sqlite3_errmsg(connection),
               cause == 0 ? "" : " (" + ErrnoText(cause) + ")");
}

}  // namespace simdgym
