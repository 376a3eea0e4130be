#pragma once

#include "syncer/apply/write_path.hpp"
#include "syncer/observe/health_reader.hpp"

namespace syncer::apply {

[[nodiscard]] observe::HealthTarget health_target(const plan::Step& step,
                                                  const rollout::Outcome& outcome);

enum class Announce : std::uint8_t { nothing, news };

/// For `apply` and `sync`, while they still hold the Leases: reads each release's health once, and
/// stores the notes on it. It never fails, and what it cannot read is `unknown`.
void read_health(WritePath& path, const session::Session& session, Announce announce,
                 WritePath::Conclusion& conclusion);

}  // namespace syncer::apply
