#pragma once

#include "syncer/plan/base.hpp"
#include "syncer/plan/plan.hpp"
#include "syncer/plan/session.hpp"

namespace syncer::plan {

/// A plan, with the session that its steps point into and what was seen of the clusters.
struct Planned {
  std::unique_ptr<Session> session;
  /// What it was compared with, if not the clusters.
  std::unique_ptr<Session> base;
  Observations observed;
  Plan plan;
};

enum class Detail : std::uint8_t {
  /// Versions and the warnings that need no render. It starts no helm.
  versions,
  diffs,
};

/// Decides on what the session wants, whoever stands for the clusters.
[[nodiscard]] Plan decide(Session& session, const Observations& observed);

class HeadStart;

/// Compares a project with its clusters.
[[nodiscard]] Planned plan_against_clusters(std::unique_ptr<Session> opened, Detail detail,
                                            HeadStart* head_start = nullptr);

/// Compares a project with an earlier commit of it. It reads no cluster and no secret value, and
/// renders only the releases whose inputs differ.
[[nodiscard]] Result<Planned> plan_against_base(Session::Source source, Base base,
                                                const Settings& settings);

/// The lockfile, brought up to date with what was resolved for this run.
[[nodiscard]] lock::Lock lock_in_force(Session& session);

}  // namespace syncer::plan
