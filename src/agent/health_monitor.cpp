#include "syncer/agent/health_monitor.hpp"

#include "cluster_monitor.hpp"
#include "syncer/apply/final_health.hpp"

namespace syncer::agent {
namespace {

observe::HealthTarget target_of(const plan::Step& step, const rollout::Outcome& outcome) {
  observe::HealthTarget target = apply::health_target(step, outcome);
  if (outcome.verdict == rollout::Verdict::running && step.action() != plan::Action::none &&
      step.reason != plan::Reason::drifted) {
    target.changing_since = unix_now();
  }
  return target;
}

}  // namespace

HealthMonitor::HealthMonitor() = default;
HealthMonitor::~HealthMonitor() = default;

void HealthMonitor::start(apply::WritePath& path) {
  const std::scoped_lock lock(mutex_);
  path_ = &path;
}

void HealthMonitor::stop() {
  const std::scoped_lock lock(mutex_);
  path_ = nullptr;
  clusters_.clear();
}

void HealthMonitor::on(const rollout::SyncStarted& event) {
  follow_plan(event.source, event.progress);
}

void HealthMonitor::on(const rollout::PlanPreviewed& event) {
  follow_plan(event.source, event.progress);
}

void HealthMonitor::on(const rollout::StepMoved& event) {
  const std::scoped_lock lock(mutex_);
  if (const auto* cluster = find_in(clusters_, event.step->id.cluster);
      cluster != nullptr && event.outcome.verdict != rollout::Verdict::waiting) {
    (*cluster)->follow(event.step->id.key(), target_of(*event.step, event.outcome));
  }
}

void HealthMonitor::follow_plan(const rollout::PlanSource& source,
                                const rollout::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  if (path_ == nullptr) {
    return;
  }
  std::map<std::string, ClusterMonitor::Releases> planned;
  for (const auto& name : clusters_ | std::views::keys) {
    planned[name];
  }
  for (std::size_t i = 0; i < progress.steps.size(); ++i) {
    const plan::Step& step = *progress.steps[i];
    ClusterMonitor::Releases& releases = planned[step.id.cluster];
    if (step.reason == plan::Reason::unreadable) {
      releases.unreadable.insert(step.id.key());
    } else {
      releases.targets[step.id.key()] = target_of(step, progress.outcomes[i]);
    }
  }
  for (auto& [name, releases] : planned) {
    if (contains(source.awaited, name) || source.unreadable.contains(name)) {
      continue;
    }
    auto& cluster = clusters_[name];
    if (!cluster) {
      cluster = std::make_unique<ClusterMonitor>(name, *path_);
    }
    releases.rules = source.health_rules;
    releases.is_partial = !source.awaited.empty();
    cluster->follow(std::move(releases));
  }
}

}  // namespace syncer::agent
