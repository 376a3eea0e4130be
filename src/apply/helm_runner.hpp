#pragma once

#include "syncer/apply/job_runner.hpp"
#include "syncer/observe/live_view.hpp"
#include "syncer/rollout/tracker.hpp"
#include "syncer/session/session.hpp"
#include "syncer/util/threads.hpp"

namespace syncer::apply {

/// Runs each job of one plan on a thread of its own, against the real clusters.
class HelmRunner final : public JobRunner {
 public:
  /// Both are called from a job's thread.
  struct Hooks {
    /// The job does nothing until this returns.
    std::function<Clearance(const std::string& cluster)> starting;
    /// The executor has taken the job's outcome.
    std::function<void()> ended;
  };

  /// The steps that it is assigned keep the session alive.
  HelmRunner(session::Session& session, rollout::Origins origins, Threads& threads,
             observe::SharedViews& views, Hooks hooks)
      : session_(session),
        origins_(std::move(origins)),
        threads_(threads),
        views_(views),
        hooks_(std::move(hooks)) {}

  [[nodiscard]] bool is_stopping() const override;
  [[nodiscard]] std::shared_ptr<WriteFence> fence(const std::string& cluster) const override;
  void start(Assignment assignment, Report report) override;

 private:
  session::Session& session_;
  rollout::Origins origins_;
  Threads& threads_;
  observe::SharedViews& views_;
  Hooks hooks_;
};

}  // namespace syncer::apply
