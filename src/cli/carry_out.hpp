#pragma once

#include "commands.hpp"
#include "syncer/plan/planner.hpp"

namespace syncer::cli {

/// Executes a plan with progress on standard error, prints the result, and gives the exit code.
/// `commit` is empty for a working directory.
[[nodiscard]] int carry_out(const Invocation& call, plan::Planned& planned,
                            const std::string& commit);

}  // namespace syncer::cli
