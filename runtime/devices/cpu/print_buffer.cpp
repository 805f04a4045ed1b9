#include "runtime/devices/cpu/print_buffer.h"

#include <algorithm>
#include <tuple>

namespace booth {

void PrintBuffer::add(uint64_t block, uint32_t thread, PrintRecord record,
                      std::atomic<int64_t>& bytes_left) {
  const int64_t bytes = sizeof(Entry) + record.tag.size() + record.text.size();
  if (bytes_left.fetch_sub(bytes, std::memory_order_relaxed) < bytes) {
    ++dropped_;
  } else {
    entries_.push_back({block, thread, std::move(record)});
  }
}

void PrintBuffer::collect(std::span<PrintBuffer* const> buffers, LaunchResult& result) {
  std::vector<Entry*> order;
  for (PrintBuffer* buffer : buffers) {
    for (Entry& entry : buffer->entries_) order.push_back(&entry);
  }
  // One core runs a block, so a thread's entries lie in memory as it printed them.
  std::ranges::sort(
      order, {}, [](const Entry* entry) { return std::tuple(entry->block, entry->thread, entry); });
  result.printed.reserve(order.size());
  for (Entry* entry : order) result.printed.push_back(std::move(entry->record));
  for (PrintBuffer* buffer : buffers) {
    result.dropped_records += buffer->dropped_;
    *buffer = {};
  }
}

}  // namespace booth
