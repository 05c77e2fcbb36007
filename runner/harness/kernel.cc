#include "runner/harness/kernel.h"

#include <alloca.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <cfenv>
#include <chrono>
#include <cstdio>
#include <vector>

#include "runner/harness/guard.h"
#include "runner/harness/system.h"

namespace simdgym::harness {
namespace {

// The mode that holds whatever the kernel sets, or kProgramRounding.
int forced_rounding = Kernel::kProgramRounding;

// Padding that a kernel copies from its locals must not depend on what ran before.
[[gnu::noinline]] void ClearStackBelow() {
  std::array<char, size_t{64} << 10> stack;
  explicit_bzero(stack.data(), stack.size());
}

}  // namespace

Reply Kernel::Load(abi::Slot slot, std::string_view image) {
  const auto header = Take<ImageHeader>(image);
  const std::string_view content = image.substr(0, header.content_bytes);
  std::string_view fixups = image.substr(content.size(), header.fixup_count * sizeof(Fixup));
  std::vector<uintptr_t> imports;
  for (std::string_view names = image.substr(content.size() + fixups.size()); !names.empty();
       names.remove_prefix(names.find('\0') + 1)) {
    const char* const name = names.data();  // NOLINT(*-stringview-data-usage)
    void* address = substitutes_ ? substitutes_(name, slot) : nullptr;
    if (address == nullptr) address = dlsym(RTLD_DEFAULT, name);
    if (address == nullptr) {
      return {.problem = Problem::kUnknownSymbol, .number = static_cast<int64_t>(imports.size())};
    }
    imports.push_back(reinterpret_cast<uintptr_t>(address));
  }

  std::byte* const start = code_area_ + abi::OffsetOf(slot);
  Protect(start, content.size(), PROT_READ | PROT_WRITE);
  std::memcpy(start, content.data(), content.size());
  while (!fixups.empty()) {
    const auto fixup = Take<Fixup>(fixups);
    uintptr_t value = 0;
    std::memcpy(&value, start + fixup.offset, sizeof value);
    value += fixup.import == Fixup::kInProgram
                 ? reinterpret_cast<uintptr_t>(start) - header.linked_at
                 : imports[fixup.import];
    std::memcpy(start + fixup.offset, &value, sizeof value);
  }
  Protect(start, content.size(), PROT_READ | PROT_EXEC);
  __builtin___clear_cache(reinterpret_cast<char*>(start),
                          reinterpret_cast<char*>(start) + content.size());
  loaded_[static_cast<size_t>(slot)] = {start + header.entry, content.size() / abi::CopiesIn(slot)};
  return {};
}

[[gnu::noinline]] void Kernel::CallOnStack(const std::byte* top, abi::Slot slot,
                                           size_t copy) const {
  const auto* const frame = static_cast<std::byte*>(__builtin_frame_address(0));
  void* volatile padding = alloca(top == nullptr ? 1 : frame - top);
  Call(slot, 1, copy);
  static_cast<void>(padding);
}

void Kernel::RunAlone(abi::Slot slot) const {
  reinterpret_cast<void (*)()>(loaded_[static_cast<size_t>(slot)].entry)();
}

uint64_t Kernel::Trace() const {
  simdgym_trace_signature = 0;
  RunAlone(abi::Slot::kTracer);
  return simdgym_trace_signature;
}

Reply Kernel::RunFromInput(abi::Slot slot, double time_limit_s, int rounding) {
  memory_.RestoreAll();
  return Run(time_limit_s, rounding, [&] {
    if (slot == abi::Slot::kTracer) {
      Trace();
    } else {
      Call(slot, 1);
    }
  });
}

Reply Kernel::Run(double time_limit_s, int rounding, const std::function<void()>& call) {
  double elapsed_ns = 0;
  forced_rounding = rounding;
  Reply reply = Guarded(time_limit_s, [&] {
    simdgym_keep_rounding();
    const double start = NowNs();
    ClearStackBelow();
    call();
    elapsed_ns = NowNs() - start;
    std::fflush(nullptr);  // Buffered output is I/O too; this makes it show.
  });
  forced_rounding = kProgramRounding;
  // No output: vector code may call `log` for lanes that are masked off.
  errno = 0;
  reply.baseline_ns = elapsed_ns;
  return reply;
}

double NowNs() {
  return std::chrono::duration<double, std::nano>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

}  // namespace simdgym::harness

void simdgym_keep_rounding() {
  using simdgym::harness::forced_rounding;
  if (forced_rounding != simdgym::harness::Kernel::kProgramRounding)
    std::fesetround(forced_rounding);
}
