// Adapts the Environment to gRPC.
#pragma once

#include "env/environment.h"
#include "server/admission.h"
#include "simdgym/v1/gym.grpc.pb.h"

namespace simdgym {

class GymService final : public v1::Gym::Service {
 public:
  GymService(Environment& environment, Admission& admission)
      : environment_(environment), admission_(admission) {}

  grpc::Status GetServerInfo(grpc::ServerContext* context, const v1::GetServerInfoRequest* request,
                             v1::ServerInfo* response) override;
  grpc::Status DescribeActions(grpc::ServerContext* context,
                               const v1::DescribeActionsRequest* request,
                               v1::ActionSpace* response) override;
  grpc::Status ListKernels(grpc::ServerContext* context, const v1::ListKernelsRequest* request,
                           v1::ListKernelsResponse* response) override;
  grpc::Status Generate(grpc::ServerContext* context, const v1::GenerateRequest* request,
                        grpc::ServerWriter<v1::GenerateResponse>* writer) override;
  grpc::Status AddKernel(grpc::ServerContext* context, const v1::AddKernelRequest* request,
                         v1::AddKernelResponse* response) override;
  grpc::Status ListLoops(grpc::ServerContext* context, const v1::ListLoopsRequest* request,
                         v1::ListLoopsResponse* response) override;
  grpc::Status ListNests(grpc::ServerContext* context, const v1::ListNestsRequest* request,
                         v1::ListNestsResponse* response) override;
  grpc::Status Evaluate(grpc::ServerContext* context, const v1::EvaluateRequest* request,
                        v1::Result* response) override;
  grpc::Status EvaluateBatch(grpc::ServerContext* context, const v1::EvaluateBatchRequest* request,
                             grpc::ServerWriter<v1::EvaluateBatchResponse>* writer) override;
  grpc::Status Reset(grpc::ServerContext* context, const v1::ResetRequest* request,
                     v1::ResetResponse* response) override;
  grpc::Status Step(grpc::ServerContext* context, const v1::StepRequest* request,
                    v1::StepResponse* response) override;
  grpc::Status StepBatch(grpc::ServerContext* context, const v1::StepBatchRequest* request,
                         grpc::ServerWriter<v1::StepBatchResponse>* writer) override;
  grpc::Status Observe(grpc::ServerContext* context, const v1::ObserveRequest* request,
                       v1::Observation* response) override;

 private:
  Environment& environment_;
  Admission& admission_;
};

}  // namespace simdgym
