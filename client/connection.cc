#include "client/connection.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <grpcpp/grpcpp.h>
#include <netdb.h>

#include <algorithm>
#include <array>

#include "api/addresses.h"
#include "api/protocol.h"
#include "api/tokens.h"
#include "support/files.h"
#include "support/text.h"

namespace simdgym {
namespace {

constexpr std::string_view kTlsScheme = "tls:";
constexpr double kDefaultRetrySeconds = 120;
// Enough for a worker that was killed. A private server that has ended does not come back.
constexpr double kPrivateRetrySeconds = 0.3;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return value == nullptr ? "" : value;
}

// Empty if the variable is.
absl::StatusOr<std::string> FileNamedBy(const char* variable) {
  if (Variable(variable).empty()) return "";
  const absl::StatusOr<std::string> bytes = ReadFile(Variable(variable));
  if (!bytes.ok()) return BadInput("${}: {}", variable, MessageOf(bytes.status()));
  return DecodeText(*bytes);
}

absl::StatusOr<std::string> Authorization() {
  const bool in_file = Variable("SIMDGYM_TOKEN").empty();
  if (in_file && Variable("SIMDGYM_TOKEN_FILE").empty()) return "";
  ASSIGN_OR_RETURN(const std::string text,
                   in_file ? FileNamedBy("SIMDGYM_TOKEN_FILE") : Variable("SIMDGYM_TOKEN"));
  ASSIGN_OR_RETURN(const auto tokens,
                   ParseTokens(text, in_file ? "$SIMDGYM_TOKEN_FILE" : "$SIMDGYM_TOKEN"));
  return "Bearer " + tokens.front();
}

absl::StatusOr<double> RetrySeconds() {
  const std::string text = Variable("SIMDGYM_RETRY_SECONDS");
  double seconds = kDefaultRetrySeconds;
  if (text.empty() || (absl::SimpleAtod(text, &seconds) && seconds >= 0 && seconds <= 1e6)) {
    return seconds;
  }
  return BadInput("$SIMDGYM_RETRY_SECONDS is '{}', not a number of seconds", text);
}

// gRPC takes a list only of numeric addresses of one family.
absl::StatusOr<std::string> TargetFor(const std::vector<HostAndPort>& members) {
  std::vector<std::string> numeric;
  for (const HostAndPort& member : members) {
    addrinfo hints{};
    hints.ai_flags = AI_V4MAPPED | AI_ALL;
    hints.ai_family = AF_INET6;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* first = nullptr;
    if (const int error = getaddrinfo(member.host.c_str(), nullptr, &hints, &first); error != 0) {
      return BadInput("cannot find the host {}: {}", member.host, gai_strerror(error));
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
    for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
      std::array<char, NI_MAXHOST> host{};
      getnameinfo(each->ai_addr, each->ai_addrlen, host.data(), host.size(), nullptr, 0,
                  NI_NUMERICHOST);
      numeric.push_back(fmt::format("[{}]:{}", host.data(), member.port));
    }
  }
  return fmt::format("ipv6:{}", fmt::join(numeric, ","));
}

grpc::ChannelArguments CommonArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxRpcBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return arguments;
}

grpc::ChannelArguments RemoteArguments() {
  grpc::ChannelArguments arguments = CommonArguments();
  arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepAliveMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

}  // namespace

Connection Connection::ToPrivateServer(const std::string& address) {
  return {.address = address,
          .channel = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                               CommonArguments()),
          .retry_seconds = kPrivateRetrySeconds};
}

absl::StatusOr<Connection> Connection::To(const std::string& address) {
  Connection connection{address};
  const std::string scheme(address.starts_with(kTlsScheme) ? kTlsScheme : "");
  std::string target = address.substr(scheme.size());
  grpc::ChannelArguments arguments = RemoteArguments();
  std::vector<HostAndPort> hosts;
  if (!address.starts_with(kUnixScheme)) {
    const std::vector<std::string> names = absl::StrSplit(target, ',');
    for (const std::string& name : names) {
      ASSIGN_OR_RETURN(const HostAndPort host, HostAndPort::Parse(name));
      hosts.push_back(host);
      if (names.size() > 1) connection.members.push_back(scheme + name);
    }
    ASSIGN_OR_RETURN(target, names.size() > 1 ? TargetFor(hosts) : "dns:///" + names.front());
    arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, names.front());
  }
  const bool keeps_secrets =
      !scheme.empty() || std::ranges::all_of(hosts, &HostAndPort::IsLoopback);
  ASSIGN_OR_RETURN(connection.authorization, keeps_secrets ? Authorization() : "");
  ASSIGN_OR_RETURN(const std::string roots, scheme.empty() ? "" : FileNamedBy("SIMDGYM_TLS_CA"));
  ASSIGN_OR_RETURN(connection.retry_seconds, RetrySeconds());
  connection.channel = grpc::CreateCustomChannel(
      target,
      scheme.empty() ? grpc::InsecureChannelCredentials() : grpc::SslCredentials({roots, "", ""}),
      arguments);
  return connection;
}

}  // namespace simdgym
