// Keeps the servers of one machine off each other's cores.
#pragma once

#include <chrono>
#include <optional>

#include "support/file_descriptor.h"

namespace simdgym {

/// A lock that lapses unless it is renewed, so that a suspended server holds nobody up for long.
///
/// It is a lock on one byte of the core's folder in /sys, which every user can open. The byte's
/// position is the time of the last renewal.
class CoreLock {
 public:
  static constexpr std::chrono::milliseconds kLifetime{2000};

  /// Nothing if another server holds the core. Where locks do not work, this always succeeds.
  static std::optional<CoreLock> TryTake(int core);

  /// By any server, also this one.
  static bool IsHeld(int core);

  CoreLock(CoreLock&&) = default;
  CoreLock& operator=(CoreLock&&) = delete;
  ~CoreLock();

  void Renew() const;

 private:
  explicit CoreLock(FileDescriptor folder) : folder_(std::move(folder)) {}

  FileDescriptor folder_;
};

}  // namespace simdgym
