#include "support/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>

namespace simdgym {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kScratchPrefix = "simdgym-scratch-";

FileDescriptor TryLock(const fs::path& directory) {
  FileDescriptor fd(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (fd.valid() && flock(fd.get(), LOCK_EX | LOCK_NB) != 0) fd.Close();
  return fd;
}

void RemoveAbandonedScratch(const fs::path& parent) {
  std::error_code error;
  // A folder that was just made may not be locked yet, but then it is empty.
  const auto cutoff = fs::file_time_type::clock::now() - std::chrono::minutes(1);
  for (fs::directory_iterator it(parent, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    std::error_code ignored;
    if (!it->path().filename().string().starts_with(kScratchPrefix)) continue;
    if (it->last_write_time(ignored) > cutoff && fs::is_empty(it->path(), ignored)) continue;
    if (TryLock(it->path()).valid()) fs::remove_all(it->path(), ignored);
  }
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  const FileDescriptor fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd.valid()) return Fault("cannot read {}: {}", path.string(), ErrnoText());
  std::string content;
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t count = read(fd.get(), buffer.data(), buffer.size());
    if (count == 0) return content;
    if (count > 0) {
      content.append(buffer.data(), count);
    } else if (errno != EINTR) {
      return Fault("cannot read {}: {}", path.string(), ErrnoText());
    }
  }
}

std::string ReadFirstLine(const fs::path& path) {
  const std::string content = ReadFile(path).value_or("");
  return content.substr(0, content.find('\n'));
}

absl::Status WriteFile(const fs::path& path, std::string_view content) {
  std::error_code ignored;  // open() reports it.
  fs::create_directories(path.parent_path(), ignored);
  const FileDescriptor fd(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!fd.valid()) return Fault("cannot write {}: {}", path.string(), ErrnoText());
  while (!content.empty()) {
    const ssize_t count = write(fd.get(), content.data(), content.size());
    if (count >= 0) {
      content.remove_prefix(count);
    } else if (errno != EINTR) {
      return Fault("cannot write {}: {}", path.string(), ErrnoText());
    }
  }
  return absl::OkStatus();
}

bool IsUnder(const fs::path& path, const fs::path& folder) {
  const fs::path bare = folder.has_filename() ? folder : folder.parent_path();
  return std::ranges::mismatch(bare, path).in1 == bare.end();
}

std::string StampOf(const fs::path& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return "";
  return fmt::format("{} {} {}.{}", file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

fs::path ProgramDirectory() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

fs::path HarnessPath() { return ProgramDirectory().parent_path() / "lib/libsimdgym-harness.so"; }

absl::StatusOr<ScratchDirectory> ScratchDirectory::Create(fs::path parent) {
  std::error_code error;
  if (parent.empty()) parent = fs::temp_directory_path(error);
  if (error) return Fault("$TMPDIR is not a usable folder: {}", error.message());
  RemoveAbandonedScratch(parent);
  ASSIGN_OR_RETURN(ScratchDirectory directory, CreateFrom(fs::absolute(parent, error) /
                                                          fmt::format("{}XXXXXX", kScratchPrefix)));
  directory.lock_ = TryLock(directory.path_);
  if (!directory.lock_.valid()) {
    return Fault("cannot lock {}: {}", directory.path_.string(), ErrnoText());
  }
  return directory;
}

absl::StatusOr<ScratchDirectory> ScratchDirectory::CreateChild() const {
  static std::atomic<uint64_t> count = 0;
  return CreateFrom(path_ / fmt::format("{}-XXXXXX", ++count));
}

absl::StatusOr<ScratchDirectory> ScratchDirectory::CreateFrom(std::string name_template) {
  if (mkdtemp(name_template.data()) == nullptr) {
    return Fault("cannot create {}: {}", name_template, ErrnoText());
  }
  return ScratchDirectory(name_template);
}

bool ScratchDirectory::Exists() const {
  struct stat named{};
  struct stat locked{};
  if (lstat(path_.c_str(), &named) != 0) return false;
  return !lock_.valid() || (fstat(lock_.get(), &locked) == 0 && locked.st_ino == named.st_ino);
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  if (Exists()) fs::remove_all(path_, ignored);
}

}  // namespace simdgym
