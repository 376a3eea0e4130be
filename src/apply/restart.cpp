#include "restart.hpp"

#include <ranges>

#include "diagnosis.hpp"

namespace syncer::apply {
namespace {

using Workloads = std::vector<kube::ObjectKey>;

constexpr Duration kRestartPoll(1000);
// A container with no probe is ready for a moment before it crashes.
constexpr Duration kSteadyAfterRestart(3000);

std::string workload_path(const kube::ObjectKey& key) {
  const kube::Resource resource{.api_version = "apps/v1", .plural = lower(key.kind) + "s"};
  return resource.path(key.namespace_name, key.name);
}

Result<Workloads> restart_workloads(const kube::Writer& client, const kube::Objects& objects) {
  const std::string now = precise_timestamp_now();  // So that two restarts in one second differ.
  Json patch;
  patch["spec"]["template"]["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"] = now;
  Workloads restarted;
  for (const auto& key : objects | std::views::keys) {
    if (key.group == "apps" && contains({"Deployment", "StatefulSet", "DaemonSet"}, key.kind)) {
      TRY(explain(client.demand({.method = "PATCH",
                                 .path = workload_path(key),
                                 .body = patch,
                                 .content_type = kube::kMergePatch}),
                  "cannot restart " + to_string(key)));
      restarted.push_back(key);
    }
  }
  return restarted;
}

// The workloads are read anew, since a watch may not have seen the restart yet.
Result<health::Verdict> judge_restart(const kube::Client& client, observe::LiveView& view,
                                      const Workloads& workloads, std::int64_t started) {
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

Result<> await_restart(JobContext& context, const AwaitedRevision& revision,
                       const Workloads& workloads, std::int64_t started) {
  const manifest::Options& options = context.step.release->options;
  const auto deadline = Clock::now() + options.timeout;
  const Error late{.message = "it is not ready after its restart, after " +
                              format_duration(options.timeout)};
  const auto view = context.tools.views.of(context.step.id.cluster, context.tools.client);
  DoomTimer doom(options.fail_fast);
  for (auto last_unready = Clock::now(); context.cancellation.sleep(kRestartPoll);) {
    const auto verdict = judge_restart(context.tools.client, *view, workloads, started);
    const auto now = Clock::now();
    if (!verdict) {
      if (now >= deadline) {
        return std::unexpected(context.mask.error(verdict.error()));
      }
      continue;
    }
    if (doom.has_run_out(verdict->doom, now)) {
      return std::unexpected(revision.explain(doom.error(), verdict->troubles));
    }
    if (verdict->troubles.empty()) {
      if (now - last_unready >= kSteadyAfterRestart || now >= deadline) {
        return {};
      }
    } else if (now >= deadline) {
      return std::unexpected(revision.explain(late, verdict->troubles));
    } else {
      last_unready = now;
      context.announce("restarting pods: " + revision.describe(verdict->troubles));
    }
  }
  return fail("syncer stopped waiting for the restarted pods");
}

}  // namespace

Result<> restart_pods(JobContext& context) {
  context.announce("restarting pods");
  const helm::Revision& latest = context.history().back();
  auto stored = TRY(context.read_record(latest).and_then(diff::from_record));
  const std::int64_t started = unix_now();
  const Workloads restarted =
      TRY(restart_workloads(context.tools.client, stored.objects).transform_error([&](Error error) {
        return context.mask.error(std::move(error));
      }));
  if (!context.step.release->options.waits() || restarted.empty()) {
    return {};
  }
  return await_restart(context, {context, latest.number, std::move(stored), started}, restarted,
                       started);
}

}  // namespace syncer::apply
