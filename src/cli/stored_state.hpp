#pragma once

#include "incident_targets.hpp"
#include "syncer/rollout/history.hpp"

namespace syncer::cli {

/// What the clusters that answered have stored about a project, and why the others did not.
struct StoredState {
  /// Null under --project.
  std::unique_ptr<session::Session> session;
  std::map<std::string, apply::StateAccess> accesses;
  std::map<std::string, state::SyncRecord> records;
  rollout::History history;
  /// Those that are declared, recorded or in the history.
  std::set<manifest::ReleaseId> releases;
  Errors errors;

  /// Fails if no cluster answered.
  [[nodiscard]] static Fallible<StoredState> read(Invocation& call,
                                                  const TargetArguments& arguments);

  /// The releases that the ids name, or else those that -l selects.
  [[nodiscard]] Result<std::set<manifest::ReleaseId>> named(const Invocation& call,
                                                            const Strings& ids) const;
  /// Null if the checkout does not have it.
  [[nodiscard]] const manifest::Release* declared(const manifest::ReleaseId& id) const {
    return session ? find_in(session->project().releases, id) : nullptr;
  }
};

}  // namespace syncer::cli
