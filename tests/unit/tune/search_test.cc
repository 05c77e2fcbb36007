// The gains here are several-fold, so that no noise can hide them.

#include "tune/search.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/actions.h"
#include "corpus/bundles.h"
#include "support/files.h"

namespace simdgym::tune {
namespace {

using testing::HasSubstr;

// Loop 0 is held back by its own pragma, loop 1 is a float sum, and nothing changes loop 2.
constexpr const char* kSource = R"(
unsigned char x[4096];
float y[1024], total;
volatile int z[8] = {64};
void loop(void) {
#pragma clang loop vectorize_width(1) interleave_count(1)
  for (int i = 0; i < 4096; i++) x[i] = (x[i] + i) ^ 85;
  float sum = 0;
  for (int i = 0; i < 1024; i++) sum += y[i];
  total = sum;
  for (int i = 0; i < z[0]; i++) z[1] = i;
})";

class SearchTest : public testing::Test {
 protected:
  Search Start() {
    v1::Settings settings;
    settings.mutable_measure()->set_budget_ms(3);
    settings.mutable_measure()->set_processes(2);
    const std::string kernel = client_->AddBundle(CodeletBundle("a.c", kSource)).value();
    const v1::Factors wide = PairOf(16, 1);
    return Search::Start(*client_, kernel, settings,
                         SearchSpace(RankedActions{{0, {wide}}, {1, {wide}}, {2, {wide}}}))
        .value();
  }

  ScratchDirectory scratch_ = ScratchDirectory::Create().value();
  std::unique_ptr<Client> client_ =
      Client::StartPrivateServer(ProgramDirectory() / "simdgym-server",
                                 {"--store", scratch_.path()})
          .value();
};

TEST_F(SearchTest, ReordersFloatsOnlyIfItMay) {
  Search search = Start();
  const Candidate strict =
      search.Improve(search.baseline(), /*may_reorder=*/false, SecondsFromNow(600)).value();
  EXPECT_THAT(strict.pragmas, testing::ElementsAre(testing::Key(0)));
  EXPECT_THAT(search.WhyNotChanged(1), HasSubstr("reorder floats"));
  EXPECT_THAT(search.WhyNotChanged(2), HasSubstr("no action changes its code"));
  const Candidate freer = search.Improve(strict, /*may_reorder=*/true, SecondsFromNow(600)).value();
  EXPECT_THAT(freer.pragmas, testing::ElementsAre(testing::Key(0), testing::Key(1)));
  EXPECT_FALSE(search.ran_out_of_time());
}

TEST_F(SearchTest, TriesNothingAfterItsDeadline) {
  Search search = Start();
  EXPECT_TRUE(search.Improve(search.baseline(), true, Clock::now()).value().pragmas.empty());
  EXPECT_TRUE(search.ran_out_of_time());
  EXPECT_THAT(search.WhyNotChanged(0), HasSubstr("no time"));
}

}  // namespace
}  // namespace simdgym::tune
