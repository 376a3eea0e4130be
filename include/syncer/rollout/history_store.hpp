#pragma once

#include <atomic>

#include "syncer/rollout/journal.hpp"

namespace syncer::rollout {

/// Keeps the journal's history in step with one cluster's ConfigMap. It writes on a thread of its
/// own, so a cluster that is slow delays nothing else. A write that fails is tried again.
class ClusterHistory {
 public:
  /// With no fence it only reads.
  ClusterHistory(Journal& journal, state::StatePlace place, std::shared_ptr<WriteFence> fence)
      : journal_(journal), place_(std::move(place)), fence_(std::move(fence)) {}

  [[nodiscard]] bool is_for(const state::StatePlace& place,
                            const std::shared_ptr<WriteFence>& fence) const {
    return place.lease() == place_.lease() && fence == fence_;
  }

  /// The first read replaces the journal's part on this cluster, but for what was tracked while
  /// it could not be read. While the fence is open, later ones take in only what people have added.
  /// Returns true if the ConfigMap had changed.
  bool recall(const kube::Client& client);
  void mark_changed(bool is_urgent);
  /// Returns when what has changed is written or has failed to be, or at the deadline.
  void await_written(Clock::time_point deadline);
  /// Returns when the urgent changes are stored, when they cannot be, or a few seconds after the
  /// last of them.
  void await_urgent();
  /// Ends the writer for good, though other threads may still hold this object.
  void close();
  /// Of the last read or write.
  [[nodiscard]] std::optional<Error> error() const;

 private:
  void keep_writing(const std::stop_token& stop);
  [[nodiscard]] Result<> write(const kube::Writer& client);
  [[nodiscard]] Result<bool> read(const kube::Client& client);
  [[nodiscard]] Result<bool> read_patiently(const kube::Client& client);

  Journal& journal_;
  state::StatePlace place_;
  std::shared_ptr<WriteFence> fence_;

  /// Held for a whole read or write. It guards the two below. `version_` is unset until a read
  /// succeeds.
  std::mutex transfer_mutex_;
  std::optional<std::string> version_;
  bool has_missed_first_read_ = false;
  std::atomic<bool> has_read_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<kube::Client> client_;
  std::optional<Error> error_;
  /// These count changes: all, those that a write was tried for, and those that are stored.
  std::uint64_t wanted_ = 0;
  std::uint64_t tried_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t last_urgent_ = 0;
  Clock::time_point last_urgent_at_;
  bool is_urgent_ = false;
  bool is_closed_ = false;
  std::jthread writer_;
};

/// The sink that keeps the history in the clusters. One thread drives it; `on` is for the stream's.
class HistoryStore {
 public:
  struct Target {
    kube::Client client;
    state::StatePlace place;
    /// Null unless this process holds the Lease there.
    std::shared_ptr<WriteFence> fence;
  };

  explicit HistoryStore(Journal& journal) : journal_(journal) {}

  /// Turns to these clusters. Returns, by cluster, a function that reads its history, from any
  /// thread.
  [[nodiscard]] std::map<std::string, std::function<bool()>> follow(
      const std::vector<Target>& targets);
  /// The same, and reads all their histories at once. Returns true if any had changed.
  bool recall(const std::vector<Target>& targets);
  void on(const HistoryChanged& event);
  /// Waits for the writes to all other clusters, a few seconds at most.
  void flush(const std::set<std::string>& except = {});
  /// For a job's thread, before it changes anything: a successor can tell what became of a change
  /// only if the change was stored.
  void await_urgent(const std::string& cluster);
  /// Ends the writers, and leaves the journal as it is.
  void close() { turn_to({}); }
  /// Why one of the histories could not be read or written.
  [[nodiscard]] std::optional<Error> error() const;

 private:
  using Clusters = std::map<std::string, std::shared_ptr<ClusterHistory>>;

  void turn_to(Clusters clusters);

  Journal& journal_;
  std::mutex mutex_;
  Clusters clusters_;
};

}  // namespace syncer::rollout
