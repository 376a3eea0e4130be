#include "cluster_tasks.hpp"
#include "follower.hpp"
#include "health_check.hpp"
#include "jobs.hpp"
#include "repair.hpp"
#include "syncer/helm/record_edits.hpp"

namespace syncer::apply {
namespace {

constexpr Duration kRestartPoll(1000);
// A container with no probe is ready for a moment before it crashes.
constexpr Duration kSteadyAfterRestart(3000);

// The workloads are read anew, since a watch may not have seen the restart yet.
Result<health::Verdict> judge_restart(const kube::Client& client, observe::LiveView& view,
                                      const std::vector<kube::ObjectKey>& workloads,
                                      std::int64_t started) {
  std::map<health::Kind, std::shared_ptr<health::Shelf>> shelves;
  for (const auto& key : workloads) {
    const health::Kind kind{.group = key.group, .kind = key.kind};
    const Json live = TRY(client.demand({.path = workload_path(key)}));
    auto& shelf = shelves.try_emplace(kind, std::make_shared<health::Shelf>()).first->second;
    shelf->objects[health::Shelf::key_of(kind, live)] =
        std::make_shared<health::Digest>(*health::digest_of(kind, live));
  }
  const health::Lookup lookup = [&](const health::Kind& kind, const std::string& namespace_name) {
    const std::shared_ptr<const health::Shelf> read = value_in(shelves, kind);
    return read ? read : view.lookup()(kind, namespace_name);
  };
  return health::judge({.objects = workloads, .started = started, .is_awaited = true}, {}, lookup,
                       unix_now());
}

}  // namespace

Result<> VerifyJob::attempt() {
  TRY(ensure_namespace(context_.tools.client, context_.step));
  return check();
}

Result<> VerifyJob::check() {
  const auto& history = context_.history();
  const manifest::Release& release = *context_.step.release;
  const manifest::Options& options = release.options;
  if (history.empty()) {
    return fail("the release is gone from the cluster", "sync again");
  }
  context_.outcome.is_own_failure = true;
  const state::RevisionLabels labels = state::read_labels(history.back());
  if (labels.sweep_secrets_from != 0) {
    TRY(sweep_secrets(labels.sweep_secrets_from));
  }
  if (labels.restart_due) {
    TRY(restart_pods());
  }
  if (!options.health_check.empty()) {
    context_.announce("checking health");
    TRY(await_health(context_.tools.client, release, context_.cancellation)
            .transform_error([&](Error error) { return diagnosed(std::move(error)); }));
  }
  if (options.test) {
    context_.announce("testing");
    TRY(Follower(context_, Follower::Work::hooks, history.back().number)
            .run([&](const helm::Target& target) {
              return context_.tools.helm.test(release.id, options.timeout, target);
            }));
  }
  if (history.empty() || (!options.test && options.health_check.empty())) {
    return {};
  }
  return helm::patch_labels(context_.tools.client, history.back(),
                            state::verified_patch(history.back().number));
}

// The server moves `stringData` into `data`, where helm does not see a key that has left it.
Result<> VerifyJob::sweep_secrets(int first_revision) {
  const helm::Revision& latest = context_.history().back();
  const kube::Objects now = TRY(context_.read_record(latest).and_then(helm::objects_of));
  for (const auto& revision : context_.history()) {
    if (revision.number >= first_revision && revision.number < latest.number) {
      // A manifest that does not parse was never applied.
      const auto before =
          helm::objects_of(TRY(context_.read_record(revision))).value_or(kube::Objects{});
      TRY(remove_dropped_secret_keys(context_.tools.client, before, now)
              .transform_error([&](Error error) { return context_.mask.error(std::move(error)); }));
    }
  }
  return helm::patch_labels(context_.tools.client, latest, state::swept_patch());
}

Error VerifyJob::diagnosed(Error error) {
  const helm::Revision& latest = context_.history().back();
  auto stored = context_.read_record(latest).and_then(diff::from_record);
  if (!stored || !context_.cancellation.why_cancelled().empty()) {
    return error;
  }
  const AwaitedRevision revision(context_, latest.number, std::move(*stored), latest.created);
  observe::LiveView view(context_.tools.client, observe::LiveView::Mode::read_once);
  return revision.explain(std::move(error), revision.judge_objects(view.lookup()).troubles);
}

Result<> VerifyJob::await_restart(diff::Rendering stored,
                                  const std::vector<kube::ObjectKey>& workloads,
                                  std::int64_t started) {
  const manifest::Options& options = context_.step.release->options;
  const AwaitedRevision revision(context_, context_.history().back().number, std::move(stored),
                                 started);
  const auto deadline = Clock::now() + options.timeout;
  DoomTimer doom(options.fail_fast);
  const auto view = context_.tools.views.of(context_.step.id.cluster, context_.tools.client);
  for (auto last_unready = Clock::now(); context_.cancellation.sleep(kRestartPoll);) {
    const health::Verdict verdict = TRY(
        judge_restart(context_.tools.client, *view, workloads, started)
            .transform_error([&](Error error) { return context_.mask.error(std::move(error)); }));
    const auto now = Clock::now();
    if (verdict.troubles.empty()) {
      if (now - last_unready >= kSteadyAfterRestart || now >= deadline) {
        return {};
      }
      continue;
    }
    last_unready = now;
    if (const bool gives_up = doom.has_run_out(verdict.doom, now); gives_up || now >= deadline) {
      const Error late{.message = "it is not ready after its restart, after " +
                                  format_duration(options.timeout)};
      return std::unexpected(revision.explain(gives_up ? doom.error() : late, verdict.troubles));
    }
    context_.announce("restarting pods: " + revision.describe(verdict.troubles));
  }
  return fail("syncer stopped waiting for the restarted pods");
}

Result<> VerifyJob::restart_pods() {
  const manifest::Options& options = context_.step.release->options;
  const helm::Revision& latest = context_.history().back();
  if (options.recreate_pods) {
    context_.announce("restarting pods");
    auto stored = TRY(context_.read_record(latest).and_then(diff::from_record));
    const std::int64_t started = unix_now();
    const auto restarted = TRY(
        restart_workloads(context_.tools.client, stored.objects).transform_error([&](Error error) {
          return context_.mask.error(std::move(error));
        }));
    if (options.waits() && !restarted.empty()) {
      TRY(await_restart(std::move(stored), restarted, started));
    }
  }
  return helm::patch_labels(context_.tools.client, latest, state::restarted_patch());
}

}  // namespace syncer::apply
