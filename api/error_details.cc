#include "api/error_details.h"

#include "api/protocol.h"

namespace simdgym {

absl::Status WithDetails(absl::Status error, const v1::ErrorDetails& details) {
  if (details.ByteSizeLong() > 0) {
    const std::string bytes = details.SerializeAsString();
    error.SetPayload(kErrorDetailsKey, absl::Cord(bytes));
  }
  return error;
}

v1::ErrorDetails DetailsOf(const absl::Status& error) {
  v1::ErrorDetails details;
  details.ParseFromString(std::string(error.GetPayload(kErrorDetailsKey).value_or(absl::Cord())));
  return details;
}

}  // namespace simdgym
