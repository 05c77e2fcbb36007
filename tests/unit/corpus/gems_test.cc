#include "corpus/gems/gems.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <list>
#include <map>
#include <regex>
#include <set>
#include <sstream>
#include <unordered_map>
#include <vector>

namespace simdgym {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr CacheShape kHost = {512 << 10, 64};

std::vector<GeneratedKernel> Kernels(const std::string& name, CacheShape host = kHost) {
  const absl::StatusOr<GemsDataset> dataset = GemsDataset::Parse(name, host);
  EXPECT_TRUE(dataset.ok()) << dataset.status();
  std::vector<GeneratedKernel> kernels;
  for (uint64_t i = 0; dataset.ok() && i < dataset->size(); i++) {
    kernels.push_back(dataset->Generate(i));
  }
  return kernels;
}

std::string LoopOf(const GeneratedKernel& kernel) {
  return kernel.source.substr(kernel.source.find("void loop"));
}

int CountOf(const std::string& pattern, const std::string& text) {
  const std::regex regex(pattern);
  return static_cast<int>(std::distance(std::sregex_iterator(text.begin(), text.end(), regex), {}));
}

// Runs the array references in a kernel's text through a fully associative LRU cache. It shares
// nothing with the generator's model.
class Simulation {
 public:
  Simulation(const GeneratedKernel& kernel, CacheShape cache) : cache_(cache) {
    static const std::regex declaration(R"(([a-z ]+) (a\d+)(\[.*\]);)");
    std::istringstream lines(kernel.source);
    std::smatch match;
    for (std::string line; std::getline(lines, line) && !line.starts_with("void");) {
      if (std::regex_match(line, match, declaration)) Declare(match[1], match[2], match[3]);
    }
    lines.str(LoopOf(kernel));
    call_ = ReadBody(lines, 1);
  }

  // Misses in a second call, for each array that each innermost iteration uses.
  double MissShare() {
    Run(call_, 0);
    accesses_ = misses_ = 0;
    Run(call_, 0);
    return static_cast<double>(misses_) / static_cast<double>(accesses_);
  }

 private:
  // Coefficients of 1, i, j and k.
  using Affine = std::array<int64_t, 4>;
  struct Array {
    int64_t start, element_bytes;
    std::vector<int64_t> extents;
  };
  struct Reference {
    const Array* array;
    std::vector<Affine> subscripts;
  };
  struct Loop {
    int64_t trips;
    std::vector<Loop> loops;
    // By array.
    std::map<std::string, std::vector<Reference>> references;
  };

  static std::vector<Affine> ReadSubscripts(const std::string& text) {
    static const std::regex term(R"((\[|\+ |- )(\d*)(?: \* )?([ijk]?))");
    std::vector<Affine> subscripts;
    for (std::sregex_iterator it(text.begin(), text.end(), term), end; it != end; ++it) {
      const std::smatch& match = *it;
      if (match[1] == "[") subscripts.emplace_back();
      const int64_t factor = match.length(2) > 0 ? std::stoll(match[2]) : 1;
      subscripts.back()[match.length(3) > 0 ? match.str(3)[0] - 'i' + 1 : 0] +=
          match[1] == "- " ? -factor : factor;
    }
    return subscripts;
  }

  void Declare(const std::string& type, const std::string& name, const std::string& extents) {
    static const std::map<std::string, int64_t> sizes = {{"unsigned char", 1}, {"short", 2},
                                                         {"int", 4},           {"float", 4},
                                                         {"long long", 8},     {"double", 8}};
    Array& array = arrays_[name] = {end_, sizes.at(type), {}};
    int64_t bytes = array.element_bytes;
    for (const Affine& extent : ReadSubscripts(extents)) {
      array.extents.push_back(extent[0]);
      bytes *= extent[0];
    }
    end_ += (bytes + 15) / 16 * 16;
  }

