#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace syncer {

using Duration = std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

/// "90s", "1h30m", "500ms", or a bare number of seconds.
[[nodiscard]] std::optional<Duration> parse_duration(std::string_view text);
/// In the syntax that parse_duration and helm read.
[[nodiscard]] std::string format_duration(Duration duration);

[[nodiscard]] double seconds_since(Clock::time_point start);
/// The present in RFC 3339, in UTC.
[[nodiscard]] std::string timestamp_now();

}  // namespace syncer
