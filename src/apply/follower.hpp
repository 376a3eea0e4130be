#pragma once

#include "diagnosis.hpp"

namespace syncer::apply {

/// Runs one helm command, and follows the pods that it waits for on a thread of its own. It says
/// what is not ready as the job's activity, and keeps that for the error, since `atomic` or a
/// hook's delete policy may have removed the pods by then.
class Follower {
 public:
  enum class Work : std::uint8_t {
    /// An install or upgrade, which makes the revision.
    deploy,
    /// A test or an uninstall, which waits only for hooks of a revision that is there.
    hooks,
  };

  /// Says what else than a pod helm is waiting for, masked; empty if nothing.
  using Obstacle = std::function<std::string(const kube::Client&)>;

  Follower(JobContext& context, Work work, int revision, Obstacle obstacle = {});

  /// Also takes helm's result, as JobContext::take_result does.
  [[nodiscard]] Result<> run(const std::function<Result<helm::Run>(const helm::Target&)>& helm);
  /// `failFast` has killed helm, which has therefore undone nothing.
  [[nodiscard]] bool has_given_up() const { return cancellation_.is_given_up(); }

  [[nodiscard]] bool was_at_hook() const { return is_at_hook_; }

 private:
  void follow(const std::stop_token& stop);
  void announce_obstacle(const kube::Client& client);
  /// Returns false once helm has stopped waiting for the revision.
  [[nodiscard]] bool look(const kube::Client& client, const health::Lookup& lookup);
  /// Nothing if helm is not at work on it, or the cluster does not say.
  [[nodiscard]] std::optional<helm::Revision> revision_at_work(const kube::Client& client) const;
  void learn(const kube::Client& client, const helm::Revision& revision);
  [[nodiscard]] std::vector<health::Trouble> troubles_after(const helm::Run& run);
  [[nodiscard]] std::vector<health::Trouble> troubles_of_removed_hook(
      const helm::Run& run, const helm::Revision* made) const;
  [[nodiscard]] bool awaits_objects() const;

  JobContext& context_;
  const Work work_;
  const int number_;
  const Obstacle obstacle_;
  const std::string activity_;
  const std::int64_t started_ = unix_now();
  Cancellation cancellation_;
  DoomTimer doom_;

  /// These are the thread's own while helm runs, and so is the context's outcome.
  std::optional<AwaitedRevision> revision_;
  std::vector<health::Trouble> hook_troubles_;
  std::vector<health::Trouble> object_troubles_;
  bool is_at_hook_ = false;
  Clock::time_point next_obstacle_;
  Clock::time_point next_routine_;
};

}  // namespace syncer::apply
