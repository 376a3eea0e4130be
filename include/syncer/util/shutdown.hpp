#pragma once

#include "syncer/util/time.hpp"

namespace syncer {

/// From here on, the first SIGINT or SIGTERM only asks to stop, so that running work can finish
/// within the grace period. The second ends the process.
void stop_gracefully_on_signals(Duration grace_period);

[[nodiscard]] bool stop_requested();
[[nodiscard]] bool grace_period_is_over();

/// Returns false, early, if a stop is requested.
bool sleep_unless_stopped(Duration duration);

}  // namespace syncer
