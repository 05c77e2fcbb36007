#include "server/service.h"

#include <spdlog/spdlog.h>

#include "env/batch.h"
#include "env/generated.h"

namespace simdgym {
namespace {

Cancelled CancellationOf(grpc::ServerContext* context) {
  return [context] { return context->IsCancelled(); };
}

grpc::Status ToGrpc(const absl::Status& status) {
  if (absl::IsUnavailable(status)) spdlog::error("{}", MessageOf(status));
  return {static_cast<grpc::StatusCode>(status.code()), MessageOf(status)};
}

template <typename Response>
grpc::Status Answer(absl::StatusOr<Response> result, Response* response) {
  if (!result.ok()) return ToGrpc(result.status());
  *response = *std::move(result);
  return grpc::Status::OK;
}

}  // namespace

grpc::Status GymService::GetServerInfo(grpc::ServerContext* /*context*/,
                                       const v1::GetServerInfoRequest* /*request*/,
                                       v1::ServerInfo* response) {
  *response = environment_.info();
  return grpc::Status::OK;
}

grpc::Status GymService::ListKernels(grpc::ServerContext* context,
                                     const v1::ListKernelsRequest* request,
                                     v1::ListKernelsResponse* response) {
  return Answer(environment_.ListKernels(*request, CancellationOf(context)), response);
}

grpc::Status GymService::Generate(grpc::ServerContext* /*context*/,
                                  const v1::GenerateRequest* request,
                                  grpc::ServerWriter<v1::GenerateResponse>* writer) {
  return ToGrpc(simdgym::Generate(
      *request, [writer](const v1::GenerateResponse& some) { return writer->Write(some); }));
}

grpc::Status GymService::AddKernel(grpc::ServerContext* context,
                                   const v1::AddKernelRequest* request,
                                   v1::AddKernelResponse* response) {
  return Answer(environment_.AddKernel(*request, CancellationOf(context)), response);
}

grpc::Status GymService::ListLoops(grpc::ServerContext* context,
                                   const v1::ListLoopsRequest* request,
                                   v1::ListLoopsResponse* response) {
  return Answer(environment_.ListLoops(*request, CancellationOf(context)), response);
}

grpc::Status GymService::Reset(grpc::ServerContext* context, const v1::ResetRequest* request,
                               v1::ResetResponse* response) {
  return Answer(environment_.Reset(*request, CancellationOf(context)), response);
}

grpc::Status GymService::Step(grpc::ServerContext* context, const v1::StepRequest* request,
                              v1::StepResponse* response) {
  return Answer(environment_.Step(*request, CancellationOf(context)), response);
}

grpc::Status GymService::StepBatch(grpc::ServerContext* context,
                                   const v1::StepBatchRequest* request,
                                   grpc::ServerWriter<v1::StepBatchResponse>* writer) {
  const auto deliver = [writer](const v1::StepBatchResponse& items) {
    return writer->Write(items);
  };
  return ToGrpc(simdgym::StepBatch(environment_, *request, deliver, CancellationOf(context)));
}

grpc::Status GymService::Observe(grpc::ServerContext* context, const v1::ObserveRequest* request,
                                 v1::Observation* response) {
  return Answer(environment_.Observe(*request, CancellationOf(context)), response);
}

}  // namespace simdgym
