#include "runtime/scheduler/journal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "spool/base/hash.h"

namespace booth {
namespace {

// Raise it with any change to this file's layout or to runtime/steps/news.h.
constexpr uint64_t journal_format = 1;

// A small member writes about 3 KiB, so this is some eighty of them.
constexpr size_t ring_bytes = 256 << 10;
constexpr size_t most_fragment_bytes = ring_bytes / 2;

struct Fragment {
  JobId job;
  uint32_t bytes;
  uint16_t is_first;
  uint16_t is_last;
};

}  // namespace

struct Journal::Shared {
  uint64_t format;
  int64_t boot;
  std::atomic<JobId> job;
  std::atomic<uint64_t> stint;
  std::atomic<uint64_t> written;
  std::atomic<uint64_t> released;
  std::atomic<bool> wants_bell;
  char ring[ring_bytes];

  void put(uint64_t position, const void* bytes, size_t count) {
    const size_t start = position % ring_bytes, first = std::min(count, ring_bytes - start);
    std::memcpy(ring + start, bytes, first);
    std::memcpy(ring, static_cast<const char*>(bytes) + first, count - first);
  }
  void get(uint64_t position, void* bytes, size_t count) const {
    const size_t start = position % ring_bytes, first = std::min(count, ring_bytes - start);
    std::memcpy(bytes, ring + start, first);
    std::memcpy(static_cast<char*>(bytes) + first, ring, count - first);
  }
};

int64_t this_boot() {
  static const int64_t boot = [] {
    const Result<std::string> id = read_file("/proc/sys/kernel/random/boot_id");
    return std::stoll(content_hash(id ? *id : "").substr(0, 12), nullptr, 16);
  }();
  return boot;
}

void Journal::Unmap::operator()(Shared* shared) const { munmap(shared, sizeof *shared); }

Result<Journal> Journal::map(const Descriptor& file, const Path& path) {
  void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return os_error("map " + path.string());
  Journal journal;
  journal.shared_.reset(static_cast<Shared*>(memory));
  return journal;
}

Result<Journal> Journal::create(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  // With its blocks in hand, it can still be written when the disk is full.
  if (file) errno = posix_fallocate(file.get(), 0, sizeof(Shared));
  if (!file || errno != 0) {
    const Error failure = os_error("create " + path.string());
    if (file) unlink(path.c_str());
    return failure;
  }
  Journal journal = BOOTH_TRY(map(file, path));
  journal.shared_->format = journal_format;
  journal.shared_->boot = this_boot();
  return journal;
}

Result<Journal> Journal::open(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file) return os_error("open " + path.string());
  if (lseek(file.get(), 0, SEEK_END) == sizeof(Shared)) {
    Journal journal = BOOTH_TRY(map(file, path));
    const Shared& shared = *journal.shared_;
    if (shared.format == journal_format && shared.boot == this_boot()) return journal;
  }
  return error("{} is of another boot or release", path.string());
}

void Journal::write(JobId job, std::string_view message,
                    const std::function<void()>& await_reader) {
  Shared& shared = *shared_;
  Fragment fragment{.job = job, .is_first = 1};
  for (;; fragment.is_first = 0) {
    fragment.bytes = std::min(message.size(), most_fragment_bytes);
    fragment.is_last = fragment.bytes == message.size();
    const uint64_t start = shared.written;
    const uint64_t end = start + sizeof fragment + fragment.bytes;
    while (end - shared.released > ring_bytes) await_reader();
    shared.put(start, &fragment, sizeof fragment);
    shared.put(start + sizeof fragment, message.data(), fragment.bytes);
    shared.written = end;
    message.remove_prefix(fragment.bytes);
    if (fragment.is_last) break;
  }
  // A crash loses the fragments that were released, so nothing may follow until all are safe.
  while (!fragment.is_first && shared.released != shared.written) await_reader();
}

bool Journal::take_bell_request() {
  return shared_->wants_bell && shared_->wants_bell.exchange(false);
}

void Journal::set_owner(Owner owner) {
  shared_->job = 0;
  shared_->stint = owner.stint;
  shared_->job = owner.job;
}

Journal::Owner Journal::owner() const { return {shared_->job, shared_->stint}; }

bool Journal::has_unread() const { return shared_->written != position_; }

Result<std::optional<Journal::Entry>> Journal::read() {
  for (uint64_t unread = 0; (unread = shared_->written - position_) > 0;) {
    Fragment fragment{};
    shared_->get(position_, &fragment, sizeof fragment);
    if (unread > ring_bytes || unread < sizeof fragment + fragment.bytes) {
      position_ += unread;
      return error("the journal is damaged");
    }
    if (fragment.is_first) partial_.emplace();
    if (partial_) {
      const size_t start = partial_->size();
      partial_->resize(start + fragment.bytes);
      shared_->get(position_ + sizeof fragment, partial_->data() + start, fragment.bytes);
    }
    position_ += sizeof fragment + fragment.bytes;
    if (fragment.is_last && partial_) {
      return std::optional(Entry{fragment.job, *std::exchange(partial_, std::nullopt)});
    }
  }
  return std::optional<Entry>();
}

void Journal::release() { shared_->released = position_; }

bool Journal::ask_for_bell() {
  shared_->wants_bell = true;
  return !has_unread();
}

}  // namespace booth
