#pragma once

#include "syncer/apply/write_path.hpp"

namespace syncer::agent {

class ClusterMonitor;

/// The sink that learns from plans and jobs which releases there are, and has a thread for each
/// cluster follow their health. It goes on whatever becomes of git.
class HealthMonitor {
 public:
  HealthMonitor();
  ~HealthMonitor();
  HealthMonitor(const HealthMonitor&) = delete;
  HealthMonitor& operator=(const HealthMonitor&) = delete;

  /// Its threads use the write path until `stop`.
  void start(apply::WritePath& path);
  void stop();

  void on(const rollout::SyncStarted& event);
  void on(const rollout::PlanPreviewed& event);
  void on(const rollout::StepMoved& event);

 private:
  void follow_plan(const rollout::PlanSource& source, const rollout::Progress& progress);

  std::mutex mutex_;
  apply::WritePath* path_ = nullptr;
  /// They stay for as long as the agent runs, since ending one could keep the other sinks waiting.
  std::map<std::string, std::unique_ptr<ClusterMonitor>> clusters_;
};

}  // namespace syncer::agent
