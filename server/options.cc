#include "server/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "api/addresses.h"

namespace simdgym {
namespace {

void AddAccess(CLI::App& app, ServerOptions& options) {
  app.add_option("--listen", options.listen, "HOST:PORT (port 0 picks one) or unix:PATH");
  CLI::Option* certificate =
      app.add_option("--tls-cert", options.access.certificate, "The certificate chain, in PEM");
  app.add_option("--tls-key", options.access.key, "The certificate's private key, in PEM")
      ->needs(certificate);
  certificate->needs("--tls-key");
  app.add_option("--token-file", options.access.tokens, "The bearer tokens, one to a line");
  // An unset variable in a script must not open the server to all.
  for (const char* name : {"--tls-cert", "--tls-key", "--token-file"}) {
    app.get_option(name)->check(
        [](const std::string& path) { return path.empty() ? "it is empty" : ""; });
  }
  app.add_flag("--allow-remote", options.allow_remote,
               "Listen beyond loopback without TLS and tokens");
  app.add_flag("--allow-unconfined", options.allow_unconfined,
               "Listen on TCP although this machine cannot confine kernels");
  const auto allow = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      options.environment.run_limits.sandbox.readable.push_back(std::filesystem::absolute(path));
    }
  };
  app.add_option_function<std::vector<std::string>>(
         "--allow-read", allow, "More files or folders that compilers and kernels may read")
      ->check(CLI::ExistingPath);
}

void AddLimits(CLI::App& app, ServerOptions& options) {
  EnvironmentOptions& environment = options.environment;
  const CLI::Range many(1, 1 << 24);
  const CLI::Range seconds(0.001, 86'400.0);
  app.add_option("--store-limit", environment.store_limit_mb,
                 "The most disk space for cached results, in MB")
      ->check(many);
  app.add_option("--warm-memory", environment.warm_memory_mb,
                 "Memory for keeping recent kernels' programs running, in MB")
      ->check(many);
  app.add_option("--time-limit", environment.run_limits.seconds,
                 "Seconds for a program to reach its function, and for one call of it")
      ->check(seconds);
  app.add_option("--memory-limit", environment.run_limits.memory_mb,
                 "The most memory that a kernel's program may use, in MB")
      ->check(many);
  app.add_option("--compile-limit", environment.compile_seconds,
                 "The most CPU seconds that one compile may take")
      ->check(seconds);
  app.add_option("--loop-limit", environment.max_loops, "The most loops that a kernel may have")
      ->check(many);
  app.add_option("--graph-limit", environment.max_graph_nodes,
                 "The most nodes that a graph may have")
      ->check(many);
  app.add_option("--upload-limit", options.upload_limit_mb, "The largest request, in MB")
      ->check(CLI::Range(1, kMaxRpcBytes >> 20));
  app.add_option("--queue-limit", options.queue_limit,
                 "The most calls that may be running or waiting at once")
      ->check(many);
}

}  // namespace

std::optional<int> ServerOptions::Parse(int argc, char** argv) {
  CLI::App app("Runs a simdgym server, which compiles, checks and times kernels for gRPC clients.",
               "simdgym serve");
  app.option_defaults()->always_capture_default();
  app.add_option("--store", environment.store, "Folder for kernels and results (~/.cache/simdgym)");
  AddAccess(app, *this);
  AddLimits(app, *this);
  app.add_option("--metrics", metrics, "HOST:PORT on which to serve /metrics, for Prometheus");
  app.add_option("--drain-seconds", drain_seconds,
                 "Seconds that running calls get to finish after SIGTERM")
      ->check(CLI::Range(0.0, 86'400.0));
  app.add_flag("--verbose", verbose, "Log each stage of each step");
  // For the clients. Standard input is then a Channel, on which the server sends its address or
  // its error. It ends when that closes.
  app.add_flag("--private", is_private)->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitBadInput;
  }
  environment.run_limits.sandbox.trusts_client = is_private;
  return std::nullopt;
}

absl::Status ServerOptions::CheckExposure() const {
  if (is_private || listen.starts_with(kUnixScheme)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const HostAndPort address, HostAndPort::Parse(listen));
  if (!address.IsLoopback() && !allow_remote &&
      (access.certificate.empty() || access.tokens.empty())) {
    return BadInput(
        "{} is beyond loopback, where anyone could send code to run. Give --tls-cert, --tls-key "
        "and "
        "--token-file, or accept that with --allow-remote",
        listen);
  }
  const std::vector<std::string> missing = Sandbox::Mechanisms(/*available=*/false);
  if (allow_unconfined || missing.empty()) return absl::OkStatus();
  return BadInput(
      "this machine lacks {}, so kernels are not confined, and whoever can reach {} could run any "
      "code as you. Listen on unix:PATH, or accept that with --allow-unconfined",
      fmt::join(missing, " and "), listen);
}

}  // namespace simdgym
