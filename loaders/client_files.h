// The client's files, as far as the server has them.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

/// A loader asks for what it wants and, unless that is complete(), gives up for this round. The
/// client then sends the needed() files, and the loader starts again. Paths are the client's
/// absolute ones. `sent` must outlive this object.
class ClientFiles {
 public:
  ClientFiles(const std::string& directory, const v1::SentFiles& sent);

  const std::filesystem::path& directory() const { return directory_; }
  std::filesystem::path Absolute(const std::filesystem::path& path) const;

  /// Null if the client does not have the file, or has yet to send it.
  const std::string* Find(const std::filesystem::path& path);

  /// The same, but a file that the client does not have is an error.
  absl::StatusOr<const std::string*> Require(const std::filesystem::path& path);

  /// Takes a file of this machine as if the client had sent it.
  void Adopt(const std::filesystem::path& path, std::string content);

  bool complete() const { return needed_.empty(); }
  const std::set<std::string>& needed() const { return needed_; }
  const std::map<std::string, const std::string*>& all() const { return files_; }

 private:
  std::filesystem::path directory_;
  std::map<std::string, const std::string*> files_;
  std::deque<std::string> adopted_;
  std::set<std::string> absent_;
  std::set<std::string> needed_;
};

/// In any letter case.
bool HasExtension(const std::filesystem::path& path, const char* extension);

}  // namespace simdgym
