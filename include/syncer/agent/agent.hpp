#pragma once

#include <mutex>

#include "syncer/agent/pull.hpp"

namespace syncer::agent {

/// Syncs again and again, and keeps a status that other threads can read.
class Agent {
 public:
  Agent(Origin origin, plan::Settings settings);

  /// Returns when a stop is requested, after the running helms have finished.
  void run(Duration interval);

  /// It holds no values, diffs or output of helm.
  [[nodiscard]] Json status() const;
  /// The lock that the last good commit was resolved to; null before there is one.
  [[nodiscard]] Json lock() const;
  /// True once the first commit has been looked at, whatever came of it.
  [[nodiscard]] bool is_ready() const;

 private:
  void sync();
  void apply(plan::Planned& planned, const std::string& commit);
  void finish(const std::string& commit, const std::string& state, const Errors& errors,
              const Strings& complaints);
  void update(const Json& fields);

  Origin origin_;
  plan::Settings settings_;
  /// What was last logged, so that a standing fault is not logged on every sync.
  Strings logged_;
  mutable std::mutex mutex_;
  Json status_;
  Json lock_;
};

}  // namespace syncer::agent
