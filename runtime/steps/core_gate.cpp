#include "runtime/steps/core_gate.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace booth {
namespace {

// Readers would starve a writer of `cores`, so while one waits, everyone queues at `turnstile`.
// Only its holder changes the flag that says so.
constexpr off_t turnstile = 0;
constexpr off_t cores = 1;

/// False if a signal's handler ran first.
bool set_lock(const Descriptor& file, off_t byte, short type) {
  const struct flock lock{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  if (fcntl(file.get(), F_SETLKW, &lock) == 0) return true;
  BOOTH_ASSERT(errno == EINTR);
  return false;
}

}  // namespace

Result<CoreGate> CoreGate::open(const Path& lock_file) {
  const auto failure = [&] { return os_error("open " + lock_file.string()); };
  CoreGate gate;
  gate.locks_ = Descriptor(::open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!gate.locks_) return failure();
  // On a full disk, a store to a hole in the file would be a SIGBUS.
  errno = posix_fallocate(gate.locks_.get(), 0, sizeof *gate.wanted_);
  if (errno != 0) return failure();
  void* const flag =
      mmap(nullptr, sizeof *gate.wanted_, PROT_READ | PROT_WRITE, MAP_SHARED, gate.locks_.get(), 0);
  if (flag == MAP_FAILED) return failure();
  gate.wanted_.reset(static_cast<std::atomic<uint32_t>*>(flag));
  return gate;
}

void CoreGate::Unmap::operator()(std::atomic<uint32_t>* flag) const { munmap(flag, sizeof *flag); }

bool CoreGate::enter(Hold hold) const {
  const bool queues = hold == Hold::alone || is_wanted();
  if (!queues && hold_ == Hold::shared) return true;
  leave();
  if (queues) {
    if (!set_lock(locks_, turnstile, F_WRLCK)) return false;
    *wanted_ = hold == Hold::alone ? 1 : 0;
  }
  if (set_lock(locks_, cores, hold == Hold::alone ? F_WRLCK : F_RDLCK)) hold_ = hold;
  if (queues) {
    *wanted_ = 0;
    set_lock(locks_, turnstile, F_UNLCK);
  }
  return hold_ == hold;
}

bool CoreGate::share_unless_interrupted() const { return enter(Hold::shared); }

void CoreGate::share() const {
  while (!enter(Hold::shared)) continue;
}

void CoreGate::take_alone() const {
  while (!enter(Hold::alone)) continue;
}

void CoreGate::leave() const {
  if (std::exchange(hold_, Hold::none) != Hold::none) set_lock(locks_, cores, F_UNLCK);
}

}  // namespace booth
