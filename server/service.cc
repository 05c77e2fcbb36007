#include "server/service.h"

#include "env/batch.h"
#include "env/generated.h"

namespace simdgym {
namespace {

Cancelled CancellationOf(grpc::ServerContext* context) {
  return [context] { return context->IsCancelled(); };
}

template <typename Response>
absl::Status Answer(absl::StatusOr<Response> result, Response* response) {
  if (!result.ok()) return result.status();
  *response = *std::move(result);
  return absl::OkStatus();
}

}  // namespace

grpc::Status GymService::GetServerInfo(grpc::ServerContext* context,
                                       const v1::GetServerInfoRequest* /*request*/,
                                       v1::ServerInfo* response) {
  return gate_.Run(*context, __func__, "", [&] {
    *response = environment_.info();
    return absl::OkStatus();
  });
}

grpc::Status GymService::ListKernels(grpc::ServerContext* context,
                                     const v1::ListKernelsRequest* request,
                                     v1::ListKernelsResponse* response) {
  return gate_.Run(*context, __func__, request->dataset() + request->source().path(), [&] {
    return Answer(environment_.ListKernels(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::Generate(grpc::ServerContext* context, const v1::GenerateRequest* request,
                                  grpc::ServerWriter<v1::GenerateResponse>* writer) {
  const auto deliver = [writer](const v1::GenerateResponse& some) { return writer->Write(some); };
  return gate_.Run(*context, __func__, request->dataset(),
                   [&] { return simdgym::Generate(*request, deliver); });
}

grpc::Status GymService::AddKernel(grpc::ServerContext* context,
                                   const v1::AddKernelRequest* request,
                                   v1::AddKernelResponse* response) {
  return gate_.Run(*context, __func__, request->source().path(), [&] {
    return Answer(environment_.AddKernel(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::ListLoops(grpc::ServerContext* context,
                                   const v1::ListLoopsRequest* request,
                                   v1::ListLoopsResponse* response) {
  return gate_.Run(*context, __func__, request->kernel(), [&] {
    return Answer(environment_.ListLoops(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::Reset(grpc::ServerContext* context, const v1::ResetRequest* request,
                               v1::ResetResponse* response) {
  return gate_.Run(*context, __func__, request->kernel(), [&] {
    return Answer(environment_.Reset(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::Step(grpc::ServerContext* context, const v1::StepRequest* request,
                              v1::StepResponse* response) {
  return gate_.Run(*context, __func__, request->episode().kernel_id(), [&] {
    absl::StatusOr<v1::StepResponse> step = environment_.Step(*request, CancellationOf(context));
    gate_.Count(step);
    return Answer(std::move(step), response);
  });
}

grpc::Status GymService::StepBatch(grpc::ServerContext* context,
                                   const v1::StepBatchRequest* request,
                                   grpc::ServerWriter<v1::StepBatchResponse>* writer) {
  const auto deliver = [&](const v1::StepBatchResponse& some) {
    for (const v1::StepBatchResponse::Item& item : some.items()) gate_.Count(*request, item);
    return writer->Write(some);
  };
  return gate_.Run(*context, __func__, "", [&] {
    return simdgym::StepBatch(environment_, *request, deliver, CancellationOf(context));
  });
}

grpc::Status GymService::Observe(grpc::ServerContext* context, const v1::ObserveRequest* request,
                                 v1::Observation* response) {
  const std::string kernel = request->episode().kernel_id() + request->kernel().kernel();
  return gate_.Run(*context, __func__, kernel, [&] {
    return Answer(environment_.Observe(*request, CancellationOf(context)), response);
  });
}

}  // namespace simdgym
