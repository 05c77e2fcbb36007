// The C++ client of the gym.
//
//   auto client = Client::StartPrivateServer(ProgramDirectory() / "simdgym-server", {});
//   if (!client.ok()) return client.status();
//   v1::EvaluateRequest request;
//   request.set_kernel("builtin/dot");
//   v1::Factors& factors = *request.mutable_variant()->add_hints()->mutable_factors();
//   factors.set_width(8);
//   factors.set_interleave(4);
//   absl::StatusOr<v1::Result> result = (*client)->Evaluate(request);
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"
#include "simdgym/v1/gym.grpc.pb.h"
#include "support/subprocess.h"

namespace simdgym {

/// Thread-safe. gym.proto documents the calls and their errors. A kernel that this client added is
/// sent again if the server has lost it. Once a server has answered, a call that finds it
/// unavailable is repeated for a while. Another CPU or compiler in its place gives kAborted.
class Client {
 public:
  /// `address` is unix:PATH, or [tls:]HOST:PORT[,HOST:PORT...]. Servers whose CPUs or compilers
  /// differ are refused. One that cannot be reached shows at the first call.
  static absl::StatusOr<std::unique_ptr<Client>> Connect(const std::string& address);

  /// The server ends with the client, or with this process. `flags` are those of `simdgym serve`.
  static absl::StatusOr<std::unique_ptr<Client>> StartPrivateServer(
      const std::filesystem::path& program, const std::vector<std::string>& flags);

  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  absl::StatusOr<v1::ServerInfo> GetServerInfo();
  absl::StatusOr<v1::ActionSpace> DescribeActions(v1::Settings::Grid grid);

  /// `named` is what the user said: its path is a dataset of the server's, or a folder or a file of
  /// the user's. An empty directory is the current one. Any server but a private one gets only
  /// files under the folders that `named` names, and no hidden one that it does not name.
  absl::StatusOr<v1::ListKernelsResponse> ListKernels(const v1::KernelSource& named);

  /// The loops of one source, or of its headers, that hold any of these lines.
  absl::StatusOr<v1::ListKernelsResponse> ListLoopsAround(
      const v1::KernelSource& named, const std::vector<v1::ListKernelsRequest::Line>& lines);

  /// Adds a kernel of that listing, unless the server has it, and fills in what that shows. Returns
  /// notes for the user.
  absl::StatusOr<std::vector<std::string>> Load(const v1::KernelSource& named, v1::Kernel& kernel);

  /// Returns its id.
  absl::StatusOr<std::string> AddBundle(const v1::Bundle& bundle);

  /// Calls `receive` for each codelet of a generated dataset, until that fails.
  absl::Status Generate(const std::string& dataset,
                        const std::function<absl::Status(const v1::File&)>& receive);

  absl::StatusOr<v1::ListLoopsResponse> ListLoops(const v1::ListLoopsRequest& request);
  absl::StatusOr<v1::ListNestsResponse> ListNests(const v1::ListNestsRequest& request);
  absl::StatusOr<v1::Result> Evaluate(const v1::EvaluateRequest& request);
  /// Shows whether a loaded kernel can be stepped.
  absl::Status RunBaseline(const std::string& kernel, const v1::CompileSettings& compile);
  absl::StatusOr<v1::ResetResponse> Reset(const v1::ResetRequest& request);
  absl::StatusOr<v1::StepResponse> Step(const v1::StepRequest& request);
  absl::StatusOr<v1::Observation> Observe(const v1::ObserveRequest& request);

  /// These call `receive` once for each request, with its position, as they end. At the deadline
  /// the server drops the rest, and the result is kDeadlineExceeded.
  template <typename Response>
  using Receiver = std::function<void(size_t, const absl::StatusOr<Response>&)>;
  absl::Status EvaluateBatch(const v1::EvaluateBatchRequest& request,
                             const Receiver<v1::Result>& receive,
                             Clock::time_point deadline = Clock::time_point::max());
  absl::Status StepBatch(const v1::StepBatchRequest& request,
                         const Receiver<v1::StepResponse>& receive,
                         Clock::time_point deadline = Clock::time_point::max());

 private:
  Client(Connection connection, std::optional<Subprocess> server);

  template <typename Request, typename Response>
  using Method = grpc::Status (v1::Gym::Stub::*)(grpc::ClientContext*, const Request&, Response*);
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(Method<Request, Response> method, const Request& request,
                                const std::string& kernel_id = "");
  template <typename Request, typename Response>
  absl::Status Repeat(Method<Request, Response> method, const Request& request, Response& response);
  /// `Kind` is one of the two kinds of batch; see client.cc.
  template <typename Kind>
  absl::Status RunBatch(const typename Kind::Batch& batch,
                        const Receiver<typename Kind::Response>& receive,
                        Clock::time_point deadline);
  /// Sends the requests at these positions, and leaves those that may be repeated.
  template <typename Kind>
  absl::Status TryBatch(const typename Kind::Batch& batch, std::vector<int>& positions,
                        const Receiver<typename Kind::Response>& receive,
                        Clock::time_point deadline);

  std::unique_ptr<grpc::ClientContext> NewContext() const;
  /// Once the call's first metadata has come.
  absl::Status CheckPlatform(const grpc::ClientContext& context);
  bool MayRepeat(const absl::Status& status);
  absl::Status FromGrpc(const grpc::Status& status, const grpc::ClientContext& context) const;

  const Connection connection_;
  std::optional<Subprocess> server_;
  std::unique_ptr<v1::Gym::Stub> stub_;
  std::mutex mutex_;
  std::string platform_;                                 // Empty until a server has answered.
  std::map<std::string, v1::AddKernelRequest> uploads_;  // By kernel id.
};

}  // namespace simdgym
