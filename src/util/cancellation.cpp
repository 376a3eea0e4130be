#include "syncer/util/cancellation.hpp"

#include "syncer/util/shutdown.hpp"

namespace syncer {

std::string Cancellation::why_cancelled(Clock::time_point now) const {
  if (is_given_up_) {
    return "syncer gave it up";
  }
  if (whole_ != nullptr) {
    return whole_->why_cancelled(now);
  }
  if (!fence_->is_open()) {
    return "syncer lost the Lease";
  }
  if (grace_period_is_over()) {
    return "the grace period ran out";
  }
  return now >= superseded_at_.load() ? "newer inputs superseded it" : "";
}

bool Cancellation::sleep(Duration duration) const {
  const auto end = Clock::now() + duration;
  while (why_cancelled().empty()) {
    const auto left = std::chrono::ceil<Duration>(end - Clock::now());
    if (!sleep_unless_stopped(std::min(left, Duration(100)))) {
      return false;
    }
    if (Clock::now() >= end) {
      return true;
    }
  }
  return false;
}

}  // namespace syncer
