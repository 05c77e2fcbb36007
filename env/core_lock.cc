#include "env/core_lock.h"

#include <fcntl.h>

#include "env/machine.h"
#include "support/waiting.h"

namespace simdgym {
namespace {

off_t NowMs() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now().time_since_epoch())
      .count();
}

// A length of 0 reaches to the end.
struct flock Range(short type, off_t start, off_t length) {
  struct flock range{};
  range.l_type = type;
  range.l_start = start;
  range.l_len = length;
  return range;
}

void Set(const FileDescriptor& folder, struct flock range) {
  fcntl(folder.get(), F_OFD_SETLK, &range);
}

FileDescriptor FolderOf(int core) {
  return FileDescriptor(open(CoreDirectory(core).c_str(), O_RDONLY | O_CLOEXEC));
}

bool IsHeldByAnother(const FileDescriptor& folder) {
  const off_t lifetime = CoreLock::kLifetime.count();
  struct flock other = Range(F_WRLCK, NowMs() - lifetime, 2 * lifetime);
  return fcntl(folder.get(), F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
}

}  // namespace

std::optional<CoreLock> CoreLock::TryTake(int core) {
  CoreLock lock(FolderOf(core));
  // Locking comes before looking, so two servers cannot both miss the other.
  lock.Renew();
  if (IsHeldByAnother(lock.folder_)) return std::nullopt;
  return lock;
}

bool CoreLock::IsHeld(int core) { return IsHeldByAnother(FolderOf(core)); }

CoreLock::~CoreLock() {
  // Closing is not enough: a child that is being started may hold a copy of the descriptor.
  if (folder_.valid()) Set(folder_, Range(F_UNLCK, 0, 0));
}

void CoreLock::Renew() const {
  const off_t now = NowMs();
  Set(folder_, Range(F_RDLCK, now, 1));
  Set(folder_, Range(F_UNLCK, 0, now));
}

}  // namespace simdgym
