// Cuts a profile's hot loops out of their program, as kernels that can be stepped.
#pragma once

#include "profile/profile.h"

namespace simdgym::profile {

struct HotKernel {
  /// The profile's loop that it is.
  size_t loop;
  v1::Kernel kernel;
};

class HotKernels {
 public:
  HotKernels(Client& client, const Profile& profile, v1::CompileSettings settings,
             std::function<void(const std::string&)> tell)
      : client_(client),
        profile_(profile),
        settings_(std::move(settings)),
        tell_(std::move(tell)) {}

  /// `nest` are loops that lie in each other, from the outside in. Takes the first that can be
  /// replayed, or a later one if a call of that takes long. kFailedPrecondition gives the reason
  /// for the last.
  absl::StatusOr<HotKernel> Load(const std::vector<size_t>& nest);

 private:
  struct Loaded {
    v1::Kernel kernel;
    double call_seconds;
  };

  absl::StatusOr<Loaded> LoadLoop(size_t loop);

  Client& client_;
  const Profile& profile_;
  const v1::CompileSettings settings_;
  const std::function<void(const std::string&)> tell_;
  std::map<size_t, absl::StatusOr<Loaded>> tried_;
};

/// Such as "blur.c:12".
std::string NameOf(const v1::SourceLoop& loop);

}  // namespace simdgym::profile
