#include <algorithm>

#include "health.hpp"
#include "jobs.hpp"
#include "repair.hpp"
#include "syncer/helm/record_edits.hpp"

namespace syncer::apply {

// Helm forgets a release even if its objects are still there. So it is told to keep the history,
// and that goes only after the objects.
Result<> UninstallJob::attempt() {
  const auto& history = context_.history();
  context_.announce("uninstalling");
  if (history.empty()) {
    return {};
  }
  const kube::Resources served = TRY(kube::discover(context_.tools.client));
  const bool needs_helm = !history.back().is_uninstalled();
  TRY(context_.read_record(history.back()));
  if (needs_helm) {
    TRY(prepare(served));
  }
  // With its APIs mended, and before a chart that holds its own Namespace takes the history with
  // it.
  const Json record = TRY(helm::read_record(context_.tools.client, history.back()));
  if (needs_helm) {
    TRY(run_helm());
  }
  TRY(await_objects_gone(record, served));
  return history.empty() ? Result<>() : forget();
}

Result<> UninstallJob::prepare(const kube::Resources& served) {
  const kube::Writer& client = context_.tools.client;
  const manifest::ReleaseId& id = context_.step.id;
  const auto& history = context_.history();
  const helm::Revision& latest = history.back();

  if (const helm::Recovery recovery = helm::recover_for_uninstall(history);
      !recovery.abandoned.empty()) {
    TRY(clear_leftovers(client, id, recovery, {}, context_.mask));
  }
  TRY(clear_hooks(client, id, helm::unsettled_revisions(history), context_.mask));
  TRY(mend_removed_apis(client, id, latest, served));
  // So that the next run knows an interrupted uninstall for its own, also after a rollback.
  Json labels = state::read_labels(latest).revision == latest.number
                    ? Json::object()
                    : Json(state::to_labels({.owner = context_.tools.place.owner,
                                             .revision = latest.number,
                                             .sensitive = true}));
  labels[helm::kUninstallingLabel] = std::to_string(latest.number);
  return helm::patch_labels(client, latest, labels);
}

Result<> UninstallJob::run_helm() {
  const plan::Step& step = context_.step;
  const auto is_half_done = [&] {
    const auto& history = context_.history();
    return !history.empty() && history.back().status == "uninstalling" &&
           !history.back().is_uninstalled();
  };
  const bool is_resumed = is_half_done();
  manifest::Options options{.timeout = step.recorded.timeout, .hooks = step.recorded.hooks};
  const auto uninstall = [&] {
    return context_.take_result(context_.tools.helm.uninstall(step.id, options, context_.target()));
  };
  Result<> result = uninstall();
  // A hook that has hung twice would hold the release for good. One that fails is still obeyed.
  if (!result && result.error().cause == Cause::timed_out && is_resumed && options.hooks &&
      is_half_done()) {
    context_.announce("uninstalling without the hook that hangs");
    options.hooks = false;
    context_.outcome.helm_error = {};
    return uninstall();
  }
  return result;
}

Result<> UninstallJob::await_objects_gone(const Json& record, const kube::Resources& served) {
  const manifest::ReleaseId& id = context_.step.id;

  const kube::Objects objects = helm::objects_of(record).value_or(kube::Objects{});
  const auto all_are_gone = [&]() -> Result<> {
    for (const auto& [key, object] : objects) {
      const auto path = observe::path_of(served, id, object);
      // One that is there and not being deleted was kept, or has been made again by another.
      if (path &&
          !text_at(TRY(context_.tools.client.find(*path)), "metadata.deletionTimestamp").empty()) {
        context_.announce("waiting for its objects to go");
        return fail(to_string(key) + " is still being deleted");
      }
    }
    return {};
  };
  context_.outcome.is_own_failure = true;
  const plan::Step& step = context_.step;
  const bool has_waited = step.failures > 0 && step.installed->latest.awaits_objects;
  return (has_waited ? all_are_gone()
                     : poll(step.recorded.timeout, context_.cancellation, all_are_gone))
      .transform_error([&](Error error) {
        error.hint = "look at its finalizers; to stop waiting for it, run `helm uninstall " +
                     id.name + " -n " + id.namespace_name + "`";
        return context_.mask.error(std::move(error));
      });
}

Result<> UninstallJob::forget() {
  const kube::Writer& client = context_.tools.client;
  const auto& history = context_.history();
  if (context_.step.recorded.keep_history) {
    TRY(helm::patch_labels(client, history.back(), {{helm::kUninstallingLabel, nullptr}}));
  } else {
    // The newest goes last, so that a kill in between leaves no older one to look alive.
    for (const auto& revision : history) {
      TRY(helm::delete_revision(client, revision));
    }
  }
  return context_.read_history();
}

}  // namespace syncer::apply
