// simdgym-server: serves the gym over gRPC until it gets SIGTERM.

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <malloc.h>
#include <poll.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <csignal>
#include <future>

#include "api/addresses.h"
#include "server/address.h"
#include "server/options.h"
#include "server/service.h"

namespace simdgym {
namespace {

// Call it before any thread starts, so that all of them leave these signals blocked.
FileDescriptor CatchStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT}) sigaddset(&signals, signal);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // nohup ignores it.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If the parent ignored it, children could not be waited for.
  return FileDescriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

uint32_t ReadSignal(const FileDescriptor& signals) {
  signalfd_siginfo caught{};
  return read(signals.get(), &caught, sizeof caught) > 0 ? caught.ssi_signo : 0;
}

// Whether a signal has come, or a private server's client has gone. A wait of -1 has no end.
bool IsToStop(const FileDescriptor& signals, bool is_private, int wait_ms) {
  std::array<pollfd, 2> events = {{{signals.get(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
  return poll(events.data(), is_private ? 2 : 1, wait_ms) > 0;
}

// Returns whether calls under way should be given time to end.
bool AwaitStop(const FileDescriptor& signals, bool is_private) {
  while (!IsToStop(signals, is_private, /*wait_ms=*/-1)) {
  }
  return !is_private && ReadSignal(signals) == SIGTERM;
}

// Calls under way have `seconds` to end, or until SIGINT.
void Drain(grpc::Server& server, const FileDescriptor& signals, double seconds) {
  spdlog::info("stopping; calls under way have {} s", seconds);
  server.GetHealthCheckService()->Shutdown();
  const auto draining = std::async(std::launch::async, [&] {
    server.Shutdown(std::chrono::system_clock::now() + (SecondsFromNow(seconds) - Clock::now()));
  });
  while (draining.wait_for(kCancelPollInterval) == std::future_status::timeout) {
    pollfd event = {signals.get(), POLLIN, 0};
    if (poll(&event, 1, 0) > 0 && ReadSignal(signals) == SIGINT) {
      grpc_server_cancel_all_calls(server.c_server());
    }
  }
}

// Each client and each warm program takes one.
void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void TellParent(const std::string& message) {
  Channel(FileDescriptor(dup(STDIN_FILENO))).Send(message).IgnoreError();
}

absl::Status ExposeMetrics(const std::string& address, Metrics& metrics) {
  if (address.empty()) return absl::OkStatus();
  if (auto parsed = HostAndPort::Parse(address); !parsed.ok()) return parsed.status();
  const absl::StatusOr<int> port = metrics.Expose(address);
  if (port.ok()) spdlog::info("metrics at http://{}/metrics", BoundAddress(address, *port));
  return port.status();
}

void Introduce(const v1::ServerInfo& info) {
  spdlog::info("simdgym {}, {}, on {}", info.version(), info.compiler(), info.cpu());
  for (const std::string& mechanism : info.confinement_missing()) {
    spdlog::warn("this machine lacks {}, so kernels are not confined", mechanism);
  }
}

absl::Status Serve(const ServerOptions& options, const std::string& address) {
  const FileDescriptor signals = CatchStopSignals();
  RETURN_IF_ERROR(CheckListenAddress(address));
  RETURN_IF_ERROR(options.CheckExposure());
  ASSIGN_OR_RETURN(const Access access, Access::Read(options.access));
  const auto environment = Environment::Create(options.environment, PlanCoresOfThisProcess(), [&] {
    return IsToStop(signals, options.is_private, /*wait_ms=*/0);
  });
  if (absl::IsCancelled(environment.status())) return absl::OkStatus();
  RETURN_IF_ERROR(environment.status());
  Metrics metrics;
  RETURN_IF_ERROR(ExposeMetrics(options.metrics, metrics));

  Admission admission(access, metrics, (*environment)->info(), options.queue_limit);
  GymService service(**environment, admission);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, access.credentials(), &port)
      .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
      .AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kKeepAliveMs / 3)
      .SetMaxReceiveMessageSize(options.upload_limit_mb << 20)
      .RegisterService(&service);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return BadInput("cannot listen on {}: it is in use, or not on this machine", address);
  }
  server->GetHealthCheckService()->SetServingStatus(v1::Gym::service_full_name(), true);
  Introduce((*environment)->info());
  spdlog::info("listening on {}{}",
               options.access.certificate.empty() ? "" : "tls:", BoundAddress(address, port));
  if (options.is_private) TellParent(address);

  Drain(*server, signals, AwaitStop(signals, options.is_private) ? options.drain_seconds : 0);
  return absl::OkStatus();
}

absl::Status ServePrivately(const ServerOptions& options) {
  ASSIGN_OR_RETURN(const ScratchDirectory directory, CreateSocketDirectory());
  return Serve(options, "unix:" + (directory.path() / "socket").string());
}

int Main(int argc, char** argv) {
  ServerOptions options;
  if (const std::optional<int> status = options.Parse(argc, argv)) return *status;
  mallopt(M_ARENA_MAX, 2);  // gRPC's threads come and go, and each arena keeps what it once held.
  spdlog::set_default_logger(spdlog::stderr_color_mt("simdgym"));
  if (options.is_private) {  // Its log goes to its user's terminal.
    spdlog::set_level(spdlog::level::warn);
    spdlog::set_pattern("simdgym: %l: %v");
  }
  if (options.verbose) spdlog::set_level(spdlog::level::debug);
  RaiseDescriptorLimit();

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