  Loop ReadBody(std::istream& lines, int64_t trips) {
    static const std::regex reference(R"((a\d+)((\[[^\]]*\])+))");
    Loop loop = {trips, {}, {}};
    for (std::string line; std::getline(lines, line) && !line.ends_with('}');) {
      if (line.find("for (") != std::string::npos) {
        loop.loops.push_back(ReadBody(lines, std::stoll(line.substr(line.find('<') + 1))));
      }
      for (std::sregex_iterator it(line.begin(), line.end(), reference), end; it != end; ++it) {
        loop.references[(*it)[1]].push_back({&arrays_.at((*it)[1]), ReadSubscripts((*it)[2])});
      }
    }
    return loop;
  }

  void Run(const Loop& loop, int level) {
    for (int64_t trip = 0; trip < loop.trips; trip++) {
      if (level > 0) counters_[level] = trip;
      for (const Loop& inner : loop.loops) Run(inner, level + 1);
      for (const auto& [name, references] : loop.references) {
        accesses_++;
        for (const Reference& reference : references) Touch(AddressOf(reference));
      }
    }
  }

  int64_t AddressOf(const Reference& reference) const {
    int64_t element = 0;
    for (size_t i = 0; i < reference.array->extents.size(); i++) {
      int64_t subscript = 0;
      for (size_t j = 0; j < 4; j++) subscript += reference.subscripts.at(i)[j] * counters_[j];
      if (subscript < 0 || subscript >= reference.array->extents[i]) {
        throw std::out_of_range("a subscript");
      }
      element = element * reference.array->extents[i] + subscript;
    }
    return reference.array->start + element * reference.array->element_bytes;
  }

  void Touch(int64_t address) {
    const uint64_t line = address / cache_.line_bytes;
    if (const auto found = places_.find(line); found != places_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
      return;
    }
    misses_++;
    places_[line] = recent_.insert(recent_.begin(), line);
    if (recent_.size() > cache_.bytes / cache_.line_bytes) {
      places_.erase(recent_.back());
      recent_.pop_back();
    }
  }

  const CacheShape cache_;
  std::map<std::string, Array> arrays_;
  int64_t end_ = 0;
  Loop call_;
  Affine counters_ = {1, 0, 0, 0};
  std::list<uint64_t> recent_;
  std::unordered_map<uint64_t, std::list<uint64_t>::iterator> places_;
  int64_t accesses_ = 0, misses_ = 0;
};

void ExpectRightLabel(const GeneratedKernel& kernel, CacheShape cache) {
  const double misses = Simulation(kernel, cache).MissShare();
  if (kernel.family == "memory_bound") {
    EXPECT_GT(misses, 0.9) << kernel.source;
  } else {
    EXPECT_EQ(misses, 0) << kernel.source;
  }
}

TEST(GemsTest, NamesItsKernels) {
  EXPECT_TRUE(GemsDataset::IsName("gems:nonsense"));
  EXPECT_FALSE(GemsDataset::IsName("gems.c"));
  const GeneratedKernel kernel =
      Kernels("gems:7,size=L,count=5,statements=4,dimensions=1,depth=2").at(3);
  EXPECT_EQ(kernel.name, "gems:7,size=L,statements=4,dimensions=1,depth=2/3");
  EXPECT_EQ(kernel.id, "gems:7,cache=524288,line=64,depth=2,dimensions=1,size=L,statements=4/3");
  EXPECT_EQ(kernel.file_name, "gems_2D_1D_L_4S_7_3.c");
}

TEST(GemsTest, HasAThousandDistinctKernelsInThreeSplits) {
  std::map<std::string, int> counts;
  std::set<std::string> loops;
  for (const GeneratedKernel& kernel : Kernels("gems:1")) {
    counts[kernel.split]++;
    counts[kernel.family]++;
    loops.insert(LoopOf(kernel));
  }
  EXPECT_EQ(loops.size(), 1000);
  EXPECT_EQ(counts["train"], 800);
  EXPECT_EQ(counts["validation"], 100);
  EXPECT_EQ(counts["test"], 100);
  EXPECT_NEAR(counts["memory_bound"], 500, 60);
}

TEST(GemsTest, ANameOrIdGivesTheSameKernelAgain) {
  for (const GeneratedKernel& kernel : Kernels("gems:9,count=20,distance=-3,type=float")) {
    ASSERT_EQ(Kernels(kernel.name).size(), 1);
    EXPECT_EQ(Kernels(kernel.name)[0].source, kernel.source);
    EXPECT_EQ(Kernels(kernel.id, {2 << 20, 128}).at(0).source, kernel.source);
  }
  EXPECT_EQ(Kernels("gems:9,cache=2M/5").at(0).id, Kernels("gems:9,cache=2048K/5").at(0).id);
  EXPECT_EQ(Kernels("gems:18446744073709551615/18446744073709551615").size(), 1);
}

uint64_t HashOfSources(std::initializer_list<const char*> names) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char* name : names) {
    for (const GeneratedKernel& kernel : Kernels(name)) {
      for (const char c : kernel.source) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
    }
  }
  return hash;
}

