#pragma once

#include "syncer/agent/summary.hpp"

namespace syncer::agent {

/// The recent syncs that changed something, newest first. The sync records keep them; the cache
/// keeps those that never got as far as a cluster.
class Journal {
 public:
  Journal(Cache cache, std::string key);

  /// Adds the entries that it does not have yet.
  void recall(const Json::array_t& stored);
  /// Returns true if the outcome is another than the last one: that is worth telling someone.
  bool enter(const Summary& summary);
  /// The entries are in the clusters now.
  void mark_saved() const;

  [[nodiscard]] const Json::array_t& entries() const { return entries_; }

 private:
  Cache cache_;
  std::string key_;
  Json::array_t entries_;
};

}  // namespace syncer::agent
