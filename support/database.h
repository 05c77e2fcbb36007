// A thin owner for an SQLite connection.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "support/errors.h"

struct sqlite3;
struct sqlite3_stmt;

namespace simdgym {

/// Not thread-safe. Waits for other processes' locks.
class Database {
 public:
  /// Creates the file if it is missing.
  static absl::StatusOr<Database> Open(const std::filesystem::path& path);

  /// How long a statement waits for another process's lock; at first 10 s.
  void SetPatience(std::chrono::milliseconds patience);

  struct Blob {
    std::string_view bytes;
  };
  using Parameter = std::variant<int64_t, double, std::string_view, Blob>;
  using Parameters = std::vector<Parameter>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int size() const;
    const char* Name(int column) const;
    bool IsText(int column) const;
    int64_t Integer(int column) const;
    double Real(int column) const;
    /// Of a text or a blob; a number as text.
    std::string Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  /// Runs one statement. `sql` is a literal: its prepared form is kept.
  absl::Status ForEachRow(const char* sql, const Parameters& parameters,
                          const std::function<void(const Row&)>& visit);

  /// The same, but it returns the first column of the last row, if there is one.
  absl::StatusOr<std::optional<std::string>> Run(const char* sql,
                                                 const Parameters& parameters = {});

  /// For a statement that yields one integer.
  absl::StatusOr<int64_t> Number(const char* sql);

  /// Keeps all that `write` does or, if it fails, none of it.
  absl::Status Transaction(const std::function<absl::Status()>& write);

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Database() = default;
  absl::Status Error() const;

  std::string name_;
  std::chrono::milliseconds patience_{};
  std::unique_ptr<sqlite3, Closer> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace simdgym
