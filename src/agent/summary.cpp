#include "syncer/agent/summary.hpp"

#include <algorithm>

namespace syncer::agent {

Summary summarize(const plan::Plan& plan, const apply::Outcomes& outcomes) {
  Summary summary{.errors = plan.errors, .plan_errors = plan.errors};
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const plan::Step& step = plan.steps[i];
    if (const auto& error = outcomes[i].error) {
      summary.errors.push_back(explain(*error, step.id.text()));
      summary.troubled.push_back(step.id.text());
    }
    summary.has_new_failure =
        summary.has_new_failure ||
        (outcomes[i].is_own_failure && outcomes[i].is_finished() && step.failures == 0);
    if (!step.review.drift.empty() && step.reason == plan::Reason::in_sync) {
      summary.drifted.push_back(step.id.text());
    }
  }
  summary.is_over = std::ranges::all_of(outcomes, &apply::Outcome::is_finished);
  summary.state = summary.is_over ? "synced" : "superseded";
  if (!summary.errors.empty()) {
    summary.state = "degraded";
  }
  return summary;
}

Json change_json(const apply::Ending& ending) {
  constexpr std::size_t kLongestError = 200;
  const auto& [planned, step, outcome] = ending;
  return {{"id", step->id.text()},
          {"action", to_string(step->action())},
          {"reason", to_string(step->reason)},
          {"result", to_string(outcome.verdict)},
          {"revision", outcome.revision == 0 ? Json() : Json(outcome.revision)},
          {"chartVersion", or_null(step->review.to ? step->review.to->version : "")},
          {"error", or_null(outcome.error ? shorten(outcome.error->message, kLongestError) : "")}};
}

}  // namespace syncer::agent
