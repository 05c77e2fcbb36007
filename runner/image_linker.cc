#include "runner/image_linker.h"

#include <llvm/ExecutionEngine/JITLink/JITLink.h>
#include <llvm/ExecutionEngine/Orc/SymbolStringPool.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/JSON.h>

#include "runner/harness/protocol.h"
#include "support/llvm_versions.h"

namespace simdgym {
namespace {

namespace jitlink = llvm::jitlink;
using llvm::orc::ExecutorAddr;
using llvm_versions::TextOf;

// Symbols of shared libraries are linked at this address: beyond 32-bit reach, so that JITLink
// goes through a table entry, which the harness then fills.
constexpr uint64_t kImportAddress = uint64_t{1} << 46;
constexpr uint64_t kSegmentAlignment = 4096;

struct Image {
  uint64_t address = 0;
  uint64_t most_bytes = 0;
  std::string entry_name = {};
  std::optional<uint64_t> entry = std::nullopt;
  std::string content = {};
  std::vector<harness::Fixup> fixups = {};
  std::vector<std::string> imports = {};
  std::string error = {};
};

// Appends the graph to Image::content, at the addresses that it will have in the program.
class ImageMemory : public jitlink::JITLinkMemoryManager {
 public:
  explicit ImageMemory(Image& image) : image_(image) {}

  void allocate(const jitlink::JITLinkDylib* /*library*/, jitlink::LinkGraph& graph,
                OnAllocatedFunction done) override {
    jitlink::BasicLayout layout(graph);
    // Code first, so that the function starts at the same place in a page in every variant.
    auto segments = llvm::to_vector(llvm::make_pointer_range(layout.segments()));
    std::ranges::partition(segments, [](const auto* entry) {
      using llvm::operator&;
      return (entry->first.getMemProt() & llvm::orc::MemProt::Exec) != llvm::orc::MemProt::None;
    });
    uint64_t size = image_.content.size();
    for (auto* entry : segments) {
      size = llvm::alignTo(size, std::max(kSegmentAlignment, entry->second.Alignment.value()));
      entry->second.Addr = ExecutorAddr(image_.address + size);
      size += entry->second.ContentSize + entry->second.ZeroFillSize;
    }
    size = llvm::alignTo(size, kSegmentAlignment);
    if (size > image_.most_bytes) return done(llvm::createStringError("the code is over 8 MB"));
    image_.content.resize(size);
    for (auto* entry : segments) {
      entry->second.WorkingMem = &image_.content[entry->second.Addr.getValue() - image_.address];
    }
    if (llvm::Error error = layout.apply()) return done(std::move(error));
    done(std::make_unique<Allocation>());
  }

  void deallocate(std::vector<FinalizedAlloc> /*none*/, OnDeallocatedFunction done) override {
    done(llvm::Error::success());
  }

 private:
  class Allocation : public InFlightAlloc {
    void abandon(OnAbandonedFunction done) override { done(llvm::Error::success()); }
    void finalize(OnFinalizedFunction done) override { done(FinalizedAlloc()); }
  };

  Image& image_;
};

// Relative references are final. Absolute ones become fixups.
llvm::Error CollectFixups(jitlink::LinkGraph& graph, Image& image) {
  for (jitlink::Block* block : graph.blocks()) {
    for (const jitlink::Edge& edge : block->edges()) {
      if (!edge.isRelocation()) continue;
      const jitlink::Symbol& target = edge.getTarget();
      const bool imported = target.getAddress().getValue() == kImportAddress;
      if (llvm::StringRef(graph.getEdgeKindName(edge.getKind())) != "Pointer64") {
        if (!imported) continue;
        return llvm::createStringError("it refers directly to a library's " +
                                       TextOf(target.getName()));
      }
      harness::Fixup fixup{
          static_cast<uint32_t>(block->getFixupAddress(edge).getValue() - image.address),
          harness::Fixup::kInProgram};
      if (imported) {
        const llvm::StringRef name = TextOf(target.getName());
        if (!llvm::is_contained(image.imports, name)) image.imports.push_back(name.str());
        fixup.import =
            static_cast<int32_t>(llvm::find(image.imports, name) - image.imports.begin());
        llvm::support::endian::write64(&image.content[fixup.offset], edge.getAddend(),
                                       graph.getEndianness());
      }
      image.fixups.push_back(fixup);
    }
  }
  for (const jitlink::Symbol* symbol : graph.defined_symbols()) {
    if (!image.entry && symbol->hasName() && TextOf(symbol->getName()) == image.entry_name) {
      image.entry = symbol->getAddress().getValue() - image.address;
    }
  }
  return llvm::Error::success();
}

class ImageContext : public jitlink::JITLinkContext {
 public:
  ImageContext(const llvm::StringMap<uint64_t>& addresses, Image& image)
      : JITLinkContext(nullptr), addresses_(addresses), image_(image), memory_(image) {}

