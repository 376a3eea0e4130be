#pragma once

#include <optional>

#include "syncer/git/remote.hpp"
#include "syncer/kube/connection.hpp"
#include "syncer/manifest/select.hpp"

namespace syncer::plan {

/// The operator's choices that change what a plan decides.
struct Choices {
  bool adopt = false;
  Strings adopt_from;  ///< Each is PROJECT/CLUSTER.
  std::optional<int> prune_limit;
  bool locked = false;
};

/// Everything that the operator sets for a run.
struct Settings {
  std::string cache_directory;
  std::string helm = "helm";
  int workers = 4;
  bool offline = false;
  git::Access git;
  kube::Choice kube;
  manifest::LoadSettings load;
  manifest::Filter filter;
  Choices choices;

  [[nodiscard]] git::Remotes remotes() const;
};

}  // namespace syncer::plan
