#pragma once

#include <condition_variable>

#include "syncer/apply/job_runner.hpp"
#include "syncer/apply/priorities.hpp"
#include "syncer/rollout/events.hpp"

namespace syncer::apply {

/// Decides when each step of a plan starts. A release starts as soon as its own dependencies have
/// succeeded, and a failure stops only its dependents. It does no I/O and starts no thread.
///
/// A new plan replaces the work that has not started. A job that has started goes on if the new
/// plan still wants it, and is cancelled if the plan wants something else of that release.
///
/// One thread drives an executor. Jobs report from their own, and `busy` is for any.
class Executor {
 public:
  /// It is called with the executor's lock held, so it may only note what it is told.
  using Observer = std::function<void(const rollout::StepMoved&)>;
  using Now = std::function<Clock::time_point()>;

  struct Limits {
    int workers = 1;
    /// With the jobs of earlier plans.
    int most_jobs = 1;
    /// The project uninstalls the releases that git no longer declares.
    bool prunes = true;
    /// The plan leaves out releases that are still wanted, so their jobs go on.
    bool is_partial = false;
    /// It adds clusters to the plan before it, and is no newer than that.
    bool is_extension = false;
    /// The clusters that are slow to answer. Their jobs have workers of their own.
    std::set<std::string> laggards;
  };

  /// How a new plan stands to the jobs of earlier ones.
  struct Handover {
    rollout::Progress progress;
    std::set<manifest::ReleaseId> in_flight;
    /// Those of them whose job the plan continues.
    std::set<manifest::ReleaseId> continued;
  };

  Executor(Observer observer, Now now);
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Forgets the jobs that have ended. Call it before reading the clusters for a plan: a job that
  /// ends later counts as unseen by that plan.
  void forget_ended_jobs();
  /// Replaces the plan. Nothing of it starts until `start`, so that it can be recorded first.
  [[nodiscard]] Handover load(std::shared_ptr<const plan::Plan> plan, const Limits& limits);
  /// `announce` gets the progress before anything moves, with the lock held.
  void start(std::shared_ptr<JobRunner> runner,
             const std::function<void(const rollout::Progress&)>& announce);
  /// Starts nothing more of the plan, and lets go of it.
  void drop() { drop(/*is_extended=*/false); }
  /// Returns when no job is running.
  void wait();

  /// Of the present plan, which there must be.
  [[nodiscard]] rollout::Progress progress() const;
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] bool has_steps_left() const;
  [[nodiscard]] bool is_idle() const;
  /// A job that stood in the plan's way has ended, so the plan must be made again.
  [[nodiscard]] bool is_outdated() const;
  [[nodiscard]] manifest::ReleaseKeys busy(const std::string& cluster) const;

 private:
  struct Job;
  struct Run;

  void drop(bool is_extended);
  void advance();
  void admit(std::size_t node, std::optional<std::size_t> blocked_by);
  [[nodiscard]] bool start_next(bool on_laggard);
  [[nodiscard]] bool has_room(std::int64_t since, bool on_laggard) const;
  void start_or_skip(std::size_t index);
  void take_report(Job& job, const Outcome& outcome);
  void skip(std::size_t index, const std::string& why, bool was_interrupted);
  void publish(std::size_t index, Outcome outcome);

  Observer observer_;
  Now now_;
  mutable std::mutex mutex_;
  std::condition_variable job_ended_;
  std::unique_ptr<Run> run_;
  /// Those that are running, and those that ended after `forget_ended_jobs`.
  std::map<manifest::ReleaseId, std::shared_ptr<Job>> jobs_;
  std::set<const Job*> running_;
  Priorities priorities_;
};

}  // namespace syncer::apply
