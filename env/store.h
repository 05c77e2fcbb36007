// Keeps kernels and results on disk. docs/server.md describes the format.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "simdgym/internal/records.pb.h"
#include "simdgym/v1/gym.pb.h"
#include "support/database.h"
#include "support/lru_cache.h"

namespace simdgym {

/// Whether making a record again could not improve on it.
inline bool IsSettled(const google::protobuf::Message& /*record*/) { return true; }
inline bool IsSettled(const internal::Timing& timing) { return timing.quiet(); }

/// Thread-safe, and several processes may share a directory. A record is a v1::Bundle, a
/// v1::ListLoopsResponse, or a message of records.proto; each type has its own
/// keys. A failure to read or write is logged and counts as a miss: all can be made again.
class Store {
 public:
  static constexpr int kFormatVersion = 1;

  /// Past `limit_bytes`, the records that were used longest ago are dropped.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::filesystem::path& directory,
                                                     int64_t limit_bytes);

  /// $XDG_CACHE_HOME/simdgym, or else ~/.cache/simdgym.
  static std::filesystem::path DefaultDirectory();

  /// Null if absent.
  template <typename Record>
  std::shared_ptr<const Record> Find(const std::string& key);

  /// Replaces the key's record, except that a timing that was not quiet never replaces one
  /// that was, unless it `outranks` any.
  template <typename Record>
  void Put(const std::string& key, const Record& record, bool outranks = false);

 private:
  struct Recent {
    std::shared_ptr<const google::protobuf::Message> record;
    /// When to read it from the file again, which renews its age there.
    int64_t expires_at;
  };

  Store(Database database, int64_t limit_bytes);
  void Remember(const std::string& recent_key,
                std::shared_ptr<const google::protobuf::Message> record, size_t bytes,
                bool settled);
  std::optional<std::string> Read(int kind, const std::string& key);
  absl::Status Write(int kind, const std::string& key, const std::string& value, bool settled,
                     bool outranks);
  absl::Status Trim();
  void NoteWrite(const absl::Status& status);

  std::mutex mutex_;
  Database database_;
  const int64_t limit_bytes_;
  bool last_write_failed_ = false;
  // By kind, then key. A record that another server may improve on expires within two seconds.
  LruCache<const Recent> recent_;
};

}  // namespace simdgym
