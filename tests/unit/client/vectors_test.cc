// The cases of tests/vectors, which tests/python/test_vectors.py gives to the Python client.

#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <gtest/gtest.h>

#include "api/addresses.h"
#include "client/uploader.h"
#include "env/request_rules.h"
#include "support/files.h"
#include "support/json.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using google::protobuf::Value;

Value Vectors(const std::string& name) {
  Value vectors;
  const std::string json = ReadFile(fs::path(SIMDGYM_VECTORS) / (name + ".json")).value();
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &vectors).ok());
  return vectors;
}

bool Has(const Value& object, const char* key) {
  return object.struct_value().fields().contains(key);
}
const Value& At(const Value& object, const char* key) {
  return object.struct_value().fields().at(key);
}
const auto& ListAt(const Value& object, const char* key) {
  return At(object, key).list_value().values();
}

TEST(Vectors, Addresses) {
  const Value vectors = Vectors("addresses");
  for (const Value& each : ListAt(vectors, "cases")) {
    SCOPED_TRACE(ToJson(each));
    const auto parsed = HostAndPort::Parse(At(each, "text").string_value());
    ASSERT_EQ(parsed.ok(), Has(each, "host"));
    if (!parsed.ok()) continue;
    EXPECT_EQ(parsed->host, At(each, "host").string_value());
    EXPECT_EQ(parsed->port, At(each, "port").number_value());
    EXPECT_EQ(parsed->IsLoopback(), At(each, "loopback").bool_value());
  }
}

TEST(Vectors, Rewards) {
  const Value vectors = Vectors("rewards");
  for (const Value& each : ListAt(vectors, "cases")) {
    v1::Result result;
    result.set_speedup(At(each, "speedup").number_value());
    result.set_outcome(result.speedup() > 0 ? v1::Result::OK : v1::Result::CRASHED);
    EXPECT_EQ(RewardOf(result, At(each, "penalty").number_value()),
              At(each, "reward").number_value())
        << ToJson(each);
  }
}

class UploadVectors : public testing::Test {
 protected:
  UploadVectors() {
    for (const Value& name : ListAt(vectors_, "files")) {
      EXPECT_TRUE(WriteFile(tree_.path() / name.string_value(), "text").ok());
    }
    for (const auto& link : At(vectors_, "links").struct_value().fields()) {
      fs::create_symlink(link.second.string_value(), tree_.path() / link.first);
    }
  }

  const Value vectors_ = Vectors("uploads");
  const ScratchDirectory tree_ = ScratchDirectory::Create().value();
};

TEST_F(UploadVectors, Answers) {
  for (const Value& each : ListAt(vectors_, "cases")) {
    v1::KernelSource named;
    ASSERT_TRUE(
        google::protobuf::util::JsonStringToMessage(ToJson(At(each, "named")), &named).ok());
    named.set_directory(tree_.path());
    v1::AddKernelResponse next;
    next.add_needed_files(tree_.path() / At(each, "asked").string_value());
    const auto serve = [&]() -> absl::StatusOr<v1::AddKernelResponse> {
      return std::exchange(next, {});
    };
    v1::AddKernelRequest request;
    const bool refused = !Uploader(named, Has(each, "trusted")).Repeat(request, serve).ok();
    const char* answer = request.sent().files().empty() ? "absent" : "sent";
    EXPECT_EQ(refused ? "refused" : answer, At(each, "answer").string_value()) << ToJson(each);
  }
}

TEST_F(UploadVectors, Listing) {
  v1::KernelSource named;
  named.set_path(tree_.path() / "src");
  std::vector<std::string> expected;
  for (const Value& name : ListAt(vectors_, "listing_of_src"))
    expected.push_back(name.string_value());
  EXPECT_THAT(ListingRequest(named).value().folder().paths(),
              testing::UnorderedElementsAreArray(expected));
}

}  // namespace
}  // namespace simdgym
