#include "loaders/recording.h"

#include <absl/strings/str_replace.h>
#include <llvm/Support/Regex.h>

#include <array>

#include "inputs/flatten.h"
#include "inputs/main_text.h"
#include "loaders/outline.h"
#include "loaders/recording_files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

struct Image {
  const char* suffix;
  const char* address;
  const char* size;
};
constexpr std::array<Image, 3> kImages = {{
    {".ptrderefout.hd", "minimumHeapAddress", "heapChunkSize"},
    {".ptrderefout.st", "benStackPtrAddress", "stackChunkSize"},
    {".ptrderefout.gl", "minDataSegmentAddress", "dataSegmentChunkSize"},
}};

// The codelet is included before this, for its types. So no header may be, and no name may clash.
constexpr const char* kHelpers = R"(
void* simdgym_mmap(void*, unsigned long, int, int, int, long) __asm__("mmap");
int simdgym_dprintf(int, const char*, ...) __asm__("dprintf");
void simdgym_exit(int) __asm__("_exit");
void simdgym_loop(void) __asm__("loop");
static void simdgym_require(int holds, const char* problem) {
  if (holds) return;
  simdgym_dprintf(2, "%s", problem);
  simdgym_exit(1);
}
// Readable, writable, private and anonymous.
static void simdgym_map(unsigned long at, unsigned long bytes) {
  simdgym_require(simdgym_mmap((void*)at, bytes, 3, 0x22, -1, 0) == (void*)at,
                  "a recorded address is in use; is address randomization off?");
}
#define SIMDGYM_SET(place, value) do {                                     \
    __typeof__(place) simdgym_value = (__typeof__(place))(value);          \
    __builtin_memcpy((void*)&(place), &simdgym_value, sizeof simdgym_value); \
  } while (0)
#define SIMDGYM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
)";

constexpr const char* kArrayLoop =
    R"(  for (unsigned long simdgym_at = 0; simdgym_at + 1 < sizeof {0};) {{
    struct {{ unsigned long long at[{1}]; long long integer; double real; }} simdgym_row;
    __builtin_memcpy(&simdgym_row, {0} + simdgym_at, sizeof simdgym_row);
    simdgym_at += sizeof simdgym_row;
    simdgym_require({2}, "a recorded index of {3} is out of range");
    if (__builtin_classify_type({4}) == __builtin_classify_type(1.0))
      SIMDGYM_SET({4}, simdgym_row.real);
    else
      SIMDGYM_SET({4}, simdgym_row.integer);
  }}
)";

constexpr uint64_t kMappingBytes = uint64_t{1} << 12;

fs::path FileOf(const Recording& recording, const std::string& suffix) {
  return recording.folder / (recording.stem + suffix);
}

fs::path ArrayFile(const Recording& recording, const RecordedValue& array) {
  return recording.folder / "dataFile" / fmt::format("{}.{}.dat", recording.stem, array.name);
}

absl::StatusOr<std::vector<RecordedValue>> ValuesOf(const Recording& recording,
                                                    ClientFiles& files) {
  std::vector<RecordedValue> all;
  for (const char* suffix : {".h", ".ptrderefout.h"}) {
    const fs::path path = FileOf(recording, suffix);
    const std::string* text = files.Find(path);
    if (text == nullptr) continue;
    ASSIGN_OR_RETURN(const auto values, ReadRecordedValues(*text, path.filename()));
    llvm::append_range(all, values);
  }
  return all;
}

class RecordedMain {
 public:
  RecordedMain(const Recording& recording, ClientFiles& files, internal::Resolution& resolution)
      : recording_(recording),
        files_(files),
        bundle_(*resolution.mutable_bundle()),
        resolution_(resolution) {}

  absl::StatusOr<std::string> Write(const llvm::Module& module) {
    ASSIGN_OR_RETURN(auto values, ValuesOf(recording_, files_));
    DefineVariables(module);
    RETURN_IF_ERROR(MapImages(values));
    // A member can be set only once the pointers that lead to it are.
    std::ranges::sort(values, {}, [](const RecordedValue& v) { return v.name.size(); });
    for (const RecordedValue& value : values) {
      const auto place = places_.find(value.name);
      if (place == places_.end()) continue;
      if (value.rank == 0) {
        body_ += fmt::format("  SIMDGYM_SET({}, {});\n", place->second, value.value);
      } else
        RETURN_IF_ERROR(FillArray(value, place->second));
    }
    return fmt::format("{}{}int main(void) {{\n{}  simdgym_loop();\n  return 0;\n}}\n", kHelpers,
                       globals_, body_);
  }

 private:
  void DefineVariables(const llvm::Module& module) {
    for (const llvm::GlobalVariable& variable : module.globals()) {
      if (!inputs::IsMissing(variable)) continue;
      globals_ += DefineVariable(fmt::format("simdgym_object{}", places_.size()), variable, 0);
      places_[variable.getName().str()] = variable.getName();
    }
    const auto codelet = std::ranges::find(bundle_.files(), bundle_.sources(0), &v1::File::path);
    for (const std::string& access : OutlineOf(codelet->content()).member_accesses) {
      if (module.getNamedGlobal(access.substr(0, access.find_first_of(".-"))) == nullptr) continue;
      places_.try_emplace(absl::StrReplaceAll(access, {{"->", "_"}, {".", "_"}}), access);
    }
  }

