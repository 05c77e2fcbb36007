#include "runner/harness/data_pages.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "runner/harness/guard.h"
#include "runner/harness/system.h"

namespace simdgym::harness {
namespace {

using Run = std::span<std::byte>;

constexpr size_t kMaxPages = 512;
// Each run costs a system call to move. The longest are those that loops walk through.
constexpr size_t kMaxRuns = 16;
// By then a long call has shown what its loops use.
constexpr double kWatchSeconds = 0.05;
// Many pages take long to move, and differ less from set to set.
constexpr size_t kBytesMovedPerLayout = size_t{128} << 10;
// Linux hands out first the pages that it got back last, so several sets are taken at once.
constexpr size_t kSpareBytes = 8 * kBytesMovedPerLayout;
constexpr size_t kMaxSpareSets = 8;

// The handler of faults may use none of the program's memory, not even its libraries' variables.
struct {
  std::vector<Run> watched;
  size_t page_bytes;
  std::array<std::byte*, kMaxPages> pages;
  size_t count;
} watch;

std::byte* PageOf(const void* address) {
  const auto number = reinterpret_cast<uintptr_t>(address);
  return reinterpret_cast<std::byte*>(number - number % watch.page_bytes);
}

bool NoteUse(const std::byte* address) {
  const auto holds = [&](Run run) {
    return run.data() <= address && address < std::to_address(run.end());
  };
  if (std::ranges::none_of(watch.watched, holds)) return false;
  Protect(PageOf(address), watch.page_bytes, PROT_READ | PROT_WRITE);
  if (watch.count == kMaxPages) Interrupt({.problem = Problem::kOutOfMemory});
  watch.pages[watch.count++] = PageOf(address);
  return true;
}

// All but the thread's own variables, which the handler needs.
std::vector<Run> Watchable(const Memory& memory) {
  const auto [first, last] =
      std::minmax({PageOf(&errno), PageOf(reinterpret_cast<const void*>(pthread_self()))});
  std::vector<Run> runs;
  const auto add = [&](std::byte* begin, std::byte* end) {
    if (begin < end) runs.emplace_back(begin, end);
  };
  for (const Run region : memory.PrivateRegions()) {
    std::byte* const begin = PageOf(region.data());
    add(begin, std::min(std::to_address(region.end()), first));
    add(std::max(begin, last + 2 * watch.page_bytes), std::to_address(region.end()));
  }
  return runs;
}

void SetWatched(int protection) {
  for (const Run run : watch.watched) Protect(run.data(), run.size(), protection);
}

std::vector<Run> LongestRuns(std::span<std::byte*> pages) {
  std::ranges::sort(pages);
  std::vector<Run> runs;
  for (std::byte* page : pages) {
    if (runs.empty() || std::to_address(runs.back().end()) != page) runs.emplace_back(page, page);
    runs.back() = {runs.back().data(), page + watch.page_bytes};
  }
  std::ranges::sort(runs, std::greater(), &Run::size);
  runs.resize(std::min(runs.size(), kMaxRuns));
  return runs;
}

}  // namespace

void DataPages::Find(Memory& memory, const std::function<void()>& call) {
  watch.page_bytes = sysconf(_SC_PAGESIZE);
  watch.watched = Watchable(memory);
  watch.count = 0;
  SetFaultHandler(NoteUse);
  const Reply reply = Guarded(kWatchSeconds, [&] {
    SetWatched(PROT_NONE);
    call();
  });
  SetWatched(PROT_READ | PROT_WRITE);
  SetFaultHandler(nullptr);
  memory.RestoreAll();
  if (reply.problem == Problem::kOutOfMemory) return;
  runs_ = LongestRuns(std::span(watch.pages).first(watch.count));
  for (const Run run : runs_) bytes_ += run.size();
}

bool DataPages::Move() {
  if (bytes_ == 0 || layouts_++ % (1 + bytes_ / kBytesMovedPerLayout) != 0) return false;
  if (spare_.empty()) {
    const size_t bytes = bytes_ * std::clamp<size_t>(kSpareBytes / bytes_, 1, kMaxSpareSets);
    spare_ = {MapPages(bytes, /*at_once=*/true), bytes};
  }
  for (const Run run : runs_) {
    std::memcpy(spare_.data(), run.data(), run.size());
    MovePages(spare_.data(), run.size(), run.data());
    spare_ = spare_.subspan(run.size());
  }
  return true;
}

void DataPages::Finish() {
  if (!spare_.empty()) UnmapPages(spare_.data(), spare_.size());
  spare_ = {};
  layouts_ = 0;
}

}  // namespace simdgym::harness
