#include "runner/harness/memory.h"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace simdgym::harness {
namespace {

using Area = Difference::Area;

constexpr size_t kLine = 64;
constexpr size_t kBlock = 4096;

struct Range {
  std::byte* begin = nullptr;
  std::byte* end = nullptr;
};

std::byte* RoundDown(std::byte* address, size_t step) {
  return address - reinterpret_cast<uintptr_t>(address) % step;
}

std::byte* RoundUp(std::byte* address, size_t step) { return RoundDown(address + step - 1, step); }

// The pages of the program or library that holds `inside`.
Range PagesOfObject(const void* inside) {
  Range range{static_cast<std::byte*>(const_cast<void*>(inside)), nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* data) {
        Range& found = *static_cast<Range*>(data);
        auto* const base = reinterpret_cast<std::byte*>(object->dlpi_addr);
        std::byte* end = base;
        for (int i = 0; i < object->dlpi_phnum; ++i) {
          const auto& segment = object->dlpi_phdr[i];
          if (segment.p_type == PT_LOAD)
            end = std::max(end, base + segment.p_vaddr + segment.p_memsz);
        }
        if (found.begin < base || found.begin >= end) return 0;
        found = {base, RoundUp(end, sysconf(_SC_PAGESIZE))};
        return 1;
      },
      &range);
  return range;
}

std::byte* TakeAddress(std::string_view& line) {
  uintptr_t address = 0;
  const char* end = std::from_chars(line.data(), line.data() + line.size(), address, 16).ptr;
  line.remove_prefix(end - line.data() + 1);
  return reinterpret_cast<std::byte*>(address);
}

std::byte* HeapEnd() { return static_cast<std::byte*>(sbrk(0)); }

bool Holds(std::span<const std::byte> span, const std::byte* address) {
  return span.data() <= address && address < span.data() + span.size();
}

uint64_t DigestOf(const auto& runs) {
  uint64_t digest = 0;
  for (const auto& run : runs) {
    digest = 31 * digest +
             std::hash<std::string_view>()({reinterpret_cast<const char*>(run.begin), run.size});
  }
  return digest;
}

}  // namespace

Memory::Memory(std::string_view maps, std::byte* stack_pointer, std::byte* code_area)
    : code_area_(code_area), heap_end_(HeapEnd()) {
  const Range harness = PagesOfObject(reinterpret_cast<const void*>(&HeapEnd));
  const Range program = PagesOfObject(code_area);
  program_ = {program.begin, program.end};
  for (size_t end = maps.find('\n'); end != std::string_view::npos; end = maps.find('\n')) {
    std::string_view line = maps.substr(0, end);
    maps.remove_prefix(end + 1);
    const Range mapping{TakeAddress(line), TakeAddress(line)};
    if (line.starts_with("r-") && (mapping.end <= harness.begin || harness.end <= mapping.begin))
      constants_.emplace_back(mapping.begin, mapping.end);
    if (!line.starts_with("rw")) continue;
    if (mapping.begin <= stack_pointer && stack_pointer < mapping.end) {
      AddRegion(RoundDown(stack_pointer, kLine), mapping.end, Area::kStack);
      continue;
    }
    const bool global = program.begin <= mapping.begin && mapping.begin < program.end;
    const Area area = global ? Area::kGlobal : Area::kHeap;
    // Linux may have merged the harness's variables with a neighbouring mapping.
    const bool is_private = line.starts_with("rw-p");
    AddRegion(mapping.begin, std::min(mapping.end, harness.begin), area, is_private);
    AddRegion(std::max(mapping.begin, harness.end), mapping.end, area, is_private);
  }
}

void Memory::AddRegion(std::byte* begin, std::byte* end, Area area, bool is_private) {
  if (begin < end) regions_.push_back({begin, static_cast<size_t>(end - begin), area, is_private});
}

std::vector<std::span<std::byte>> Memory::PrivateRegions() const {
  std::vector<std::span<std::byte>> spans;
  for (const Region& region : regions_) {
    if (region.is_private) spans.emplace_back(region.begin, region.size);
  }
  return spans;
}

void Memory::CaptureInput() {
  std::byte* const old_end = std::exchange(heap_end_, HeapEnd());
  total_bytes_ = 0;
  for (Region& region : regions_) {
    if (region.begin < old_end && old_end <= region.begin + region.size) {
      region.size = std::max<size_t>(region.size, RoundUp(heap_end_, kBlock) - region.begin);
    }
    region.snapshot_offset = total_bytes_;
    total_bytes_ += region.size;
  }
  input_ = Snapshot();
  input_ = TakeSnapshot();
  line_noted_.assign(total_bytes_ / kLine, false);
  noted_.clear();
}

