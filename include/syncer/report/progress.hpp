#pragma once

#include "syncer/apply/outcome.hpp"
#include "syncer/report/style.hpp"
#include "syncer/util/log.hpp"

namespace syncer::report {

/// One plain log line when a release starts something, and one when it ends.
[[nodiscard]] apply::Listener log_progress(const plan::Plan& plan, const log::Fields& fields);

/// Logs a plan's warnings and notes, for runs that show no plan.
void log_warnings(const plan::Plan& plan, const log::Fields& fields);

/// The lines of a live display: what is running, what waits and on what, and the counts.
[[nodiscard]] Strings progress_lines(const plan::Plan& plan, const apply::Outcomes& outcomes,
                                     std::size_t most_lines);

/// "waiting on db, cache", for a step that has not started.
[[nodiscard]] std::string waiting_on(const plan::Plan& plan, const apply::Outcomes& outcomes,
                                     std::size_t index);

/// "installed, revision 1, 2.3s", "failed", and so on.
[[nodiscard]] std::string describe_end(const plan::Step& step, const apply::Outcome& outcome);

}  // namespace syncer::report