  jitlink::JITLinkMemoryManager& getMemoryManager() override { return memory_; }
  void notifyFailed(llvm::Error error) override { image_.error = llvm::toString(std::move(error)); }
  llvm::Error notifyResolved(jitlink::LinkGraph& /*graph*/) override {
    return llvm::Error::success();
  }
  void notifyFinalized(jitlink::JITLinkMemoryManager::FinalizedAlloc /*empty*/) override {}

  void lookup(const LookupMap& symbols,
              std::unique_ptr<jitlink::JITLinkAsyncLookupContinuation> continuation) override {
    jitlink::AsyncLookupResult result;
    for (const auto& [name, flags] : symbols) {
      const auto found = addresses_.find(TextOf(name));
      result[name] = {ExecutorAddr(found == addresses_.end() ? kImportAddress : found->second), {}};
    }
    continuation->run(std::move(result));
  }

  llvm::Error modifyPassConfig(jitlink::LinkGraph& /*graph*/,
                               jitlink::PassConfiguration& passes) override {
    passes.PostFixupPasses.emplace_back(
        [this](jitlink::LinkGraph& graph) { return CollectFixups(graph, image_); });
    return llvm::Error::success();
  }

 private:
  const llvm::StringMap<uint64_t>& addresses_;
  Image& image_;
  ImageMemory memory_;
};

}  // namespace

absl::StatusOr<ImageLinker> ImageLinker::ForProgram(const std::filesystem::path& program) {
  auto file = llvm::object::ObjectFile::createObjectFile(program.string());
  if (!file) return Fault("cannot read {}: {}", program.string(), llvm::toString(file.takeError()));
  ImageLinker linker;
  // Global symbols come last, and so win over another source's static ones.
  for (const llvm::object::ELFSymbolRef symbol : file->getBinary()->symbols()) {
    const auto name = llvm::expectedToOptional(symbol.getName());
    const auto address = llvm::expectedToOptional(symbol.getAddress());
    const auto flags = llvm::expectedToOptional(symbol.getFlags());
    if (!name || !address || !flags || (*flags & llvm::object::SymbolRef::SF_Undefined) != 0)
      continue;
    const bool is_static = symbol.getBinding() == llvm::ELF::STB_LOCAL &&
                           (*flags & llvm::object::SymbolRef::SF_Hidden) == 0;
    if (!is_static) linker.addresses_[*name] = *address;
    if (symbol.getELFType() != llvm::ELF::STT_OBJECT || !llvm::json::isUTF8(*name)) continue;
    internal::Program::Variable& variable = linker.variables_.emplace_back();
    variable.set_name(name->str());
    variable.set_offset(static_cast<int64_t>(*address));
    variable.set_size(symbol.getSize());
  }
  const auto code_area = static_cast<int64_t>(linker.addresses_.lookup(abi::kCodeArea));
  if (code_area == 0) return BadInput("the program's symbols were stripped; leave out -s");
  for (auto& variable : linker.variables_) variable.set_offset(variable.offset() - code_area);
  return linker;
}

absl::StatusOr<std::string> ImageLinker::Link(const std::string& object, const std::string& entry,
                                              abi::Slot slot) const {
  const uint64_t start = addresses_.lookup(abi::kCodeArea) + abi::OffsetOf(slot);
  Image image{.address = start, .most_bytes = abi::BytesOf(slot), .entry_name = entry};
  // JITLink still holds names after it has destroyed the graph.
  const auto names = std::make_shared<llvm::orc::SymbolStringPool>();
  for (size_t copy = 0; copy < abi::CopiesIn(slot); ++copy) {
    auto graph = llvm_versions::CreateLinkGraph(
        [](const auto&... arguments) { return jitlink::createLinkGraphFromObject(arguments...); },
        llvm::MemoryBufferRef(object, "variant"), names);
    if (!graph) return Unusable("the code cannot be loaded: {}", llvm::toString(graph.takeError()));
    jitlink::link(std::move(*graph), std::make_unique<ImageContext>(addresses_, image));
    if (!image.error.empty()) return Unusable("the code cannot be loaded: {}", image.error);
  }

  std::string bytes;
  harness::Append(bytes, harness::ImageHeader{start, static_cast<uint32_t>(image.entry.value_or(0)),
                                              static_cast<uint32_t>(image.content.size()),
                                              static_cast<uint32_t>(image.fixups.size())});
  bytes.append(image.content);
  for (const harness::Fixup& fixup : image.fixups) harness::Append(bytes, fixup);
  for (const std::string& name : image.imports) bytes.append(name).push_back('\0');
  return bytes;
}

}  // namespace simdgym
