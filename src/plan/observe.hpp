#pragma once

#include "syncer/plan/head_start.hpp"

namespace syncer::plan {

/// Reads the selected clusters, in parallel. `head_start` may be null.
[[nodiscard]] Observations observe(Session& session, HeadStart* head_start);

/// Where to look for releases, for a user who may not list them across the cluster.
[[nodiscard]] std::set<std::string> namespaces_of(const Session& session,
                                                  const std::string& cluster,
                                                  const state::Record& record);

}  // namespace syncer::plan
