#include "support/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cstdint>

namespace simdgym {
namespace {

// A peer that does not read for this long counts as gone.
constexpr std::chrono::seconds kSendPatience{30};

absl::Status PeerGone() { return absl::AbortedError("the process ended"); }

}  // namespace

absl::Status Channel::Send(std::string_view message, const Cancelled& cancelled) {
  const auto size = static_cast<uint32_t>(message.size());
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  frame.append(message);
  int silent_polls = 0;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count =
        send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = socket_.get(), .events = POLLOUT, .revents = 0};
      if (poll(&writable, 1, kCancelPollInterval.count()) > 0) continue;
      if (cancelled()) return CancelledError();
      if (++silent_polls * kCancelPollInterval > kSendPatience) return PeerGone();
    } else if (errno != EINTR) {
      return PeerGone();
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Channel::Receive(Clock::time_point deadline, const Cancelled& cancelled,
                                             uint32_t max_bytes) {
  uint32_t size = 0;
  RETURN_IF_ERROR(Fill(&size, sizeof size, deadline, cancelled));
  if (size > max_bytes) return PeerGone();
  std::string message(size, '\0');
  RETURN_IF_ERROR(Fill(message.data(), size, deadline, cancelled));
  return message;
}

absl::Status Channel::Fill(void* buffer, size_t size, Clock::time_point deadline,
                           const Cancelled& cancelled) {
  for (size_t filled = 0; filled < size;) {
    pollfd readable{.fd = socket_.get(), .events = POLLIN, .revents = 0};
    const bool is_ready = poll(&readable, 1, kCancelPollInterval.count()) > 0;
    // A peer that sends a byte now and then is as late as a silent one.
    if (!is_ready || filled > 0) {
      if (cancelled()) return CancelledError();
      if (Clock::now() > deadline) return absl::DeadlineExceededError("out of time");
    }
    if (!is_ready) continue;
    const ssize_t count = read(socket_.get(), static_cast<char*>(buffer) + filled, size - filled);
    if (count > 0) {
      filled += count;
    } else if (count == 0 || errno != EINTR) {
      return PeerGone();
    }
  }
  return absl::OkStatus();
}

}  // namespace simdgym
