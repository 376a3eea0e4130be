#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace syncer {

/// Calls `work` with each index below `count`, on up to `workers` threads.
void parallel_for(std::size_t count, int workers, const std::function<void(std::size_t)>& work);

/// Computes the value of each key once, however many threads ask for it.
template <typename Value>
class Memo {
 public:
  template <typename Compute>
  const Value& get(const std::string& key, const Compute& compute) {
    Slot* slot = nullptr;
    {
      const std::scoped_lock lock(mutex_);
      slot = &slots_[key];
    }
    const std::scoped_lock lock(slot->mutex);
    if (!slot->value) {
      slot->value = std::make_unique<Value>(compute());
    }
    return *slot->value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Value> value;
  };
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
};

}  // namespace syncer
