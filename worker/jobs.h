// What a worker does for the server: everything that needs LLVM.
#pragma once

#include <filesystem>
#include <memory>

#include "compiler/hinted_unit.h"
#include "nests/transform.h"
#include "runner/image_linker.h"
#include "simdgym/internal/worker.pb.h"
#include "support/lru_cache.h"

namespace simdgym {

class Jobs {
 public:
  internal::WorkerResponse Run(const internal::WorkerRequest& request);

 private:
  absl::Status Dispatch(const internal::WorkerRequest& request, internal::WorkerResponse& response);
  absl::StatusOr<v1::ListLoopsResponse> Analyze(const std::filesystem::path& directory,
                                                const internal::WorkerRequest::Analyze& job);
  absl::StatusOr<internal::Program> BuildProgram(const std::filesystem::path& directory,
                                                 const internal::Unit& unit);
  static absl::StatusOr<internal::SurveyProgram> BuildSurvey(
      const std::filesystem::path& directory, const internal::WorkerRequest::Analyze& job);
  absl::StatusOr<internal::LinkedVariant> BuildImage(const std::filesystem::path& directory,
                                                     const internal::Unit& unit,
                                                     const Changes& changes, abi::Slot slot);
  absl::StatusOr<internal::LinkedVariant> BuildRewrite(const std::filesystem::path& directory,
                                                       const internal::Unit& unit,
                                                       const std::string& rewrite);
  absl::StatusOr<internal::Reference> BuildReference(const std::filesystem::path& directory,
                                                     const internal::Unit& unit);
  absl::StatusOr<Changes> ChangesOf(const v1::Variant& variant,
                                    const std::filesystem::path& directory,
                                    const internal::Unit& unit);

  absl::StatusOr<std::shared_ptr<nests::Transformer>> NestsIn(
      const std::filesystem::path& directory, const internal::Unit& unit);
  absl::StatusOr<std::shared_ptr<internal::Unit>> UnitIn(const std::filesystem::path& directory);
  absl::StatusOr<std::shared_ptr<ImageLinker>> LinkerIn(const std::filesystem::path& directory);

  // By directory. They only save reading and parsing the files again.
  static constexpr size_t kCachedKernels = 32;
  LruCache<internal::Unit> units_{kCachedKernels};
  LruCache<nests::Transformer> nests_{kCachedKernels};
  LruCache<ImageLinker> linkers_{kCachedKernels};
};

}  // namespace simdgym
