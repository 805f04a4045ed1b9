#include "runtime/scheduler/slots.h"

#include "spool/base/text.h"

namespace booth {
namespace {

template <class Key>
bool is_at_limit(const std::map<Key, uint32_t>& limits, const std::map<Key, uint32_t>& in_use,
                 const Key& key) {
  const auto limit = limits.find(key);
  if (limit == limits.end()) return false;
  const auto used = in_use.find(key);
  return (used == in_use.end() ? 0 : used->second) >= limit->second;
}

bool exceeds(uint64_t wanted, uint64_t in_use, uint64_t capacity) {
  return wanted > 0 && in_use > 0 && wanted + in_use > capacity;
}

}  // namespace

void Slots::set_capacity(Settings settings, unsigned machine_cores, uint64_t machine_memory_bytes) {
  cores_ = settings.cores.value_or(machine_cores);
  memory_bytes_ = settings.memory_bytes.value_or(machine_memory_bytes);
  settings_ = std::move(settings);
}

const std::string* Slots::busy_device(const Needs& needs) const {
  for (const std::string& device : needs.devices) {
    if (is_at_limit(settings_.devices, devices_in_use_, device)) return &device;
  }
  return nullptr;
}

Slots::Lack Slots::lack_for(const Needs& needs) const {
  if (is_at_limit(settings_.initiators, initiators_in_use_, needs.job_class)) {
    return Lack::initiator;
  }
  if (busy_device(needs) != nullptr) return Lack::device;
  if (exceeds(needs.memory_bytes, memory_in_use_, memory_bytes_)) return Lack::memory;
  return exceeds(needs.cores, cores_in_use_, cores_) ? Lack::cores : Lack::nothing;
}

std::string Slots::lack_text(const Needs& needs) const {
  switch (lack_for(needs)) {
    case Lack::initiator: {
      const uint32_t limit = settings_.initiators.at(needs.job_class);
      return fmt::format("for an initiator of class {}, which has {}", needs.job_class,
                         limit == 0 ? "none in the settings" : std::to_string(limit));
    }
    case Lack::device: return fmt::format("for a slot on the device {}", *busy_device(needs));
    case Lack::memory:
      return fmt::format("for {} MiB of memory: running jobs have {} of {}",
                         needs.memory_bytes >> 20, memory_in_use_ >> 20, memory_bytes_ >> 20);
    case Lack::cores:
      return needs.cores == 1 ? "for a free core" : "for " + counted(needs.cores, "free core");
    case Lack::nothing: break;
  }
  return {};
}

void Slots::add(const Needs& needs, int sign) {
  cores_in_use_ += sign * int64_t{needs.cores};
  memory_in_use_ += sign * needs.memory_bytes;
  initiators_in_use_[needs.job_class] += sign;
  for (const std::string& device : needs.devices) devices_in_use_[device] += sign;
}

std::optional<DatasetLocks::Clash> DatasetLocks::clash_with(
    const std::vector<DatasetUse>& uses) const {
  for (const DatasetUse& use : uses) {
    const auto lock = locks_.find(use.name);
    if (lock != locks_.end() && (use.exclusive || lock->second.exclusive)) {
      return Clash{use.name, *lock->second.holders.begin()};
    }
  }
  return std::nullopt;
}

void DatasetLocks::take(int64_t job, const std::vector<DatasetUse>& uses) {
  for (const DatasetUse& use : uses) {
    Lock& lock = locks_[use.name];
    lock.exclusive = lock.exclusive || use.exclusive;
    lock.holders.insert(job);
  }
}

void DatasetLocks::give_back(int64_t job, const std::vector<DatasetUse>& uses) {
  for (const DatasetUse& use : uses) {
    const auto lock = locks_.find(use.name);
    if (lock == locks_.end()) continue;
    lock->second.holders.erase(job);
    if (lock->second.holders.empty()) locks_.erase(lock);
  }
}

}  // namespace booth
