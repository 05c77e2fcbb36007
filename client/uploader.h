// Answers a server's requests for the user's files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

/// The words of `named` that may be paths.
std::vector<std::string> PathsIn(const v1::KernelSource& named);

/// The first request for what the user named: a dataset's name, a file, or a folder's listing.
absl::StatusOr<v1::ListKernelsRequest> ListingRequest(const v1::KernelSource& named);

class Uploader {
 public:
  /// Unless the server is `trusted`, it gets only the files that `named` or its manifest names, and
  /// those under their folders that are not hidden.
  Uploader(const v1::KernelSource& named, bool trusted);

  /// Makes `call`, which sends `request`, until the server needs no more files. They are left in
  /// `request`. A file that exists and cannot be sent is an error, since the kernel might be
  /// another without it; but a listing goes on past one that cannot be read, and names it.
  template <typename Request, typename Call>
  auto Repeat(Request& request, const Call& call) -> decltype(call()) {
    for (int round = 0; round < kMaxRounds; ++round) {
      auto response = call();
      if (!response.ok() || response->needed_files().empty()) return response;
      RETURN_IF_ERROR(Answer(response->needed_files(),
                             std::is_same_v<Request, v1::ListKernelsRequest>,
                             *request.mutable_sent()));
    }
    return Fault("the server still asks for files after {} rounds", kMaxRounds);
  }

 private:
  // Each round goes one #include deeper, and clang stops at 200.
  static constexpr int kMaxRounds = 256;

  void Allow(const std::filesystem::path& folder, std::string_view word, bool may_be_hidden);
  absl::Status Answer(const google::protobuf::RepeatedPtrField<std::string>& paths, bool is_listing,
                      v1::SentFiles& sent);
  absl::Status CheckMaySend(const std::filesystem::path& path) const;

  const bool trusted_;
  /// Files and folders, with their links resolved.
  std::vector<std::filesystem::path> allowed_;
  size_t sent_bytes_ = 0;
};

}  // namespace simdgym