Memory::Snapshot Memory::TakeSnapshot() const {
  Snapshot snapshot;
  CopyTo(snapshot);
  return snapshot;
}

void Memory::CopyTo(Snapshot& snapshot) const {
  snapshot.clear();
  snapshot.reserve(total_bytes_);
  for (const Region& region : regions_) {
    snapshot.insert(snapshot.end(), region.begin, region.begin + region.size);
  }
}

const Memory::Region* Memory::Find(const std::byte* address) const {
  const auto found = std::ranges::find_if(
      regions_, [&](const Region& region) { return Holds({region.begin, region.size}, address); });
  return found == regions_.end() ? nullptr : &*found;
}

std::span<const std::byte> Memory::RegionAround(const std::byte* address) const {
  const Region* region = Find(address);
  return region == nullptr ? std::span<std::byte>() : std::span(region->begin, region->size);
}

std::span<const std::byte> Memory::ConstantsAround(const std::byte* address) const {
  const auto found = std::ranges::find_if(
      constants_, [&](std::span<const std::byte> span) { return Holds(span, address); });
  return found == constants_.end() ? std::span<const std::byte>() : *found;
}

bool Memory::IsInProgram(const std::byte* address) const { return Holds(program_, address); }

const std::byte* Memory::SavedAt(const Snapshot& snapshot, const std::byte* address) const {
  const Region* region = Find(address);
  return region == nullptr ? address
                           : &snapshot[region->snapshot_offset + (address - region->begin)];
}

void Memory::ChangeInput(std::byte* address, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, address);
  while (!bytes.empty()) {
    const Region& region = *Find(address);
    const size_t offset = address - region.begin;
    const size_t size = std::min(bytes.size(), region.size - offset);
    std::ranges::copy(bytes.first(size), &input_[region.snapshot_offset + offset]);
    address += size;
    bytes = bytes.subspan(size);
  }
}

uint64_t Memory::Digest() const { return DigestOf(regions_); }

uint64_t Memory::DigestOfNoted() const { return DigestOf(noted_); }

size_t Memory::HeapGrowth() const { return std::max(HeapEnd(), heap_end_) - heap_end_; }

void Memory::RestoreAll() {
  if (HeapEnd() != heap_end_) brk(heap_end_);
  for (const Region& region : regions_) {
    for (size_t at = 0; at < region.size; at += kBlock) {
      const std::byte* saved = &input_[region.snapshot_offset + at];
      const size_t size = std::min(kBlock, region.size - at);
      if (std::memcmp(region.begin + at, saved, size) != 0)
        std::memcpy(region.begin + at, saved, size);
    }
  }
}

void Memory::NoteChanges() {
  ForEachChange([&](const std::byte* address, const std::byte* saved) {
    const size_t offset = saved - input_.data();
    line_noted_[offset / kLine] = true;
    return address + (kLine - offset % kLine);
  });
  noted_.clear();
  for (const Region& region : regions_) {
    bool extends = false;
    for (size_t at = 0; at < region.size; at += kLine) {
      const bool noted = line_noted_[(region.snapshot_offset + at) / kLine];
      if (noted && !extends) noted_.push_back({region.begin + at, 0, region.snapshot_offset + at});
      if (noted) noted_.back().size += kLine;
      extends = noted;
    }
  }
}

void Memory::RestoreNoted() {
  for (const Run& run : noted_) std::memcpy(run.begin, &input_[run.snapshot_offset], run.size);
}

bool Memory::Equals(const Snapshot& snapshot) const {
  return std::ranges::all_of(regions_, [&](const Region& region) {
    return std::memcmp(region.begin, &snapshot[region.snapshot_offset], region.size) == 0;
  });
}

void Memory::ForEachDifference(const Snapshot& snapshot, const Visitor& visit) const {
  for (const Region& region : regions_) {
    const std::byte* saved = &snapshot[region.snapshot_offset];
    for (size_t at = 0; at < region.size;) {
      const size_t end = std::min(region.size, at + kBlock);
      if (std::memcmp(region.begin + at, saved + at, end - at) == 0) at = end;
      while (at < end) {
        if (region.begin[at] == saved[at]) {
          ++at;
          continue;
        }
        const std::byte* next = visit(region.begin + at, saved + at);
        if (next == nullptr) return;
        at = next - region.begin;
      }
    }
  }
}

void Memory::Locate(const std::byte* address, Difference& difference) const {
  difference.offset = address - code_area_;
  if (const Region* region = Find(address)) difference.area = region->area;
}

}  // namespace simdgym::harness
