// Reads the text files of a LORE recording.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym {

struct RecordedValue {
  /// Without its trailing underscore.
  std::string name;
  /// A C constant; empty for an array.
  std::string value;
  int rank = 0;
  bool is_char = false;
};

/// The definitions and macros of N_1.h and of N_1.ptrderefout.h. `file` is for errors.
absl::StatusOr<std::vector<RecordedValue>> ReadRecordedValues(const std::string& bytes,
                                                              const std::string& file);

/// The rows of a .dat file, each as `rank` indices, the value as an integer (all 64 bits) and the
/// value as a double.
absl::StatusOr<std::string> PackRecordedArray(const RecordedValue& array, const std::string& bytes,
                                              const std::string& file);

}  // namespace simdgym
