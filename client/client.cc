#include "client/client.h"

#include <grpcpp/grpcpp.h>

#include "client/uploader.h"
#include "support/limits.h"

namespace simdgym {
namespace {

constexpr double kStartSeconds = 60;
constexpr std::chrono::seconds kGraceToEnd{5};
// The server's own limits end a call long before this.
constexpr std::chrono::hours kCallDeadline{2};

}  // namespace

std::unique_ptr<Client> Client::Connect(const std::string& address) {
  return std::unique_ptr<Client>(new Client(address, std::nullopt));
}

absl::StatusOr<std::unique_ptr<Client>> Client::StartPrivateServer(
    const std::filesystem::path& program, const std::vector<std::string>& flags) {
  Subprocess::Options options{.command = {program, "--private"}};
  options.command.insert(options.command.end(), flags.begin(), flags.end());
  absl::StatusOr<Subprocess> server = Subprocess::Start(options);
  if (!server.ok()) return server.status();
  const auto message = server->channel().Receive(SecondsFromNow(kStartSeconds), NeverCancelled);
  if (message.ok() && message->starts_with("unix:")) {
    return std::unique_ptr<Client>(new Client(*message, *std::move(server)));
  }
  const int end = server->Stop(kGraceToEnd);
  const std::string cause = message.value_or("the server " + DescribeEnd(end));
  return WIFEXITED(end) && WEXITSTATUS(end) == kExitBadInput ? BadInput("{}", cause)
                                                             : Fault("{}", cause);
}

Client::Client(std::string address, std::optional<Subprocess> server)
    : address_(std::move(address)), server_(std::move(server)) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxRpcBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  stub_ = v1::Gym::NewStub(
      grpc::CreateCustomChannel(address_, grpc::InsecureChannelCredentials(), arguments));
}

Client::~Client() {
  stub_.reset();
  if (!server_) return;
  server_->channel().Close();
  server_->Stop(kGraceToEnd);
}

absl::Status Client::FromGrpc(const grpc::Status& status) const {
  if (status.error_code() == grpc::UNAVAILABLE) {
    return Fault("the server at {} is unavailable: {}", address_, status.error_message());
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

template <typename Request, typename Response>
absl::StatusOr<Response> Client::Call(Method<Request, Response> method, const Request& request,
                                      const std::string& kernel_id) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kCallDeadline);
  Response response;
  absl::Status status = FromGrpc(std::invoke(method, *stub_, &context, request, &response));
  if (status.ok()) return response;

  std::unique_lock lock(mutex_);
  const auto found = uploads_.find(kernel_id);
  if (!absl::IsNotFound(status) || found == uploads_.end()) return status;
  const v1::AddKernelRequest upload = found->second;
  lock.unlock();
  if (auto added = Call(&v1::Gym::Stub::AddKernel, upload); !added.ok()) return added.status();
  return Call(method, request);
}

absl::StatusOr<v1::ServerInfo> Client::GetServerInfo() {
  return Call(&v1::Gym::Stub::GetServerInfo, v1::GetServerInfoRequest());
}

absl::StatusOr<v1::ListKernelsResponse> Client::ListKernels(const v1::KernelSource& named) {
  absl::StatusOr<v1::ListKernelsRequest> request = ListingRequest(named);
  if (!request.ok()) return request.status();
  return Uploader(named, /*trusted=*/server_.has_value()).Repeat(*request, [&] {
    return Call(&v1::Gym::Stub::ListKernels, *request);
  });
}

absl::StatusOr<std::vector<std::string>> Client::Load(const v1::KernelSource& named,
                                                      v1::Kernel& kernel) {
  if (!kernel.id().empty()) return std::vector<std::string>();
  v1::AddKernelRequest request;
  *request.mutable_source() = kernel.source();
  const auto response = Uploader(named, /*trusted=*/server_.has_value()).Repeat(request, [&] {
    return Call(&v1::Gym::Stub::AddKernel, request);
  });
  if (!response.ok()) return response.status();
  kernel.set_id(response->kernel().id());
  kernel.set_synthetic_inputs(response->kernel().synthetic_inputs());
  kernel.set_reason(response->kernel().reason());
  const std::scoped_lock lock(mutex_);
  uploads_[kernel.id()] = std::move(request);
  std::vector<std::string> notes(response->notes().begin(), response->notes().end());
  if (!response->input_summary().empty()) notes.push_back(response->input_summary());
  return notes;
}

absl::StatusOr<std::string> Client::AddBundle(const v1::Bundle& bundle) {
  v1::AddKernelRequest request;
  *request.mutable_bundle() = bundle;
  const auto response = Call(&v1::Gym::Stub::AddKernel, request);
  if (!response.ok()) return response.status();
  const std::scoped_lock lock(mutex_);
  uploads_[response->kernel().id()] = std::move(request);
  return response->kernel().id();
}

absl::Status Client::Generate(const std::string& dataset,
                              const std::function<absl::Status(const v1::File&)>& receive) {
  grpc::ClientContext context;
  v1::GenerateRequest request;
  request.set_dataset(dataset);
  const auto reader = stub_->Generate(&context, request);
  absl::Status status;
  for (v1::GenerateResponse some; status.ok() && reader->Read(&some);) {
    for (const v1::File& codelet : some.codelets()) {
      if (status.ok()) status = receive(codelet);
    }
  }
  if (!status.ok()) context.TryCancel();
  status.Update(FromGrpc(reader->Finish()));
  return status;
}

absl::StatusOr<v1::ListLoopsResponse> Client::ListLoops(const v1::ListLoopsRequest& request) {
  return Call(&v1::Gym::Stub::ListLoops, request, request.kernel());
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

absl::Status Client::StepBatch(const v1::StepBatchRequest& request, const Receiver& receive,
                               Clock::time_point deadline) {
  grpc::ClientContext context;
  if (deadline != Clock::time_point::max()) {
    context.set_deadline(std::chrono::system_clock::now() + (deadline - Clock::now()));
  }
  const auto reader = stub_->StepBatch(&context, request);
  for (v1::StepBatchResponse items; reader->Read(&items);) {
    for (const v1::StepBatchResponse::Item& item : items.items()) {
      const auto code = static_cast<absl::StatusCode>(item.error_code());
      if (item.index() >= static_cast<size_t>(request.steps_size())) continue;
      if (code == absl::StatusCode::kOk) {
        receive(item.index(), item.response());
      } else if (code == absl::StatusCode::kNotFound) {
        receive(item.index(), Step(request.steps(static_cast<int>(item.index()))));
      } else {
        receive(item.index(), absl::Status(code, item.error_message()));
      }
    }
  }
  return FromGrpc(reader->Finish());
}

}  // namespace simdgym
