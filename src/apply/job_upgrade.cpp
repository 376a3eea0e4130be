#include "jobs.hpp"
#include "syncer/helm/record_edits.hpp"
#include "syncer/review/adoption.hpp"

namespace syncer::apply {

std::string UpgradeJob::activity() const {
  return context_.step.reason == plan::Reason::adopted ? "adopting" : "upgrading";
}

Result<> UpgradeJob::deploy(const session::Renderer& chart, helm::Change change,
                            const Json& baseline) {
  const plan::Step& step = context_.step;
  if (baseline.is_null() || !review::may_need_only_labels(step, chart) ||
      !review::is_already_deployed(step, context_.history().back(), baseline, chart,
                                   context_.tools.cluster)) {
    return run_helm(chart, std::move(change), baseline);
  }
  const helm::Revision& latest = context_.history().back();
  context_.outcome.made_revision = latest.number;
  return helm::patch_labels(context_.tools.client, latest,
                            state::to_labels(context_.labels_for(latest.number)));
}

}  // namespace syncer::apply
