// Length-prefixed messages between two processes.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "support/file_descriptor.h"
#include "support/waiting.h"

namespace simdgym {

/// One end of a socket pair. A message is its size as a native uint32, then its bytes.
class Channel {
 public:
  explicit Channel(FileDescriptor socket) : socket_(std::move(socket)) {}

  /// Fails with kAborted if the peer is gone, or with kCancelled while the peer does not read.
  absl::Status Send(std::string_view message, const Cancelled& cancelled = NeverCancelled);

  /// Fails with kAborted if the peer is gone, or with kDeadlineExceeded or kCancelled. The
  /// channel is of no use after a failure.
  absl::StatusOr<std::string> Receive(Clock::time_point deadline, const Cancelled& cancelled,
                                      uint32_t max_bytes = 1U << 30);

  void Close() { socket_.Close(); }

 private:
  absl::Status Fill(void* buffer, size_t size, Clock::time_point deadline,
                    const Cancelled& cancelled);

  FileDescriptor socket_;
};

}  // namespace simdgym
