#include "syncer/util/change_signal.hpp"

#include <utility>

namespace syncer {

void ChangeSignal::raise() {
  const std::scoped_lock lock(mutex_);
  ++count_;
  raised_.notify_all();
}

bool ChangeSignal::await(std::uint64_t& seen, Duration longest, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  raised_.wait_for(lock, stop, longest, [&] { return count_ != seen; });
  return std::exchange(seen, count_) != count_;
}

bool pause_for(Duration duration, const std::stop_token& stop) {
  std::uint64_t seen = 0;
  ChangeSignal().await(seen, duration, stop);
  return !stop.stop_requested();
}

}  // namespace syncer
