#pragma once

#include "syncer/apply/executor.hpp"
#include "syncer/apply/record_writes.hpp"
#include "syncer/session/clusters.hpp"

namespace syncer::apply {

/// Keeps each cluster's sync record in step with one plan. A record is written only if it changed.
class RecordKeeper {
 public:
  RecordKeeper(const session::Scope& scope, RecordWrites& writes)
      : scope_(scope), writes_(writes) {}

  /// For each plan of the sync. `observed` must last until the next call.
  void take(const plan::Observations& observed);

  /// Helm waits for this write, so that nothing is ever installed without being recorded.
  void record_intent(const Executor::Handover& handover);
  /// Counts failures, and forgets what was uninstalled or given up.
  void record_outcomes(const rollout::Progress& progress);

  /// Waits for the writes to all other clusters, and notes the errors of those that have ended.
  void await_writes(const std::set<std::string>& except);

  [[nodiscard]] const Errors& errors() const { return errors_; }

 private:
  using Records = std::map<std::string, state::SyncRecord>;

  [[nodiscard]] bool may_still_be_ours(const manifest::ReleaseId& id) const;
  void write(Records wanted);
  void note_error(const std::string& cluster);

  session::Scope scope_;
  RecordWrites& writes_;
  const plan::Observations* observed_ = nullptr;
  /// As the readable clusters have them once the writes have succeeded.
  Records stored_;
  Errors errors_;
};

}  // namespace syncer::apply
