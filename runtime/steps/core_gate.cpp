#include "runtime/steps/core_gate.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace booth {
namespace {

// Readers would starve a writer of `cores`, so everyone queues at `turnstile` first.
constexpr off_t turnstile = 0;
constexpr off_t cores = 1;

void set_lock(const Descriptor& file, off_t byte, short type) {
  const struct flock lock{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  BOOTH_ASSERT(TEMP_FAILURE_RETRY(fcntl(file.get(), F_SETLKW, &lock)) == 0);
}

}  // namespace

Result<CoreGate> CoreGate::open() {
  CoreGate gate;
  gate.locks_ = Descriptor(memfd_create("booth-cores", MFD_CLOEXEC));
  if (!gate.locks_) return os_error("make a lock for timed launches");
  return gate;
}

void CoreGate::enter(short lock) const {
  set_lock(locks_, cores, F_UNLCK);
  set_lock(locks_, turnstile, F_WRLCK);
  set_lock(locks_, cores, lock);
  set_lock(locks_, turnstile, F_UNLCK);
}

void CoreGate::share() const { enter(F_RDLCK); }
void CoreGate::take_alone() const { enter(F_WRLCK); }

}  // namespace booth