// Users' results name kernels by seed, so these hashes must never be updated.
TEST(GemsTest, TheStreamNeverChanges) {
  EXPECT_EQ(HashOfSources({"gems:0", "gems:7,count=100,cache=2M,line=128,type=mixed,distance=5",
                           "gems:8,count=100,cache=32K,statements=16,reductions=3,intensity=7"}),
            15487057992897975168U);
  EXPECT_EQ(HashOfSources({"gems:1,style=idiom"}), 14388371234091757133U);
  EXPECT_EQ(HashOfSources({"gems:1,style=program"}), 5830290526746650894U);
  EXPECT_EQ(HashOfSources({"gems:1,style=nest"}), 4521137905755491393U);
}

TEST(GemsTest, IdiomsHaveWhatTheLabelsRuleOut) {
  std::string all;
  for (const GeneratedKernel& kernel : Kernels("gems:1,style=idiom,count=200"))
    all += kernel.source;
  for (const char* text :
       {"k <= i;", "k = j + 1;", "*restrict a0", "int w0", "][k] * a2[k][", "3 * k + 2"}) {
    EXPECT_THAT(all, HasSubstr(text));
  }
}

TEST(GemsTest, RefusesWithTheReason) {
  const std::pair<const char*, const char*> cases[] = {
      {"builtin", "expected gems:SEED"},
      {"gems:", "the seed"},
      {"gems:-1", "the seed"},
      {"gems:18446744073709551616", "the seed"},
      {"gems:7/", "the index"},
      {"gems:7/1/2", "the index"},
      {"gems:7/3,depth=2", "the index"},
      {"gems:7,count=3/3", "below the count"},
      {"gems:7,style=idiom,depth=2", "takes no depth"},
      {"gems:7,", "key=value"},
      {"gems:7,colour=red", "the options are count, cache, line, depth"},
      {"gems:7,depth=1,depth=1", "twice"},
      {"gems:7,count=0", "count must be from 1"},
      {"gems:7,depth=4", "depth must be from 1 to 3"},
      {"gems:7,intensity=1.5", "intensity must be from 1 to 16"},
      {"gems:7,size=xl", "one of S, M, L, XL"},
      {"gems:7,cache=K", "cache must be bytes"},
      {"gems:7,cache=16K", "cache must be from 32K"},
      {"gems:7,cache=32K,line=256", "cache must be from 64K"},
      {"gems:7,cache=4294967295M", "to 64M"},
      {"gems:7,line=48", "line must be"},
      {"gems:7,depth=1,dimensions=2", "dimensions cannot exceed depth"},
      {"gems:7,statements=2,conditionals=3", "only 2"},
      {"gems:7,statements=2,reductions=2,distance=1", "not a reduction"},
      {"gems:7,reductions=16,distance=1", "not a reduction"},
  };
  for (const auto& [name, reason] : cases) {
    const absl::Status status = GemsDataset::Parse(name, kHost).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << name;
    EXPECT_THAT(std::string(status.message()), HasSubstr(reason)) << name;
  }
}

