#pragma once

#include "commands.hpp"
#include "syncer/agent/syncer.hpp"

/// What the commands that change clusters share.
namespace syncer::cli {

/// Starts the watchdog, and lets signals stop the run gracefully.
[[nodiscard]] Result<> prepare_to_write(const Invocation& call);

[[nodiscard]] Result<agent::Setup> setup_from(const Arguments& arguments);

/// Shows progress on standard error. `commit` is empty for a working directory.
[[nodiscard]] apply::Listener progress_for(const Invocation& call, const plan::Plan& plan,
                                           const std::string& commit);

/// Prints the result, and gives the exit code.
[[nodiscard]] int print_result(const Invocation& call, const plan::Plan& plan,
                               const apply::Outcomes& outcomes, const std::string& commit);

}  // namespace syncer::cli
