#include "record_keeper.hpp"

#include <algorithm>
#include <ranges>

namespace syncer::apply {
namespace {

constexpr std::size_t kLongestMessage = 300;

void remember(state::SyncRecord& record, const plan::Step& step) {
  state::RecordedRelease recorded = step.recorded;
  // Until its upgrade succeeds, the release still uses what it used before.
  if (step.reason != plan::Reason::in_sync) {
    recorded.also_depend_on(value_in(record.releases, step.id.key()).depends_on);
  }
  record.releases[step.id.key()] = std::move(recorded);
}

}  // namespace

void RecordKeeper::take(const plan::Observations& observed) {
  observed_ = &observed;
  for (const auto& [cluster, seen] : observed) {
    if (!seen.error && stored_.emplace(cluster, seen.record).second) {
      note_error(cluster);  // The sync before may have ended without waiting for its write.
      writes_.start_from(cluster, {.resource_version = seen.record.resource_version,
                                   .left_behind = seen.left_behind});
    }
  }
}

bool RecordKeeper::may_still_be_ours(const manifest::ReleaseId& id) const {
  const helm::Inventory& inventory = observed_->at(id.cluster).inventory;
  const helm::Installed* installed = find_in(inventory.releases, id.key());
  if (installed == nullptr) {
    return inventory.unreadable.contains(id.namespace_name);
  }
  return !installed->latest.is_gone() &&
         state::owner_of(installed->latest) == scope_.place(id.cluster).owner;
}

void RecordKeeper::write(Records wanted) {
  for (auto& [cluster, record] : wanted) {
    if (record != stored_.at(cluster) || writes_.is_owed(cluster)) {
      note_error(cluster);
      writes_.write(scope_.clusters.writer(cluster), scope_.place(cluster), record);
      stored_[cluster] = std::move(record);
    }
  }
}

void RecordKeeper::await_writes(const std::set<std::string>& except) {
  for (const auto& cluster : stored_ | std::views::keys) {
    if (!except.contains(cluster)) {
      writes_.last().at(cluster).wait();
    }
    note_error(cluster);
  }
}

void RecordKeeper::note_error(const std::string& cluster) {
  if (auto error = writes_.take_error(cluster); error && !std::ranges::contains(errors_, *error)) {
    errors_.push_back(std::move(*error));
  }
}

void RecordKeeper::record_intent(const Executor::Handover& handover) {
  Records wanted = stored_;
  for (auto& [cluster, record] : wanted) {
    // The cluster may not show a release yet whose install has begun.
    std::erase_if(record.releases, [&](const auto& entry) {
      const manifest::ReleaseId id = entry.first.on(cluster);
      return !may_still_be_ours(id) && !handover.in_flight.contains(id);
    });
    std::erase_if(record.failures, [&](const auto& entry) {
      return !record.releases.contains(entry.first) &&
             !scope_.project.releases.contains(entry.first.on(cluster));
    });
  }
  for (const auto& step : handover.progress.steps) {
    state::SyncRecord* record = find_in(wanted, step->id.cluster);
    if (record == nullptr || step->release == nullptr) {
      continue;
    }
    if (step->failures == 0 && step->action() != plan::Action::hold) {
      record->failures.erase(step->id.key());
    }
    if (step->action() == plan::Action::install || step->reason == plan::Reason::adopted ||
        may_still_be_ours(step->id)) {
      remember(*record, *step);
    }
  }
  write(std::move(wanted));
}

void RecordKeeper::record_outcomes(const rollout::Progress& progress) {
  Records wanted = stored_;
  for (std::size_t i = 0; i < progress.steps.size(); ++i) {
    const plan::Step& step = *progress.steps[i];
    const Outcome& outcome = progress.outcomes[i];
    state::SyncRecord* record = find_in(wanted, step.id.cluster);
    if (record == nullptr) {
      continue;
    }
    if (outcome.verdict == Verdict::failed && outcome.is_own_failure && outcome.error) {
      record->failures[step.id.key()] = {
          .count = step.failures + 1,
          .time = unix_now(),
          .inputs = step.recorded_goal(outcome.uid),
          .message = shorten(outcome.error->message, kLongestMessage)};
    } else if (outcome.verdict == Verdict::ok) {
      record->failures.erase(step.id.key());
      if (step.disown || step.action() == plan::Action::uninstall) {
        record->releases.erase(step.id.key());
      } else {
        record->releases[step.id.key()] = step.recorded;
      }
    }
  }
  write(std::move(wanted));
}

}  // namespace syncer::apply