TEST(GemsTest, OptionsFixTheShape) {
  for (const GeneratedKernel& kernel :
       Kernels("gems:2,count=30,dimensions=3,statements=5,reductions=2,conditionals=3")) {
    const std::string loop = LoopOf(kernel);
    EXPECT_THAT(kernel.file_name, StartsWith("gems_3D_3D_"));
    EXPECT_THAT(loop, HasSubstr("for (int k"));
    EXPECT_THAT(kernel.source, ContainsRegex(R"( a0(\[[0-9]+\]){3};)"));
    EXPECT_EQ(CountOf(R"( v\d = )", loop), 5);
    EXPECT_EQ(CountOf(R"(r\d = s)", loop), 2);
    EXPECT_EQ(CountOf(R"(x\d (> 32|< 1))", loop), 3);
  }
}

TEST(GemsTest, OptionsFixTheArithmetic) {
  for (const GeneratedKernel& kernel :
       Kernels("gems:3,count=30,depth=1,statements=1,type=double,intensity=5,distance=0")) {
    const std::string loop = LoopOf(kernel);
    EXPECT_THAT(loop, Not(ContainsRegex("int j|float|unsigned|\\] = a")));
    const size_t start = loop.find("v0 =");
    const std::string value = loop.substr(start, loop.find(';', start) - start);
    EXPECT_EQ(CountOf(" [-+*/] ", value), 5 * CountOf("[xyz]0 = ", loop)) << loop;
  }
}

TEST(GemsTest, DistanceIsInIterations) {
  const std::regex forward(R"(a\d\[i \+ 6\] = a\d\[i\] \+)");
  const std::regex backward(R"(a\d\[i\] = a\d\[i \+ 6\] \+)");
  for (const auto& [distance, regex] : {std::pair(6, forward), std::pair(-6, backward)}) {
    int unit_strides = 0;
    for (const GeneratedKernel& kernel :
         Kernels(fmt::format("gems:4,count=30,depth=1,bound=compute,distance={}", distance))) {
      EXPECT_GE(CountOf(R"(\] = a)", kernel.source), 1);
      unit_strides += std::regex_search(kernel.source, regex) ? 1 : 0;
    }
    EXPECT_GT(unit_strides, 15);
  }
}

TEST(GemsTest, LargerClassesHaveLongerReuseDistances) {
  for (const char* bound : {"memory", "compute"}) {
    int64_t last = 0;
    for (const char* size : {"S", "M", "L", "XL"}) {
      int64_t total = 0;
      for (const auto& kernel :
           Kernels(fmt::format("gems:5,count=30,bound={},size={}", bound, size))) {
        total += std::stoll(kernel.source.substr(kernel.source.find("st ") + 3));
      }
      EXPECT_GT(total, last * 5 / 4) << bound << " " << size;
      last = total;
    }
  }
}

TEST(GemsTest, ACacheSimulationAgreesWithTheLabel) {
  for (const CacheShape cache : {kHost, CacheShape{48 << 10, 32}, CacheShape{128 << 10, 128}}) {
    for (const GeneratedKernel& kernel : Kernels("gems:6,count=60", cache)) {
      ExpectRightLabel(kernel, cache);
    }
  }
}

TEST(GemsTest, TheMostDemandingOptionsKeepTheirLabelInTheSmallestCache) {
  for (const CacheShape cache : {CacheShape{32 << 10, 128}, CacheShape{64 << 10, 256}}) {
    for (const std::string bound : {"memory", "compute"}) {
      for (const char* options : {"statements=16,type=double,reductions=0", "statements=1",
                                  "statements=16,type=mixed,intensity=16"}) {
        const std::string name =
            fmt::format("gems:7,count=8,dimensions=3,distance=64,bound={},{}", bound, options);
        for (const GeneratedKernel& kernel : Kernels(name, cache)) {
          EXPECT_EQ(kernel.family, bound + "_bound");
          ExpectRightLabel(kernel, cache);
        }
      }
    }
  }
}

}  // namespace
}  // namespace simdgym
