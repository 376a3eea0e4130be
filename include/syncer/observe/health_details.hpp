#pragma once

#include "syncer/observe/health_reader.hpp"

namespace syncer::observe {

struct ContainerLog {
  std::string pod;
  std::string container;
  /// The last few lines.
  diff::Masked text;
};

/// One release's health, with what a person who asks about it is told beside that.
struct HealthDetails {
  health::Health health;
  /// Null if it has none.
  std::shared_ptr<const helm::Revision> latest;
  /// What in its latest revision explains its first problem; empty if nothing does.
  std::string likely_cause;
  /// Of the first problem that is a container's. It must never be stored or sent on.
  std::optional<Result<ContainerLog>> log;
};

struct HealthQuestion {
  state::StatePlace place;
  manifest::ReleaseId id;
  /// Null with no checkout, or if git no longer has the release.
  const manifest::Release* declared = nullptr;
  Duration recorded_timeout{};
  manifest::HealthRules rules;
  bool show_secrets = false;
};

/// Its problems also have the latest revision's hooks that have not succeeded.
[[nodiscard]] Result<HealthDetails> read_health_details(const kube::Client& client,
                                                        const HealthQuestion& question);

}  // namespace syncer::observe
