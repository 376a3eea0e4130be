#pragma once

#include <future>

#include "syncer/state/move.hpp"

namespace syncer::apply {

/// Writes the sync records in the background, each cluster's in order, so that nothing waits for a
/// slow cluster but its own work. One thread drives it, and its destructor waits for the writes.
class RecordWrites {
 public:
  /// What a cluster has once a write has ended.
  struct Stored {
    std::string resource_version;
    /// Set until the state has been moved to the present `stateNamespace`.
    std::optional<state::LeftBehind> left_behind;
    std::optional<Error> error;
  };
  using Write = std::shared_future<Stored>;

  /// Goes on from what was read, which must have been after the last write ended.
  void start_from(const std::string& cluster, Stored read);
  void write(Result<kube::Writer> client, state::StatePlace place, state::SyncRecord record);
  /// The last write has failed, or the state is yet to be moved.
  [[nodiscard]] bool is_owed(const std::string& cluster) const;

  /// The error of the last write if that has ended, and only once.
  [[nodiscard]] std::optional<Error> take_error(const std::string& cluster);
  [[nodiscard]] bool is_idle() const;

  /// By cluster. Any thread may wait on a copy.
  [[nodiscard]] const std::map<std::string, Write>& last() const { return last_; }

 private:
  std::map<std::string, Write> last_;
  std::set<std::string> unreported_;
};

}  // namespace syncer::apply
