// Answers a server's requests for the user's files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

/// The first request for what the user named: a dataset's name, a file, or a folder's listing.
absl::StatusOr<v1::ListKernelsRequest> ListingRequest(const v1::KernelSource& named);

class Uploader {
 public:
  /// Unless the server is `trusted`, files outside the folders in `named` are held back.
  Uploader(const v1::KernelSource& named, bool trusted);

  /// Makes `call`, which sends `request`, until the server needs no more files. They are left in
  /// `request`. The response's notes, or the error, name those that were held back.
  template <typename Request, typename Call>
  auto Repeat(Request& request, const Call& call) -> decltype(call()) {
    for (int round = 0; round < kMaxRounds; ++round) {
      auto response = call();
      if (!response.ok()) return WithNotes(response.status());
      if (response->needed_files().empty()) {
        response->mutable_notes()->Add(notes_.begin(), notes_.end());
        return response;
      }
      for (const std::string& path : response->needed_files())
        Answer(path, *request.mutable_sent());
      if (sent_bytes_ > kMaxBytes) {
        return OverLimit("the files to send are over the limit of {} MB", kMaxBytes >> 20);
      }
    }
    return Fault("the server still asks for files after {} rounds", kMaxRounds);
  }

 private:
  // Each round goes one #include deeper, and clang stops at 200.
  static constexpr int kMaxRounds = 256;
  static constexpr size_t kMaxBytes = size_t{200} << 20;

  void Answer(const std::string& path, v1::SentFiles& sent);
  absl::Status WithNotes(const absl::Status& status) const;

  const bool trusted_;
  std::vector<std::filesystem::path> folders_;
  std::vector<std::string> notes_;
  size_t sent_bytes_ = 0;
};

}  // namespace simdgym
