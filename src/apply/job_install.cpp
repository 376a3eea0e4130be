#include <algorithm>

#include "jobs.hpp"
#include "syncer/chart/contents.hpp"
#include "syncer/helm/waiting.hpp"

namespace syncer::apply {

Result<> InstallJob::deploy(const session::Renderer& chart, helm::Change change,
                            const Json& baseline) {
  change.watch = should_watch(chart);
  return run_helm(chart, std::move(change), baseline);
}

// Polling loses a second on average, which is worth a render only where such seconds add up.
bool InstallJob::should_watch(const session::Renderer& chart) const {
  const plan::Step& step = context_.step;
  const JobTools& tools = context_.tools;
  const manifest::Options& options = step.release->options;
  if (!context_.in_chain || !options.waits() || !context_.history().empty()) {
    return false;
  }
  const chart::Files& files = chart.files();
  // `atomic` would watch its uninstall too, and a post-renderer would run twice.
  const bool is_plain = !options.atomic && options.post_renderer.command.empty() &&
                        !chart::may_read_cluster(files, step.desired->values.values);
  const auto has_deployment = [](const auto& file) { return file.second.contains("Deployment"); };
  if (!is_plain || std::ranges::none_of(files, has_deployment) || !tools.helm.can_watch() ||
      !helm::may_watch_everything(tools.client)) {
    return false;
  }
  const auto& served = tools.served_kinds();
  const auto coming = chart.render({.kube_version = tools.cluster.version}, /*as_upgrade=*/false);
  const auto is_new = [&](const auto& entry) { return context_.is_absent(entry.second, *served); };
  return served && coming && coming->crds.empty() &&
         helm::watching_agrees(coming->objects, coming->hooks, options.timeout) &&
         std::ranges::all_of(coming->objects, is_new);
}

}  // namespace syncer::apply
