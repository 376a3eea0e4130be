#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "syncer/util/write_fence.hpp"

namespace syncer {

/// Tells one piece of work when it must end before it is done.
class Cancellation {
 public:
  explicit Cancellation(std::shared_ptr<WriteFence> fence) : fence_(std::move(fence)) {}

  /// For a part of that work, which can also be given up by itself.
  explicit Cancellation(const Cancellation* whole) : fence_(whole->fence_), whole_(whole) {}

  void give_up() { is_given_up_ = true; }
  [[nodiscard]] bool is_given_up() const { return is_given_up_; }
  /// Newer work takes its place at that time.
  void supersede_at(Clock::time_point when) { superseded_at_ = when; }
  /// Empty while the work may go on.
  [[nodiscard]] std::string why_cancelled(Clock::time_point now = Clock::now()) const;
  /// Returns false, early, if the work is cancelled or a stop is requested.
  [[nodiscard]] bool sleep(Duration duration) const;
  [[nodiscard]] const std::shared_ptr<WriteFence>& fence() const { return fence_; }

 private:
  std::shared_ptr<WriteFence> fence_;
  const Cancellation* whole_ = nullptr;
  std::atomic<bool> is_given_up_ = false;
  std::atomic<Clock::time_point> superseded_at_ = Clock::time_point::max();
};

}  // namespace syncer
