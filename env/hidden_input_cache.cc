#include "env/hidden_input_cache.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "support/hash.h"

namespace simdgym {
namespace {

constexpr size_t kSecretBytes = 32;

}  // namespace

absl::StatusOr<std::shared_ptr<const HiddenInputs>> HiddenInputCache::For(
    const Subject& subject, WarmKernel& kernel, const Cancelled& cancelled) {
  const auto search = [&]() -> absl::StatusOr<std::shared_ptr<const HiddenInputs>> {
    if (auto recent = recent_.Find(subject.key)) return recent;
    internal::WorkerRequest request;
    request.mutable_build_reference();
    ASSIGN_OR_RETURN(const internal::WorkerResponse built, kernel.Run(request, cancelled));
    ASSIGN_OR_RETURN(const Cores::Lease lease, cores_.LeaseForCompiling(cancelled));
    Stopwatch stopwatch;
    ASSIGN_OR_RETURN(const auto host, kernel.StartHost(Host::Capture, lease.core(), cancelled));
    ASSIGN_OR_RETURN(HiddenInputs found,
                     FindHiddenInputs(*host, built.reference(), SeedFor(subject), cancelled));
    spdlog::debug("kernel {}: found {} hidden inputs, of {} bytes, in {:.1f} ms", subject.kernel_id,
                  found.inputs.size(), found.Bytes(), stopwatch.LapMs());
    auto inputs = std::make_shared<const HiddenInputs>(std::move(found));
    recent_.Put(subject.key, inputs, inputs->Bytes());
    return inputs;
  };
  return searches_.Run(subject.key, cancelled, search);
}

uint64_t HiddenInputCache::SeedFor(const Subject& subject) {
  std::call_once(has_secret_, [&] {
    if (const auto stored = store_.Find<internal::Secret>("")) secret_ = stored->bytes();
    if (!secret_.empty()) return;
    secret_.resize(kSecretBytes);
    SIMDGYM_ASSERT(getentropy(secret_.data(), secret_.size()) == 0);
    internal::Secret record;
    record.set_bytes(secret_);
    store_.Put("", record);
  });
  return std::stoull(HashOf({secret_, subject.kernel_id}).substr(0, 2 * sizeof(uint64_t)), nullptr,
                     16);
}

}  // namespace simdgym
