// A thin owner for an SQLite connection.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "support/errors.h"

struct sqlite3;
struct sqlite3_stmt;

namespace simdgym {

/// Not thread-safe. Waits for other processes' locks.
class Database {
 public:
  /// Creates the file if it is missing.
  static absl::StatusOr<Database> Open(const std::filesystem::path& path);

  /// Strings are bound as blobs.
  using Parameter = std::variant<int64_t, std::string_view>;

  /// Runs one statement, and returns the first column of its first row, if any. `sql` is a
  /// literal: its prepared form is kept.
  absl::StatusOr<std::optional<std::string>> Run(const char* sql,
                                                 std::initializer_list<Parameter> parameters = {});

  /// For a statement that yields one integer.
  absl::StatusOr<int64_t> Number(const char* sql);

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Database() = default;
  absl::Status Error() const;

  std::string name_;
  std::unique_ptr<sqlite3, Closer> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace simdgym
