#include "server/access.h"

#include <openssl/pem.h>

#include <algorithm>

#include "api/tokens.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace simdgym {
namespace {

absl::StatusOr<std::string> ReadText(const std::filesystem::path& path) {
  const absl::StatusOr<std::string> bytes = ReadFile(path);
  if (!bytes.ok()) return BadInput("{}", MessageOf(bytes.status()));
  return DecodeText(*bytes);
}

template <typename Value>
using Owned = std::unique_ptr<Value, void (*)(Value*)>;

template <typename Value>
Owned<Value> FromPem(const std::string& text,
                     Value* (*read)(BIO*, Value**, pem_password_cb*, void*), void (*free)(Value*)) {
  const Owned<BIO> source(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree);
  std::string no_password;  // Otherwise OpenSSL asks at the terminal.
  return {read(source.get(), nullptr, nullptr, no_password.data()), free};
}

// gRPC would only fail to listen, and not say why.
absl::StatusOr<grpc::SslServerCredentialsOptions::PemKeyCertPair> ReadIdentity(
    const Access::Files& files) {
  ASSIGN_OR_RETURN(const std::string certificate, ReadText(files.certificate));
  ASSIGN_OR_RETURN(const std::string key, ReadText(files.key));
  const Owned<X509> parsed = FromPem(certificate, PEM_read_bio_X509, X509_free);
  if (parsed == nullptr) return BadInput("{} is not a PEM certificate", files.certificate.string());
  const Owned<EVP_PKEY> secret = FromPem(key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (secret == nullptr || X509_check_private_key(parsed.get(), secret.get()) != 1) {
    return BadInput("{} is not the key of {}, in PEM and with no password", files.key.string(),
                    files.certificate.string());
  }
  return grpc::SslServerCredentialsOptions::PemKeyCertPair{key, certificate};
}

}  // namespace

absl::StatusOr<Access> Access::Read(const Files& files) {
  Access access;
  if (!files.certificate.empty()) {
    ASSIGN_OR_RETURN(const auto identity, ReadIdentity(files));
    grpc::SslServerCredentialsOptions options;
    options.pem_key_cert_pairs = {identity};
    access.credentials_ = grpc::SslServerCredentials(options);
  }
  if (files.tokens.empty()) return access;
  ASSIGN_OR_RETURN(const std::string text, ReadText(files.tokens));
  ASSIGN_OR_RETURN(const auto tokens, ParseTokens(text, files.tokens.native()));
  for (const std::string& token : tokens) access.digests_.push_back(HashOf({"Bearer " + token}));
  return access;
}

absl::Status Access::Admit(const grpc::ServerContext& call) const {
  if (digests_.empty()) return absl::OkStatus();
  const auto header = call.client_metadata().find("authorization");
  if (header == call.client_metadata().end()) {
    return absl::UnauthenticatedError(
        "the server needs a token. Set SIMDGYM_TOKEN or SIMDGYM_TOKEN_FILE; clients send it only "
        "to a tls: address or to their own machine");
  }
  const std::string digest =
      HashOf({std::string_view(header->second.data(), header->second.size())});
  if (std::ranges::count(digests_, digest) > 0) return absl::OkStatus();
  return absl::UnauthenticatedError("the server does not accept this token");
}

}  // namespace simdgym
