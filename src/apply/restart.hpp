#pragma once

#include "job_context.hpp"

namespace syncer::apply {

/// For `recreatePods`: restarts the latest revision's workloads as `kubectl rollout restart` does,
/// and waits for their new pods if the release waits.
[[nodiscard]] Result<> restart_pods(JobContext& context);

}  // namespace syncer::apply
