#pragma once

#include "syncer/util/time.hpp"

namespace syncer {

/// From here on, the first SIGINT or SIGTERM only asks to stop, so that running work can finish.
/// The second ends the process.
void stop_gracefully_on_signals();

[[nodiscard]] bool stop_requested();

/// Returns false, early, if a stop is requested.
bool sleep_unless_stopped(Duration duration);

}  // namespace syncer
