// Everything that depends on the instruction set: x86-64 first, then the portable fallback.
// Defining SIMDGYM_PORTABLE selects the fallback on any machine.
#pragma once

#include <array>
#include <cfenv>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <string>
#include <string_view>

#if defined(__x86_64__) && !defined(SIMDGYM_PORTABLE)

#include <cpuid.h>
#include <xmmintrin.h>

namespace simdgym::arch {

inline constexpr std::string_view kTargetFlag = "-march=";
/// What a command with no such flag compiles for.
inline constexpr std::array kDefaultTargetFlags = {"-march=x86-64", "-mtune=generic"};

/// Whether the compiler may use a CPU feature unasked. Hypervisors hide many of the others.
inline bool CompilerUsesFeature(std::string_view feature) {
  for (const std::string_view prefix : {"sse", "ssse", "avx", "fma", "f16c", "xop", "gfni", "bmi",
                                        "tbm", "lzcnt", "popcnt", "movbe", "egpr", "ndd"}) {
    if (feature.starts_with(prefix)) return true;
  }
  return false;
}

/// A steady counter, read after all earlier instructions and before all later ones.
inline uint64_t Ticks() {
  uint32_t low = 0;
  uint32_t high = 0;
  asm volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
  return uint64_t{high} << 32 | low;
}

inline constexpr bool kHasQuietProbe = true;

inline constexpr uint64_t kProbeRounds = 96;

/// The ticks that a fixed number of cycles takes, whatever else the core does.
[[gnu::always_inline]] inline double TimeMultiplyChain() {
  uint64_t rounds = kProbeRounds;
  uint64_t product = 3;
  const uint64_t start = Ticks();
  asm volatile(".p2align 6; 1: .rept 8; imul %1, %1; .endr; dec %0; jnz 1b"
               : "+r"(rounds), "+r"(product)
               :
               : "cc");
  return static_cast<double>(Ticks() - start);
}

/// The time of a block of nops over that of a chain of multiplies. The nops need the core's whole
/// width and the chain almost none of it, so the ratio rises when the other hardware thread is
/// busy, and does not move with the clock frequency.
[[gnu::noinline]] inline double ReadQuietProbe() {
  const double chain = TimeMultiplyChain();
  uint64_t rounds = kProbeRounds;
  const uint64_t start = Ticks();
  asm volatile(".p2align 6; 1: .rept 120; nop; .endr; dec %0; jnz 1b" : "+r"(rounds) : : "cc");
  return static_cast<double>(Ticks() - start) / chain;
}

inline std::array<uint32_t, 4> Cpuid(uint32_t leaf) {
  std::array<uint32_t, 4> r{};
  __get_cpuid_count(leaf, 0, &r[0], &r[1], &r[2], &r[3]);  // NOLINT(*-container-data-pointer)
  return r;
}

/// AMD's cores cap the work per cycle after a spell of light work, and when power is short. CLWB
/// came with Zen 2, the first whose vector units are as wide as PushThrottle assumes.
inline bool HasThrottle() {
  static const bool has =
      __builtin_cpu_is("amd") && __builtin_cpu_supports("avx") && (Cpuid(7)[1] & bit_CLWB) != 0;
  return has;
}

/// Keeps the vector units busy for about 10 us, which lifts the cap if done half of the time.
/// Returns its time over that of the multiply chain: 13 at five cycles a round. Only if
/// HasThrottle.
[[gnu::noinline]] inline double PushThrottle() {
  alignas(64) static std::array<float, 96> zeros{};
  uint64_t rounds = 6000;
  const uint64_t start = Ticks();
  asm volatile(
      "vzeroall; .p2align 6; 1:"
      ".irp i,0,1,2,3,4,5,6,7;"
      "vmulps 32*\\i(%1), %%ymm2, %%ymm0; vaddps %%ymm2, %%ymm2, %%ymm1; .endr;"
      ".irp i,8,9,10,11; vmovaps %%ymm2, 32*\\i(%1); .endr;"
      "dec %0; jnz 1b; vzeroupper"
      : "+r"(rounds)
      : "r"(zeros.data())
      : "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
        "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  const auto ticks = static_cast<double>(Ticks() - start);
  return ticks / TimeMultiplyChain();
}

inline constexpr unsigned kDenormalFlag = 0x2;

inline void ClearFloatFlags() {
  std::feclearexcept(FE_ALL_EXCEPT);
  _mm_setcsr(_mm_getcsr() & ~kDenormalFlag);
}

/// The raised flags that mean values have left the range in which arithmetic has its usual speed.
inline unsigned AbnormalFloatFlags() {
  return std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) | (_mm_getcsr() & kDenormalFlag);
}

/// The rounding mode, the treatment of denormals and the traps, of both kinds of float unit.
inline uint32_t FloatControl() {
  constexpr unsigned kFlags = 0x3f;
  uint16_t x87 = 0;
  asm volatile("fnstcw %0" : "=m"(x87));
  return uint32_t{x87} << 16 | (_mm_getcsr() & ~kFlags);
}

/// The vendor, family, model, stepping and instruction sets.
inline std::string CpuSignature() {
  const auto vendor = Cpuid(0);
  std::string signature;
  for (const int index : {1, 3, 2}) {
    signature.append(reinterpret_cast<const char*>(&vendor[index]), sizeof(uint32_t));
  }
  for (const uint32_t word : {Cpuid(1)[0], Cpuid(1)[2], Cpuid(7)[1], Cpuid(7)[2]}) {
    signature.append("-").append(std::to_string(word));
  }
  return signature;
}

}  // namespace simdgym::arch

#else

#include <fstream>

namespace simdgym::arch {

inline constexpr std::string_view kTargetFlag = "-mcpu=";
inline constexpr std::array kDefaultTargetFlags = {"-mcpu=generic"};

inline bool CompilerUsesFeature(std::string_view /*feature*/) { return true; }

inline uint64_t Ticks() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

inline constexpr bool kHasQuietProbe = false;
inline double ReadQuietProbe() { return 1; }
inline bool HasThrottle() { return false; }
inline double PushThrottle() { return 0; }

inline void ClearFloatFlags() { std::feclearexcept(FE_ALL_EXCEPT); }
inline unsigned AbnormalFloatFlags() { return std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT); }
inline uint32_t FloatControl() { return std::fegetround(); }

inline std::string CpuSignature() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::string signature;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    for (const std::string_view key : {"CPU ", "Features", "model", "isa", "uarch", "revision"}) {
      if (line.starts_with(key)) signature.append(line).append(";");
    }
  }
  return signature;
}

}  // namespace simdgym::arch

#endif
