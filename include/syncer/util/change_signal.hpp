#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>

#include "syncer/util/time.hpp"

namespace syncer {

/// Tells any number of threads that something has changed.
class ChangeSignal {
 public:
  void raise();
  /// Waits until it has been raised since `seen`, which it updates. False if it has not.
  bool await(std::uint64_t& seen, Duration longest, const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any raised_;
  std::uint64_t count_ = 0;
};

/// Returns false, early, if a stop is requested.
bool pause_for(Duration duration, const std::stop_token& stop);

}  // namespace syncer
