#pragma once

#include <functional>
#include <memory>

#include "spool/base/files.h"
#include "spool/store/records.h"

namespace booth {

/// Names this run of the machine. What was not synced in another may be lost.
int64_t this_boot();

/// A pipe from an initiator to the scheduler that outlives both: a ring in a shared file. Writing
/// takes no system call, so a step can be written down before it starts at no cost, and the
/// scheduler can commit many at once. It does not outlive the machine.
class Journal {
 public:
  struct Entry {
    JobId job = 0;
    std::string message;
  };
  /// Whose results the initiator's working file holds.
  struct Owner {
    JobId job = 0;
    uint64_t stint = 0;
  };

  static Result<Journal> create(const Path& file);
  /// Refuses one of another boot or format.
  static Result<Journal> open(const Path& file);

  /// `await_reader` must return once all that is written has been released.
  void write(JobId job, std::string_view message, const std::function<void()>& await_reader);
  /// True once after each `ask_for_bell`, when there is something to read.
  bool take_bell_request();
  void set_owner(Owner owner);

  /// None when all is read. An Error means that the ring was overwritten.
  Result<std::optional<Entry>> read();
  bool has_unread() const;
  uint64_t position() const { return position_; }
  void seek(uint64_t position) { position_ = position; }
  /// Lets the writer reuse what has been read. Call it once `position` is committed.
  void release();
  /// False if there is something to read already.
  bool ask_for_bell();
  Owner owner() const;

 private:
  struct Shared;
  struct Unmap {
    void operator()(Shared* shared) const;
  };
  static Result<Journal> map(const Descriptor& file, const Path& path);

  std::unique_ptr<Shared, Unmap> shared_;
  uint64_t position_ = 0;
  std::optional<std::string> partial_;
};

}  // namespace booth
