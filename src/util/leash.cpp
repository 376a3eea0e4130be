#include "syncer/util/leash.hpp"

#include "syncer/util/shutdown.hpp"

namespace syncer {

std::string Leash::why_cut() const {
  if (fence_ && !fence_->is_open()) {
    return "syncer lost the Lease";
  }
  if (grace_period_is_over()) {
    return "the grace period ran out";
  }
  return Clock::now() >= superseded_at_.load() ? "newer inputs superseded it" : "";
}

bool Leash::sleep(Duration duration) const {
  const auto end = Clock::now() + duration;
  while (why_cut().empty()) {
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
