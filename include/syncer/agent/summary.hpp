#pragma once

#include "syncer/apply/executor.hpp"

namespace syncer::agent {

struct Commit {
  std::string id;  ///< Empty if none could be fetched.
  std::string subject;
};

/// What a sync came to. It holds no values and no output of helm.
struct Summary {
  /// synced, degraded or error; superseded if the next sync began before it had ended.
  std::string state;
  /// False if releases were still at work, so that the lists below may yet grow.
  bool is_over = true;
  /// A release failed that had not failed with these inputs before.
  bool has_new_failure = false;
  std::string project;
  Commit commit;
  double seconds = 0;
  Errors errors;
  /// Those of them that belong to no release.
  Errors plan_errors;
  /// What was done since the last summary, as the history lists it.
  Json::array_t changes;
  /// The ids of the releases that have an error, and of those that have drifted.
  Strings troubled;
  Strings drifted;
};

/// Sums up the outcomes so far.
[[nodiscard]] Summary summarize(const plan::Plan& plan, const apply::Outcomes& outcomes);

[[nodiscard]] Json change_json(const apply::Ending& ending);

}  // namespace syncer::agent
