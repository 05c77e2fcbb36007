// Who may call: TLS, and bearer tokens.
#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>

#include <filesystem>

#include "support/errors.h"

namespace simdgym {

class Access {
 public:
  /// Each may be empty.
  struct Files {
    std::filesystem::path certificate;
    std::filesystem::path key;
    std::filesystem::path tokens;
  };
  static absl::StatusOr<Access> Read(const Files& files);

  const std::shared_ptr<grpc::ServerCredentials>& credentials() const { return credentials_; }

  /// With no tokens, anyone may.
  absl::Status Admit(const grpc::ServerContext& call) const;

 private:
  std::shared_ptr<grpc::ServerCredentials> credentials_ = grpc::InsecureServerCredentials();
  /// Of whole headers. The time that comparing them takes tells nothing about a token.
  std::vector<std::string> digests_;
};

}  // namespace simdgym
