#include "client/client.h"

#include <grpcpp/grpcpp.h>

#include <numeric>

#include "api/protocol.h"
#include "client/backoff.h"
#include "client/uploader.h"

namespace simdgym {
namespace {

constexpr double kStartSeconds = 60;
constexpr std::chrono::seconds kGraceToEnd{5};
// The server's own limits end a call long before this.
constexpr std::chrono::hours kCallDeadline{2};
// A balancer sends each upload to some server, so a kernel may have to go out once for each.
constexpr int kMaxUploadsInARow = 128;

struct Evaluations {
  using Batch = v1::EvaluateBatchRequest;
  using Some = v1::EvaluateBatchResponse;
  using Response = v1::Result;
  static constexpr auto kStream = &v1::Gym::Stub::EvaluateBatch;
  static constexpr auto kAlone = &Client::Evaluate;
  static const auto& Requests(const Batch& batch) { return batch.requests(); }
  static auto* Add(Batch& batch) { return batch.add_requests(); }
};

struct Steps {
  using Batch = v1::StepBatchRequest;
  using Some = v1::StepBatchResponse;
  using Response = v1::StepResponse;
  static constexpr auto kStream = &v1::Gym::Stub::StepBatch;
  static constexpr auto kAlone = &Client::Step;
  static const auto& Requests(const Batch& batch) { return batch.steps(); }
  static auto* Add(Batch& batch) { return batch.add_steps(); }
};

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> Client::Connect(const std::string& address) {
  ASSIGN_OR_RETURN(const Connection connection, Connection::To(address));
  std::unique_ptr<Client> client(new Client(connection, std::nullopt));
  for (const std::string& name : connection.members) {
    ASSIGN_OR_RETURN(const Connection own, Connection::To(name));
    Client member(own, std::nullopt);
    absl::Status status = member.GetServerInfo().status();
    if (absl::IsUnavailable(status)) continue;  // It is checked if it comes back.
    RETURN_IF_ERROR(status);
    if (client->platform_.empty()) client->platform_ = member.platform_;
    if (client->platform_ != member.platform_) {
      return BadInput("the servers' rewards are not comparable: {} has {}, and another has {}",
                      name, member.platform_, client->platform_);
    }
  }
  return client;
}

absl::StatusOr<std::unique_ptr<Client>> Client::StartPrivateServer(
    const std::filesystem::path& program, const std::vector<std::string>& flags) {
  Subprocess::Options options{.command = {program, "--private"}};
  options.command.insert(options.command.end(), flags.begin(), flags.end());
  ASSIGN_OR_RETURN(Subprocess server, Subprocess::Start(options));
  const auto message = server.channel().Receive(SecondsFromNow(kStartSeconds), NeverCancelled);
  if (message.ok() && message->starts_with("unix:")) {
    return std::unique_ptr<Client>(
        new Client(Connection::ToPrivateServer(*message), std::move(server)));
  }
  const int end = server.Stop(kGraceToEnd);
  const std::string cause = message.value_or("the server " + DescribeEnd(end));
  return WIFEXITED(end) && WEXITSTATUS(end) == kExitBadInput ? BadInput("{}", cause)
                                                             : Fault("{}", cause);
}

Client::Client(Connection connection, std::optional<Subprocess> server)
    : connection_(std::move(connection)),
      server_(std::move(server)),
      stub_(v1::Gym::NewStub(connection_.channel)) {}

Client::~Client() {
  stub_.reset();
  if (!server_) return;
  server_->channel().Close();
  server_->Stop(kGraceToEnd);
}

std::unique_ptr<grpc::ClientContext> Client::NewContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  if (!connection_.authorization.empty()) {
    context->AddMetadata("authorization", connection_.authorization);
  }
  return context;
}

absl::Status Client::CheckPlatform(const grpc::ClientContext& context) {
  const auto found = context.GetServerInitialMetadata().find(kPlatformKey);
  if (found == context.GetServerInitialMetadata().end()) return absl::OkStatus();
  const std::string platform(found->second.data(), found->second.size());
  const std::scoped_lock lock(mutex_);
  if (platform_.empty()) platform_ = platform;
  if (platform_ == platform) return absl::OkStatus();
  return absl::AbortedError(
      fmt::format("the servers' rewards are not comparable: one has {}, and another has {}",
                  platform, platform_));
}

bool Client::MayRepeat(const absl::Status& status) {
  const std::scoped_lock lock(mutex_);
  return absl::IsUnavailable(status) && !platform_.empty();
}

absl::Status Client::FromGrpc(const grpc::Status& status,
                              const grpc::ClientContext& context) const {
  if (status.ok()) return absl::OkStatus();
  switch (status.error_code()) {
    // A server that stops in mid-call shows as any of these.
    case grpc::CANCELLED:
    case grpc::INTERNAL:
    case grpc::UNAVAILABLE:
    case grpc::UNKNOWN:
      return Fault("the server at {} is unavailable: {}", connection_.address,
                   status.error_message());
    case grpc::UNAUTHENTICATED:
      return BadInput("{}", status.error_message());
    default:
      break;
  }
  // gRPC refuses a message that is too large before the service sees it.
  const bool is_too_large = status.error_code() == grpc::RESOURCE_EXHAUSTED &&
                            !context.GetServerInitialMetadata().contains(kPlatformKey);
  absl::Status error(
      static_cast<absl::StatusCode>(status.error_code()),
      status.error_message() + (is_too_large ? "; see the server's --upload-limit" : ""));
  const auto& trailers = context.GetServerTrailingMetadata();
  if (const auto found = trailers.find(kErrorDetailsKey); found != trailers.end()) {
    error.SetPayload(kErrorDetailsKey,
                     absl::Cord(absl::string_view(found->second.data(), found->second.size())));
  }
  return error;
}

template <typename Request, typename Response>
absl::Status Client::Repeat(Method<Request, Response> method, const Request& request,
                            Response& response) {
  for (Backoff backoff(connection_.retry_seconds);;) {
    const auto context = NewContext();
    context->set_deadline(std::chrono::system_clock::now() + kCallDeadline);
    const grpc::Status ended = std::invoke(method, *stub_, context.get(), request, &response);
    absl::Status status = CheckPlatform(*context);
    status.Update(FromGrpc(ended, *context));
    if (!MayRepeat(status) || !backoff.Wait()) return status;
  }
}

template <typename Request, typename Response>
absl::StatusOr<Response> Client::Call(Method<Request, Response> method, const Request& request,
                                      const std::string& kernel_id) {
  Response response;
  absl::Status status = Repeat(method, request, response);
  for (int uploads = 1; absl::IsNotFound(status) && uploads <= kMaxUploadsInARow; uploads *= 2) {
    std::unique_lock lock(mutex_);
    if (!uploads_.contains(kernel_id)) break;
    const v1::AddKernelRequest upload = uploads_.at(kernel_id);
    lock.unlock();
    for (int i = 0; i < uploads; ++i) {
      v1::AddKernelResponse added;
      RETURN_IF_ERROR(Repeat(&v1::Gym::Stub::AddKernel, upload, added));
    }
    status = Repeat(method, request, response);
  }
  RETURN_IF_ERROR(status);
  return response;
}

absl::StatusOr<v1::ServerInfo> Client::GetServerInfo() {
  return Call(&v1::Gym::Stub::GetServerInfo, v1::GetServerInfoRequest());
}

absl::StatusOr<v1::ActionSpace> Client::DescribeActions(v1::Settings::Grid grid) {
  v1::DescribeActionsRequest request;
  request.set_grid(grid);
  return Call(&v1::Gym::Stub::DescribeActions, request);
}

absl::StatusOr<v1::ListKernelsResponse> Client::ListKernels(const v1::KernelSource& named) {
  return ListLoopsAround(named, {});
}

absl::StatusOr<v1::ListKernelsResponse> Client::ListLoopsAround(
    const v1::KernelSource& named, const std::vector<v1::ListKernelsRequest::Line>& lines) {
  ASSIGN_OR_RETURN(v1::ListKernelsRequest request, ListingRequest(named));
  request.mutable_lines()->Add(lines.begin(), lines.end());
  return Uploader(named, /*trusted=*/server_.has_value()).Repeat(request, [&] {
    return Call(&v1::Gym::Stub::ListKernels, request);
  });
}

absl::StatusOr<std::vector<std::string>> Client::Load(const v1::KernelSource& named,
                                                      v1::Kernel& kernel) {
  if (!kernel.id().empty()) return std::vector<std::string>();
  v1::AddKernelRequest request;
  if (kernel.has_bundle()) {
    request.mutable_bundle()->Swap(kernel.mutable_bundle());
    kernel.clear_bundle();
  } else {
    *request.mutable_source() = kernel.source();
  }
  ASSIGN_OR_RETURN(const auto response,
                   Uploader(named, /*trusted=*/server_.has_value()).Repeat(request, [&] {
                     return Call(&v1::Gym::Stub::AddKernel, request);
                   }));
  kernel.set_id(response.kernel().id());
  kernel.set_synthetic_inputs(response.kernel().synthetic_inputs());
  kernel.set_reason(response.kernel().reason());
  kernel.set_call(response.kernel().call());
  if (response.kernel().has_project()) *kernel.mutable_project() = response.kernel().project();
  const std::scoped_lock lock(mutex_);
  uploads_[kernel.id()] = std::move(request);
  std::vector<std::string> notes(response.notes().begin(), response.notes().end());
  if (!response.input_summary().empty()) notes.push_back(response.input_summary());
  return notes;
}

absl::StatusOr<std::string> Client::AddBundle(const v1::Bundle& bundle) {
  v1::AddKernelRequest request;
  *request.mutable_bundle() = bundle;
  ASSIGN_OR_RETURN(const auto response, Call(&v1::Gym::Stub::AddKernel, request));
  const std::scoped_lock lock(mutex_);
  uploads_[response.kernel().id()] = std::move(request);
  return response.kernel().id();
}

absl::Status Client::Generate(const std::string& dataset,
                              const std::function<absl::Status(const v1::File&)>& receive) {
  const auto context = NewContext();
  v1::GenerateRequest request;
  request.set_dataset(dataset);
  const auto reader = stub_->Generate(context.get(), request);
  absl::Status status;
  for (v1::GenerateResponse some; status.ok() && reader->Read(&some);) {
    for (const v1::File& codelet : some.codelets()) {
      if (status.ok()) status = receive(codelet);
    }
  }
  if (!status.ok()) context->TryCancel();
  status.Update(FromGrpc(reader->Finish(), *context));
  return status;
}

absl::StatusOr<v1::ListLoopsResponse> Client::ListLoops(const v1::ListLoopsRequest& request) {
  return Call(&v1::Gym::Stub::ListLoops, request, request.kernel());
}

absl::StatusOr<v1::ListNestsResponse> Client::ListNests(const v1::ListNestsRequest& request) {
  return Call(&v1::Gym::Stub::ListNests, request, request.kernel());
}

absl::StatusOr<v1::Result> Client::Evaluate(const v1::EvaluateRequest& request) {
  return Call(&v1::Gym::Stub::Evaluate, request, request.kernel());
}

absl::Status Client::RunBaseline(const std::string& kernel, const v1::CompileSettings& compile) {
  v1::EvaluateRequest baseline;
  baseline.set_kernel(kernel);
  *baseline.mutable_compile() = compile;
  return Evaluate(baseline).status();
}

absl::StatusOr<v1::ResetResponse> Client::Reset(const v1::ResetRequest& request) {
  return Call(&v1::Gym::Stub::Reset, request, request.kernel());
}

absl::StatusOr<v1::StepResponse> Client::Step(const v1::StepRequest& request) {
  return Call(&v1::Gym::Stub::Step, request, request.episode().kernel_id());
}

absl::StatusOr<v1::Observation> Client::Observe(const v1::ObserveRequest& request) {
  return Call(&v1::Gym::Stub::Observe, request,
              request.has_episode() ? request.episode().kernel_id() : request.kernel().kernel());
}

absl::Status Client::EvaluateBatch(const v1::EvaluateBatchRequest& request,
                                   const Receiver<v1::Result>& receive,
                                   Clock::time_point deadline) {
  return RunBatch<Evaluations>(request, receive, deadline);
}

absl::Status Client::StepBatch(const v1::StepBatchRequest& request,
                               const Receiver<v1::StepResponse>& receive,
                               Clock::time_point deadline) {
  return RunBatch<Steps>(request, receive, deadline);
}

template <typename Kind>
absl::Status Client::RunBatch(const typename Kind::Batch& batch,
                              const Receiver<typename Kind::Response>& receive,
                              Clock::time_point deadline) {
  std::vector<int> positions(Kind::Requests(batch).size());
  std::iota(positions.begin(), positions.end(), 0);
  for (Backoff backoff(connection_.retry_seconds);;) {
    const size_t before = positions.size();
    absl::Status status = TryBatch<Kind>(batch, positions, receive, deadline);
    if (positions.size() < before) backoff = Backoff(connection_.retry_seconds);
    if (positions.empty() && absl::IsUnavailable(status)) return absl::OkStatus();
    if (!MayRepeat(status) || !backoff.Wait()) return status;
  }
}

template <typename Kind>
absl::Status Client::TryBatch(const typename Kind::Batch& batch, std::vector<int>& positions,
                              const Receiver<typename Kind::Response>& receive,
                              Clock::time_point deadline) {
  constexpr int kTaken = -1;
  const auto& requests = Kind::Requests(batch);
  typename Kind::Batch rest;
  for (const int position : positions) *Kind::Add(rest) = requests[position];
  const auto context = NewContext();
  if (deadline != Clock::time_point::max()) {
    context->set_deadline(std::chrono::system_clock::now() + (deadline - Clock::now()));
  }
  const auto reader = std::invoke(Kind::kStream, *stub_, context.get(), rest);
  reader->WaitForInitialMetadata();
  absl::Status status = CheckPlatform(*context);
  if (!status.ok()) context->TryCancel();
  for (typename Kind::Some some; !absl::IsAborted(status) && reader->Read(&some);) {
    for (const auto& item : some.items()) {
      if (item.index() >= positions.size() || positions[item.index()] == kTaken) continue;
      const absl::Status error(static_cast<absl::StatusCode>(item.error_code()),
                               item.error_message());
      if (absl::IsUnavailable(error) || absl::IsCancelled(error)) {
        status = Fault("{}", item.error_message());
        continue;
      }
      const int position = std::exchange(positions[item.index()], kTaken);
      if (error.ok()) {
        receive(position, item.response());
      } else {
        receive(position, absl::IsNotFound(error)
                              ? std::invoke(Kind::kAlone, *this, requests[position])
                              : error);
      }
    }
  }
  std::erase(positions, kTaken);
  status.Update(FromGrpc(reader->Finish(), *context));
  return status;
}

}  // namespace simdgym
