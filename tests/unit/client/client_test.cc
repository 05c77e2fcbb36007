#include "client/client.h"

#include <gtest/gtest.h>

#include "support/files.h"

namespace simdgym {
namespace {

TEST(Client, TakesABatchWithAGoodAndABadStep) {
  const ScratchDirectory scratch = ScratchDirectory::Create().value();
  const std::unique_ptr<Client> client =
      Client::StartPrivateServer(ProgramDirectory() / "simdgym-server", {"--store", scratch.path()})
          .value();
  v1::ResetRequest reset;
  reset.set_kernel("builtin/dot");
  v1::StepBatchRequest batch;
  for (const int action : {99, 12}) {
    v1::StepRequest& step = *batch.add_steps();
    *step.mutable_episode() = client->Reset(reset).value().episode();
    step.mutable_action()->set_index(action);
  }
  std::map<size_t, absl::StatusOr<v1::StepResponse>> responses;
  const auto receive = [&](size_t index, const auto& response) { responses[index] = response; };
  ASSERT_TRUE(client->StepBatch(batch, receive).ok());
  EXPECT_TRUE(absl::IsInvalidArgument(responses.at(0).status()));
  EXPECT_EQ(responses.at(1).value().result().outcome(), v1::Result::OK);
}

}  // namespace
}  // namespace simdgym
