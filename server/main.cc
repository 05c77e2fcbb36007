// simdgym-server: serves the gym over gRPC until it gets SIGTERM.

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <malloc.h>
#include <poll.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/signalfd.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "server/address.h"
#include "server/service.h"
#include "support/limits.h"

namespace simdgym {
namespace {

constexpr std::chrono::seconds kGraceForCalls{2};

struct Options {
  std::string listen = "127.0.0.1:50051";
  bool allow_remote = false;
  bool is_private = false;
  EnvironmentOptions environment;
};

void AddOptions(CLI::App& app, Options& options) {
  EnvironmentOptions& environment = options.environment;
  const CLI::Range megabytes(1, 1 << 24);
  const CLI::Range seconds(0.001, 86'400.0);
  app.option_defaults()->always_capture_default();
  app.add_option("--listen", options.listen, "HOST:PORT (port 0 picks one) or unix:PATH");
  app.add_flag("--allow-remote", options.allow_remote,
               "Listen beyond loopback, although clients can run code as this user");
  app.add_option("--store", environment.store, "Folder for kernels and results (~/.cache/simdgym)");
  app.add_option("--store-limit", environment.store_limit_mb, "The store's size, in MB")
      ->check(megabytes);
  app.add_option("--warm-memory", environment.warm_memory_mb,
                 "Memory for keeping recent kernels' programs running, in MB")
      ->check(megabytes);
  app.add_option("--time-limit", environment.run_limits.seconds,
                 "Seconds for a program to reach its function, and for one call")
      ->check(seconds);
  app.add_option("--memory-limit", environment.run_limits.memory_mb, "A program's memory, in MB")
      ->check(megabytes);
  app.add_option("--compile-limit", environment.compile_seconds, "Seconds for one compile")
      ->check(seconds);
  // For the clients. Standard input is then a Channel, on which the server sends its address or
  // its error. It ends when that closes.
  app.add_flag("--private", options.is_private)->group("");
}

// Call it before any thread starts, so that all of them leave these signals blocked.
FileDescriptor CatchStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If the parent ignored it, children could not be waited for.
  return FileDescriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

void AwaitStop(const FileDescriptor& signals, bool is_private) {
  std::array<pollfd, 2> events = {{{signals.get(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
  while (poll(events.data(), is_private ? 2 : 1, -1) < 0 && errno == EINTR) {
  }
}

void TellParent(const std::string& message) {
  Channel(FileDescriptor(dup(STDIN_FILENO))).Send(message).IgnoreError();
}

absl::Status Serve(const Options& options, const std::string& address) {
  const FileDescriptor signals = CatchStopSignals();
  if (auto status = CheckListenAddress(address, options.allow_remote); !status.ok()) return status;
  const auto environment = Environment::Create(options.environment, PlanCoresOfThisProcess());
  if (!environment.ok()) return environment.status();

  GymService service(**environment);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port)
      .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
      .SetMaxReceiveMessageSize(kMaxRpcBytes)
      .RegisterService(&service);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return BadInput("cannot listen on {}: it is in use, or not on this machine", address);
  }
  server->GetHealthCheckService()->SetServingStatus(v1::Gym::service_full_name(), true);
  const v1::ServerInfo& info = (*environment)->info();
  spdlog::info("simdgym {}, {}, on {}", info.version(), info.compiler(), info.cpu());
  spdlog::info("listening on {}", BoundAddress(address, port));
  if (options.is_private) TellParent(address);

  AwaitStop(signals, options.is_private);
  spdlog::info("stopping");
  server->Shutdown(std::chrono::system_clock::now() +
                   (options.is_private ? std::chrono::seconds(0) : kGraceForCalls));
  return absl::OkStatus();
}

absl::Status ServePrivately(const Options& options) {
  const absl::StatusOr<ScratchDirectory> directory = CreateSocketDirectory();
  if (!directory.ok()) return directory.status();
  return Serve(options, "unix:" + (directory->path() / "socket").string());
}

int Main(int argc, char** argv) {
  Options options;
  CLI::App app("Serves the gym over gRPC.", "simdgym serve");
  AddOptions(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  mallopt(M_ARENA_MAX, 2);  // gRPC's threads come and go, and each arena keeps what it once held.
  spdlog::set_default_logger(spdlog::stderr_color_mt("simdgym"));
  if (options.is_private) spdlog::set_level(spdlog::level::err);

  const absl::Status status =
      options.is_private ? ServePrivately(options) : Serve(options, options.listen);
  if (status.ok()) return 0;
  if (options.is_private) {
    TellParent(MessageOf(status));
  } else {
    spdlog::error("{}", MessageOf(status));
  }
  return ExitStatusOf(status);
}

}  // namespace
}  // namespace simdgym

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws
int main(int argc, char** argv) {
  const int status = simdgym::Main(argc, argv);
  std::fflush(nullptr);
  // Some of gRPC's threads outlive the server, and would race with the libraries' exit handlers.
  std::quick_exit(status);
}
