#pragma once

#include <optional>

#include "syncer/git/remote.hpp"
#include "syncer/kube/connection.hpp"
#include "syncer/manifest/select.hpp"
#include "syncer/plan/review.hpp"

namespace syncer::plan {

/// The operator's choices that change what a plan decides.
struct Choices {
  bool adopt = false;
  Strings adopt_from;  ///< Each is PROJECT/CLUSTER.
  std::optional<int> prune_limit;
  bool locked = false;
  /// Hold a release that keeps failing, for longer each time.
  bool back_off = false;
  /// Whose drift is corrected, beyond those that say `drift: correct`.
  enum class Correct : std::uint8_t { no_others, unstated, all };
  Correct correct = Correct::all;
  /// The release that runs this syncer, as [CLUSTER/]NAMESPACE/NAME.
  std::string own_release;

  [[nodiscard]] bool is_own_release(const manifest::ReleaseId& id) const {
    return !own_release.empty() && (own_release == id.in_cluster() || own_release == id.text());
  }
};

/// Everything that the operator sets for a run.
struct Settings {
  std::string cache_directory;
  std::string helm = "helm";
  int workers = 4;
  /// With those that earlier commits started.
  int most_helms = 16;
  std::int64_t helm_memory = 0;
  bool offline = false;
  git::Access git;
  kube::Choice kube;
  manifest::LoadSettings load;
  manifest::Filter filter;
  Choices choices;
  /// Compare live objects with what helm stored.
  bool check_drift = false;
  /// What an earlier run found. It stands in where this one does not look.
  std::map<manifest::ReleaseId, Drift> known_drift;

  [[nodiscard]] git::Remotes remotes() const;
};

}  // namespace syncer::plan
