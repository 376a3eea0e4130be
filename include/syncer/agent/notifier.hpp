#pragma once

#include <deque>

#include "syncer/agent/summary.hpp"

namespace syncer::agent {

/// Posts notifications in order, on a thread of its own, so that a slow receiver delays no sync.
class Notifier {
 public:
  /// With no URL it does nothing.
  explicit Notifier(std::string url) : url_(std::move(url)) {}

  void tell(const Summary& summary);

 private:
  void deliver(const std::stop_token& stop);

  std::string url_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::string> bodies_;
  /// When it is stopped, it still tries each remaining body.
  std::jthread thread_;
};

}  // namespace syncer::agent
