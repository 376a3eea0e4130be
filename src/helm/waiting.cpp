#include "syncer/helm/waiting.hpp"

#include <algorithm>
#include <ranges>

namespace syncer::helm {
namespace {

// With many more, Helm 4.2's watcher runs into its own rate limit and falls minutes behind.
constexpr long kMostDeployments = 3;
// Kubernetes' defaults: a quarter of the replicas, rounded down, may be unavailable.
constexpr std::int64_t kMostReplicasWithNoneToSpare = 3;
constexpr std::int64_t kProgressDeadlineSeconds = 600;

bool is_deployment(const kube::ObjectKey& key) {
  return key.group == "apps" && key.kind == "Deployment";
}

// Polling lets `maxUnavailable` pods be missing, and watching none.
bool needs_every_pod(const Json& spec, bool is_upgrade) {
  const auto is_zero = [](const Json& amount) { return amount == 0 || amount == "0%"; };
  const Json& spare = at(spec, "strategy.rollingUpdate.maxUnavailable");
  if (text_at(spec, "strategy.type") == "Recreate") {
    return true;
  }
  // If both come to zero, Kubernetes spares one pod.
  if (is_zero(at(spec, "strategy.rollingUpdate.maxSurge"))) {
    return false;
  }
  // An autoscaler may have set the number that the chart leaves out.
  const bool is_small = at(spec, "replicas").is_null()
                            ? !is_upgrade
                            : number_at(spec, "replicas") <= kMostReplicasWithNoneToSpare;
  return is_zero(spare) || (is_small && (spare.is_null() || spare == "25%"));
}

bool agrees_on_deployment(const Json& spec, const Awaited& awaited) {
  const std::int64_t stated = number_at(spec, "progressDeadlineSeconds");
  // Watching gives up at this deadline.
  const std::chrono::seconds deadline(stated == 0 ? kProgressDeadlineSeconds : stated);
  return needs_every_pod(spec, awaited.is_upgrade) && number_at(spec, "minReadySeconds") == 0 &&
         deadline >= std::chrono::ceil<std::chrono::seconds>(awaited.timeout);
}

// Watching waits for Jobs and custom resources, and for every pod of a DaemonSet. It fails a
// StatefulSet over one crashing pod, and does not wait for a load balancer's address.
bool agrees_on(const kube::ObjectKey& key, const Json& object, const Awaited& awaited) {
  static const std::map<std::string, Strings> alike = {
      {"", {"ConfigMap", "PersistentVolumeClaim", "Secret", "ServiceAccount"}},
      {"batch", {"CronJob"}},
      {"networking.k8s.io", {"Ingress", "NetworkPolicy"}},
      {"policy", {"PodDisruptionBudget"}},
      {"rbac.authorization.k8s.io", {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"}}};
  if (is_deployment(key)) {
    return agrees_on_deployment(at(object, "spec"), awaited);
  }
  if (key.group.empty() && key.kind == "Service") {
    return text_at(object, "spec.type") != "LoadBalancer";
  }
  return contains(value_in(alike, key.group), key.kind);
}

}  // namespace

bool watching_agrees(const Awaited& awaited) {
  const auto is_test = [](const kube::ObjectKey& hook) {
    return hook.hook_events == "test" || hook.hook_events == "test-success";
  };
  const auto deployments = std::ranges::count_if(awaited.objects | std::views::keys, is_deployment);
  return deployments > 0 && deployments <= kMostDeployments &&
         std::ranges::all_of(awaited.hooks | std::views::keys, is_test) &&
         std::ranges::all_of(awaited.objects, [&](const auto& entry) {
           return agrees_on(entry.first, entry.second, awaited);
         });
}

bool may_watch_everything(const kube::Client& client) {
  return std::ranges::all_of(Strings{"list", "watch"}, [&](const std::string& verb) {
    Json review;
    review["spec"]["resourceAttributes"] = {{"verb", verb}, {"group", "*"}, {"resource", "*"}};
    const auto answer =
        client.demand({.method = "POST",
                       .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                       .body = review,
                       .attempts = 1});
    return answer && flag_at(*answer, "status.allowed");
  });
}

}  // namespace syncer::helm
