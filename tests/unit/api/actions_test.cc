#include "api/actions.h"

#include <gtest/gtest.h>

#include <set>

#include "simdgym/v1/features.pb.h"

namespace simdgym {
namespace {

class EachGrid : public testing::TestWithParam<int> {
 protected:
  const v1::ActionSpace& space_ = ActionSpaceOf(static_cast<v1::Settings::Grid>(GetParam()));
};

TEST_P(EachGrid, HasEachActionOnceAndAtTheIndexThatTheWidestHasIt) {
  for (int index = 0; index < space_.actions_size(); ++index) {
    const v1::Factors& factors = space_.actions(index).factors();
    EXPECT_EQ(IndexOf(factors, space_).value(), index);
    EXPECT_TRUE(AreEqual(factors, WidestActionSpace().actions(index).factors())) << index;
  }
}

TEST_P(EachGrid, GivesEachCombinationOfPartsItsAction) {
  std::set<int> reached;
  for (int combination = 0; combination < space_.index_of_parts_size(); ++combination) {
    const v1::Factors& factors = space_.actions(space_.index_of_parts(combination)).factors();
    reached.insert(space_.index_of_parts(combination));
    for (int rest = combination, part = space_.parts_size() - 1; part >= 0; --part) {
      const auto& values = space_.parts(part).values();
      const bool is_ignored = part == 1 && factors.width() == 0;
      EXPECT_EQ(Hints()[part].ValueIn(factors), is_ignored ? 0 : values[rest % values.size()]);
      rest /= values.size();
    }
  }
  EXPECT_EQ(std::ssize(reached), space_.actions_size());
}

TEST_P(EachGrid, HasConditionsOnlyOnFeaturesThatExist) {
  for (const v1::ActionSpace::Entry& action : space_.actions()) {
    for (const auto* condition : {&action.followed_if(), &action.reorders_if()}) {
      for (const auto& least : condition->at_least()) {
        EXPECT_NE(v1::LoopFeatures::descriptor()->FindFieldByName(least.first), nullptr);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, EachGrid, testing::Range(0, v1::Settings::Grid_ARRAYSIZE));

TEST(Hints, AreTheFieldsOfFactors) {
  ASSERT_EQ(std::ssize(Hints()), v1::Factors::descriptor()->field_count());
  for (int i = 0; const Hint& hint : Hints())
    EXPECT_EQ(hint.name, v1::Factors::descriptor()->field(i++)->name());
}

}  // namespace
}  // namespace simdgym
