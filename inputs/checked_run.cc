#include "inputs/checked_run.h"

#include <array>
#include <csetjmp>
#include <cstring>

namespace simdgym::inputs {
namespace {

using Kind = Site::Kind;

constexpr uint64_t kMaxCopyBytes = uint64_t{64} << 20;

class Run {
 public:
  Run(const CheckedCode& code, LazyMemory& memory, Choices& choices, int64_t max_steps)
      : code_(code), memory_(memory), choices_(choices), max_steps_(max_steps) {
    report_.reached.resize(code.sites.size());
    report_.changed_result.resize(code.sites.size());
    report_.loops.resize(code.loops.size());
  }

  RunReport Execute() {
    // NOLINTNEXTLINE(*-setjmp-longjmp): an exception could not cross the JIT's code
    if (setjmp(escape_) == 0) code_.Run(&Run::Hook, this, scratch_.data());
    for (size_t i = 0; i < code_.loops.size(); ++i) {
      report_.loops[i].has_constant_bound = std::ranges::none_of(
          code_.loops[i].bounds, [&](int slot) { return memory_.slots_read()[slot]; });
    }
    return std::move(report_);
  }

 private:
  static uint64_t Hook(void* context, uint32_t site, uint64_t a, uint64_t b, uint64_t c) {
    Run& run = *static_cast<Run*>(context);
    uint64_t result = 0;
    if (run.Handle(site, a, b, c, result)) return result;
    run.Explain(run.code_.sites[site]);
    std::longjmp(run.escape_, 1);  // NOLINT(*-setjmp-longjmp)
  }

  bool Handle(uint32_t index, uint64_t a, uint64_t b, uint64_t c, uint64_t& result) {
    const Site& site = code_.sites[index];
    if (site.kind == Kind::kFault) return false;
    report_.reached[index] = true;
    if (++report_.steps > max_steps_) {
      report_.too_long = true;
      return false;
    }
    switch (site.kind) {
      case Kind::kLoad:
        return Read(site, a, scratch_.data(), site.bytes);
      case Kind::kStore:
        return Write(index, a, scratch_.data(), site.bytes);
      case Kind::kCopy:
      case Kind::kSet:
        return Copy(index, a, b, c);
      case Kind::kAllocate:
        result = memory_.Allocate(std::min(a, kMaxCopyBytes * 4) * std::min(b, kMaxCopyBytes * 4),
                                  site.is_result);
        return result != 0;
      case Kind::kRange:
        report_.joined_range = memory_.JoinRange(a, b, choices_);
        return !report_.joined_range;
      default:
        if (site.loop < 0) return true;
        RunReport::Loop& loop = report_.loops[site.loop];
        ++(site.kind == Kind::kLoopHead ? loop.heads : loop.iterations);
        return true;
    }
  }

  bool Read(const Site& site, uint64_t address, std::byte* to, int64_t bytes) {
    const std::byte* from = memory_.Touch(address, bytes, site.slot, /*writes=*/false);
    if (from != nullptr) std::memcpy(to, from, bytes);
    return from != nullptr;
  }

  bool Write(uint32_t index, uint64_t address, const std::byte* from, int64_t bytes) {
    const Site& site = code_.sites[index];
    std::byte* to = memory_.Touch(address, bytes, site.slot, /*writes=*/true);
    if (to == nullptr) return false;
    if (site.is_result && !report_.changed_result[index] && memory_.IsOutput(address)) {
      report_.changed_result[index] = std::memcmp(to, from, bytes) != 0;
    }
    std::memcpy(to, from, bytes);
    return true;
  }

  bool Copy(uint32_t index, uint64_t destination, uint64_t source, uint64_t bytes) {
    if (bytes == 0) return true;
    report_.too_long = bytes > kMaxCopyBytes;
    if (report_.too_long) return false;
    const auto size = static_cast<int64_t>(bytes);
    report_.steps += size / 4;
    const Site& site = code_.sites[index];
    std::vector<std::byte> block(bytes, static_cast<std::byte>(source));
    return (site.kind == Kind::kSet || Read(site, source, block.data(), size)) &&
           Write(index, destination, block.data(), size);
  }

  void Explain(const Site& site) {
    report_.stopped_at = &site;
    const bool in_memory = site.kind != Kind::kFault;
    report_.problem = in_memory ? memory_.problem() : site.problem;
    report_.extent = in_memory ? memory_.extent() : site.extent;
    if (report_.too_long) report_.problem = "runs for too long";
    if (report_.joined_range) report_.problem = "compares unrelated pointers";
  }

  const CheckedCode& code_;
  LazyMemory& memory_;
  Choices& choices_;
  const int64_t max_steps_;
  RunReport report_;
  std::array<std::byte, CheckedCode::kScratchBytes> scratch_{};
  std::jmp_buf escape_{};
};

}  // namespace

RunReport RunChecked(const CheckedCode& code, LazyMemory& memory, Choices& choices,
                     int64_t max_steps) {
  return Run(code, memory, choices, max_steps).Execute();
}

}  // namespace simdgym::inputs
