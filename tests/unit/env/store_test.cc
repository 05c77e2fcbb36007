#include "env/store.h"

#include <gtest/gtest.h>

#include <thread>

#include "corpus/bundles.h"
#include "env/catalog.h"
#include "support/files.h"

namespace simdgym {
namespace {

using internal::Timing;

class StoreTest : public testing::Test {
 protected:
  std::unique_ptr<Store> Open(int64_t limit_bytes = 1 << 30) {
    return Store::Open(scratch_.path(), limit_bytes).value();
  }

  ScratchDirectory scratch_ = ScratchDirectory::Create().value();
};

Timing Timed(double speedup, bool quiet) {
  Timing timing;
  timing.set_speedup(speedup);
  timing.set_quiet(quiet);
  return timing;
}

TEST_F(StoreTest, AQuietTimingReplacesOneThatWasNotAndNeverTheReverse) {
  const auto ours = Open();
  const auto theirs = Open();
  ours->Put("key", Timed(1, false));
  EXPECT_EQ(ours->Find<Timing>("key")->speedup(), 1);
  theirs->Put("key", Timed(2, true));
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  EXPECT_EQ(ours->Find<Timing>("key")->speedup(), 2);
  ours->Put("key", Timed(3, false));
  EXPECT_EQ(ours->Find<Timing>("key")->speedup(), 2);
  EXPECT_EQ(Open()->Find<Timing>("key")->speedup(), 2);
  ours->Put("key", Timed(4, true));
  EXPECT_EQ(Open()->Find<Timing>("key")->speedup(), 4);
}

TEST_F(StoreTest, EachKindOfRecordHasItsOwnKeys) {
  Open()->Put("key", Timed(1, true));
  EXPECT_EQ(Open()->Find<v1::Bundle>("key"), nullptr);
}

TEST_F(StoreTest, DropsTheOldestRecordsAtItsLimit) {
  constexpr int64_t kLimit = 1 << 20;
  v1::Bundle bundle;
  bundle.add_files()->set_content(std::string(10'000, 'x'));
  {
    const auto store = Open(kLimit);
    for (int i = 0; i < 500; ++i) store->Put(std::to_string(i), bundle);
  }
  EXPECT_LT(std::filesystem::file_size(scratch_.path() / "store.sqlite"), kLimit * 1.1);
  const auto store = Open(kLimit);
  EXPECT_EQ(store->Find<v1::Bundle>("0"), nullptr);
  for (int i = 450; i < 500; ++i) EXPECT_NE(store->Find<v1::Bundle>(std::to_string(i)), nullptr);
}

TEST_F(StoreTest, AnotherMachineOrCompilerHasOtherKeys) {
  const auto store = Open();
  Cores cores(PlanCoresOfThisProcess());
  Scratch scratch;
  WorkerPool workers({}, scratch, cores, 60);
  const auto key_on = [&](const std::string& platform) {
    return Catalog(*store, workers, cores, scratch, {}, platform).Identify("builtin/dot", {})->key;
  };
  EXPECT_EQ(key_on("one"), key_on("one"));
  EXPECT_NE(key_on("one"), key_on("two"));
}

// Stores and saved episodes hold ids.
TEST(KernelId, NeverChanges) {
  v1::Bundle bundle;
  bundle.add_sources("a.c");
  v1::File& file = *bundle.add_files();
  file.set_path("a.c");
  file.set_content("void loop(void) {}\n");
  AddCodeletMain(bundle);
  EXPECT_EQ(SealBundle(bundle), "0da54e243e38f7b8bb4e26e0e05cba06");
}

}  // namespace
}  // namespace simdgym