  // Returns the name of an array that holds the content and one more byte.
  std::string Embed(const std::string& content) {
    const std::string name = fmt::format("simdgym_data{}", embedded_++);
    v1::File& file = *bundle_.add_files();
    file.set_path(name + ".bin");
    file.set_content(content);
    globals_ += fmt::format("static const unsigned char {}[] = {{\n#embed \"{}\" suffix(,)\n0}};\n",
                            name, file.path());
    return name;
  }

  // An image may end before an array that starts in it does.
  uint64_t BytesPastImages(const std::vector<RecordedValue>& values) const {
    uint64_t elements = 0;
    for (const RecordedValue& value : values) {
      const auto place = places_.find(value.name);
      if (value.rank == 0 || place == places_.end() ||
          !llvm::StringRef(place->second).contains("->"))
        continue;
      if (const std::string* rows = files_.Find(ArrayFile(recording_, value)))
        elements += std::ranges::count(*rows, '\n') + 1;
    }
    return elements * sizeof(long double);
  }

  absl::Status MapImages(const std::vector<RecordedValue>& values) {
    const auto number = [&](const char* name) {
      const auto found = std::ranges::find(values, name, &RecordedValue::name);
      return found == values.end() ? 0 : std::strtoull(found->value.c_str(), nullptr, 0);
    };
    std::map<uint64_t, uint64_t> ranges;
    std::string copies;
    for (const Image& image : kImages) {
      const uint64_t address = number(image.address);
      const uint64_t size = number(image.size);
      if (size == 0) continue;
      const fs::path path = FileOf(recording_, image.suffix);
      const std::string* content = files_.Find(path);
      if (content == nullptr) return Unusable("{} is missing", path.filename().string());
      if (content->size() != size) {
        return Unusable("{} has {} bytes, but {} were recorded", path.filename().string(),
                        content->size(), size);
      }
      ranges[address] = address + size + BytesPastImages(values);
      copies += fmt::format("  __builtin_memcpy((void*){:#x}, {}, {});\n", address, Embed(*content),
                            size);
    }
    uint64_t mapped = 0;  // Two images may share a page.
    for (const auto& [begin, end] : ranges) {
      const uint64_t first = std::max(mapped, llvm::alignDown(begin, kMappingBytes));
      mapped = std::max(mapped, llvm::alignTo(end, kMappingBytes));
      if (first < mapped)
        body_ += fmt::format("  simdgym_map({:#x}, {});\n", first, mapped - first);
    }
    body_ += copies;
    return absl::OkStatus();
  }

  absl::Status FillArray(const RecordedValue& array, const std::string& place) {
    const fs::path path = ArrayFile(recording_, array);
    const std::string* content = files_.Find(path);
    if (content == nullptr) {  // LORE leaves out an array that the loop only writes.
      resolution_.add_notes(
          fmt::format("there is no {}, so '{}' holds zeros", path.filename().string(), place));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::string rows, PackRecordedArray(array, *content, path.filename()));
    std::string element = place;
    std::string in_range = "1";
    for (int i = 0; i < array.rank; ++i) {
      in_range += fmt::format(" && simdgym_row.at[{}] < SIMDGYM_COUNT({})", i, element);
      element += fmt::format("[simdgym_row.at[{}]]", i);
    }
    body_ +=
        fmt::format(fmt::runtime(kArrayLoop), Embed(rows), array.rank, in_range, place, element);
    return absl::OkStatus();
  }

  const Recording& recording_;
  ClientFiles& files_;
  v1::Bundle& bundle_;
  internal::Resolution& resolution_;
  /// C expressions, by their names in the recording.
  std::map<std::string, std::string> places_;
  std::string globals_;
  std::string body_;
  int embedded_ = 0;
};

}  // namespace

std::string LoreName(const fs::path& codelet) {
  static const llvm::Regex pattern(R"(^(.+_line[0-9]+)_loop( \([0-9]+\))?\.c(\.[0-9]+\.c)?$)");
  const std::string file = codelet.filename();
  llvm::SmallVector<llvm::StringRef> parts;
  return pattern.match(file, &parts) ? parts[1].str() : "";
}

std::optional<Recording> FindRecording(const fs::path& codelet, ClientFiles& files) {
  const std::string name = LoreName(codelet);
  if (name.empty()) return std::nullopt;
  for (const char* folder : {".", "input", "../input"}) {
    Recording recording{files.Absolute(codelet.parent_path() / folder), name + "_1"};
    if (files.Find(FileOf(recording, ".h")) == nullptr) continue;
    for (const Image& image : kImages) files.Find(FileOf(recording, image.suffix));
    for (const RecordedValue& value :
         ValuesOf(recording, files).value_or(std::vector<RecordedValue>())) {
      if (value.rank > 0) files.Find(ArrayFile(recording, value));
    }
    return recording;
  }
  return std::nullopt;
}

absl::Status AddRecordedMain(const Recording& recording, ClientFiles& files,
                             const llvm::Module& module, const std::string& prelude,
                             internal::Resolution& resolution) {
  v1::Bundle& bundle = *resolution.mutable_bundle();
  const absl::StatusOr<std::string> text = RecordedMain(recording, files, resolution).Write(module);
  if (!text.ok()) return Unusable("its recorded input is incomplete: {}", MessageOf(text.status()));
  std::vector<std::string> flags(bundle.compile_flags().begin(), bundle.compile_flags().end());
  flags.insert(flags.end(), {"-Dloop=simdgym_unused_loop", "-include", bundle.sources(0)});
  AddMainSource(prelude + *text, flags, bundle);
  return absl::OkStatus();
}

}  // namespace simdgym
