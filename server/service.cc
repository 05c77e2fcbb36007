#include "server/service.h"

#include "api/actions.h"
#include "env/batch.h"
#include "env/generated.h"

namespace simdgym {
namespace {

Cancelled CancellationOf(grpc::ServerContext* context) {
  return [context] { return context->IsCancelled(); };
}

template <typename Response>
absl::Status Answer(absl::StatusOr<Response> result, Response* response) {
  ASSIGN_OR_RETURN(*response, std::move(result));
  return absl::OkStatus();
}

void Count(Admission& admission, const v1::Result& result) { admission.CountResult(result); }
void Count(Admission& admission, const v1::StepResponse& step) {
  if (step.has_result()) Count(admission, step.result());
}

template <typename Response>
absl::Status CountAndAnswer(Admission& admission, absl::StatusOr<Response> result,
                            Response* response) {
  if (result.ok()) {
    Count(admission, *result);
  } else {
    admission.CountError(result.status());
  }
  return Answer(std::move(result), response);
}

// `kernel_at` gives the kernel of a position in the batch.
void CountItems(Admission& admission, const char* method, const auto& items,
                const auto& kernel_at) {
  for (const auto& item : items) {
    if (item.has_response()) {
      Count(admission, item.response());
    } else {
      admission.CountErrorInBatch(
          method, kernel_at(static_cast<int>(item.index())),
          {static_cast<absl::StatusCode>(item.error_code()), item.error_message()});
    }
  }
}

}  // namespace

grpc::Status GymService::GetServerInfo(grpc::ServerContext* context,
                                       const v1::GetServerInfoRequest* /*request*/,
                                       v1::ServerInfo* response) {
  return admission_.Run(*context, __func__, "", [&] {
    *response = environment_.info();
    return absl::OkStatus();
  });
}

grpc::Status GymService::DescribeActions(grpc::ServerContext* context,
                                         const v1::DescribeActionsRequest* request,
                                         v1::ActionSpace* response) {
  return admission_.Run(*context, __func__, "", [&] {
    RETURN_IF_ERROR(CheckGrid(request->grid()));
    const v1::ActionSpace* space = &ActionSpaceOf(request->grid());
    if (request->mode() == v1::Settings::TRANSFORM) {
      ASSIGN_OR_RETURN(space, TransformActionsOf(request->grid()));
    }
    *response = *space;
    return absl::OkStatus();
  });
}

grpc::Status GymService::ListKernels(grpc::ServerContext* context,
                                     const v1::ListKernelsRequest* request,
                                     v1::ListKernelsResponse* response) {
  return admission_.Run(*context, __func__, request->dataset() + request->source().path(), [&] {
    return Answer(environment_.ListKernels(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::Generate(grpc::ServerContext* context, const v1::GenerateRequest* request,
                                  grpc::ServerWriter<v1::GenerateResponse>* writer) {
  const auto deliver = [writer](const v1::GenerateResponse& some) { return writer->Write(some); };
  return admission_.Run(*context, __func__, request->dataset(),
                        [&] { return simdgym::Generate(*request, deliver); });
}

grpc::Status GymService::AddKernel(grpc::ServerContext* context,
                                   const v1::AddKernelRequest* request,
                                   v1::AddKernelResponse* response) {
  return admission_.Run(*context, __func__, request->source().path(), [&] {
    return Answer(environment_.AddKernel(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::ListLoops(grpc::ServerContext* context,
                                   const v1::ListLoopsRequest* request,
                                   v1::ListLoopsResponse* response) {
  return admission_.Run(*context, __func__, request->kernel(), [&] {
    return Answer(environment_.ListLoops(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::ListNests(grpc::ServerContext* context,
                                   const v1::ListNestsRequest* request,
                                   v1::ListNestsResponse* response) {
  return admission_.Run(*context, __func__, request->kernel(), [&] {
    return Answer(environment_.ListNests(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::Evaluate(grpc::ServerContext* context, const v1::EvaluateRequest* request,
                                  v1::Result* response) {
  return admission_.Run(*context, __func__, request->kernel(), [&] {
    return CountAndAnswer(admission_, environment_.Evaluate(*request, CancellationOf(context)),
                          response);
  });
}

grpc::Status GymService::EvaluateBatch(grpc::ServerContext* context,
                                       const v1::EvaluateBatchRequest* request,
                                       grpc::ServerWriter<v1::EvaluateBatchResponse>* writer) {
  const auto deliver = [&](const v1::EvaluateBatchResponse& some) {
    CountItems(admission_, "EvaluateBatch", some.items(),
               [&](int i) { return request->requests(i).kernel(); });
    return writer->Write(some);
  };
  return admission_.Run(*context, __func__, "", [&] {
    return simdgym::EvaluateBatch(environment_, *request, deliver, CancellationOf(context));
  });
}

grpc::Status GymService::Reset(grpc::ServerContext* context, const v1::ResetRequest* request,
                               v1::ResetResponse* response) {
  return admission_.Run(*context, __func__, request->kernel(), [&] {
    return Answer(environment_.Reset(*request, CancellationOf(context)), response);
  });
}

grpc::Status GymService::Step(grpc::ServerContext* context, const v1::StepRequest* request,
                              v1::StepResponse* response) {
  return admission_.Run(*context, __func__, request->episode().kernel_id(), [&] {
    return CountAndAnswer(admission_, environment_.Step(*request, CancellationOf(context)),
                          response);
  });
}

grpc::Status GymService::StepBatch(grpc::ServerContext* context,
                                   const v1::StepBatchRequest* request,
                                   grpc::ServerWriter<v1::StepBatchResponse>* writer) {
  const auto deliver = [&](const v1::StepBatchResponse& some) {
    CountItems(admission_, "StepBatch", some.items(),
               [&](int i) { return request->steps(i).episode().kernel_id(); });
    return writer->Write(some);
  };
  return admission_.Run(*context, __func__, "", [&] {
    return simdgym::StepBatch(environment_, *request, deliver, CancellationOf(context));
  });
}

grpc::Status GymService::Observe(grpc::ServerContext* context, const v1::ObserveRequest* request,
                                 v1::Observation* response) {
  const std::string kernel = request->episode().kernel_id() + request->kernel().kernel();
  return admission_.Run(*context, __func__, kernel, [&] {
    return Answer(environment_.Observe(*request, CancellationOf(context)), response);
  });
}

}  // namespace simdgym
