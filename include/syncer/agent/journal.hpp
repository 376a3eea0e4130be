#pragma once

#include "syncer/agent/summary.hpp"

namespace syncer::agent {

/// The recent syncs that changed something, newest first. The sync records keep them, and so does
/// the cache, for when git or a cluster is down.
class Journal {
 public:
  Journal(Cache cache, std::string key);

  /// Adds the entries that it does not have yet.
  void recall(const Json::array_t& stored);
  /// Returns true if the outcome is another than the last one: that is worth telling someone.
  bool enter(const Summary& summary);

  [[nodiscard]] const Json::array_t& entries() const { return entries_; }

 private:
  Cache cache_;
  std::string key_;
  Json::array_t entries_;
};

}  // namespace syncer::agent
