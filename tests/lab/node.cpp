#include "lab/lab.hpp"
#include "syncer/kube/discovery.hpp"

namespace syncer::lab {
namespace {

std::string wish_of(const Json& object) {
  return text_at(member(at(object, "metadata.annotations"), "lab/ready"));
}

Json true_conditions(const Strings& types, const std::string& reason = "CompletionsReached") {
  Json list = Json::array();
  for (const auto& type : types) {
    list.push_back({{"type", type}, {"status", "True"}, {"reason", reason}});
  }
  return list;
}

Json replica_status(const Json& object, bool ready) {
  const auto wanted = number_at(object, "spec.replicas");
  return {{"observedGeneration", at(object, "metadata.generation")},
          {"replicas", wanted},
          {"readyReplicas", ready ? wanted : 0},
          {"availableReplicas", ready ? wanted : 0}};
}

// Null if the object needs nothing.
Json ready_status(const std::string& kind, const Json& object) {
  const bool fails = wish_of(object) == "fail";
  const bool seen = at(object, "status.observedGeneration") == at(object, "metadata.generation");
  if (kind == "StatefulSet" && !seen) {
    Json status = replica_status(object, true);
    status["updatedReplicas"] = status["currentReplicas"] = status["replicas"];
    return status;
  }
  if (kind == "DaemonSet" && !seen) {
    return {{"observedGeneration", at(object, "metadata.generation")},
            {"desiredNumberScheduled", 1},
            {"currentNumberScheduled", 1},
            {"updatedNumberScheduled", 1},
            {"numberReady", 1},
            {"numberAvailable", 1}};
  }
  if (kind == "Job" && list_at(object, "status.conditions").empty()) {
    const std::string now = timestamp_now();
    if (fails) {
      return {{"startTime", now},
              {"failed", 100},
              {"conditions", true_conditions({"FailureTarget", "Failed"}, "BackoffLimitExceeded")}};
    }
    return {{"startTime", now},
            {"completionTime", now},
            {"succeeded", 1},
            {"conditions", true_conditions({"SuccessCriteriaMet", "Complete"})}};
  }
  if (kind == "Pod" && text_at(object, "status.phase") == "Pending") {
    if (text_at(object, "spec.restartPolicy") == "Never") {
      return {{"phase", fails ? "Failed" : "Succeeded"}};
    }
    return {{"phase", "Running"}, {"conditions", true_conditions({"Ready"}, "Started")}};
  }
  if (kind == "PersistentVolumeClaim" && text_at(object, "status.phase") == "Pending") {
    return {{"phase", "Bound"}};
  }
  return nullptr;
}

}  // namespace

bool Node::is_due(const Json& object) {
  const std::string key = text_at(object, "metadata.uid") + dump(at(object, "metadata.generation"));
  const auto since = first_seen_.emplace(key, Clock::now()).first->second;
  return wish_of(object) != "never" &&
         Clock::now() - since >= parse_duration(wish_of(object)).value_or(Duration::zero());
}

// An object may vanish at any moment, and the next round tries again, so errors do not matter.
void Node::set_status(const std::string& path, const Json& status) const {
  std::ignore = client_.send({.method = "PATCH",
                              .path = path + "/status",
                              .body = {{"status", status}},
                              .content_type = kube::kMergePatch});
}

// Helm 3 judges a Deployment by the ReplicaSet that has its pod template.
void Node::tend_deployment(const Json& deployment, bool ready) const {
  const std::string name = text_at(deployment, "metadata.name");
  const std::string space = text_at(deployment, "metadata.namespace");
  const std::string sets = "/apis/apps/v1/namespaces/" + space + "/replicasets";
  std::ignore = client_.send({.method = "DELETE", .path = sets + "/" + name});
  const Json owner = {{"apiVersion", "apps/v1"},
                      {"kind", "Deployment"},
                      {"name", name},
                      {"uid", at(deployment, "metadata.uid")},
                      {"controller", true}};
  const Json set = {{"metadata",
                     {{"name", name},
                      {"labels", at(deployment, "spec.template.metadata.labels")},
                      {"ownerReferences", Json::array({owner})}}},
                    {"spec",
                     {{"replicas", at(deployment, "spec.replicas")},
                      {"selector", at(deployment, "spec.selector")},
                      {"template", at(deployment, "spec.template")}}}};
  if (const auto created = client_.demand({.method = "POST", .path = sets, .body = set})) {
    set_status(sets + "/" + name, replica_status(*created, ready));
  }
  Json status = replica_status(deployment, ready);
  status["updatedReplicas"] = status["replicas"];
  status["conditions"] =
      ready ? true_conditions({"Available", "Progressing"}, "NewReplicaSetAvailable")
            : Json::array();
  set_status("/apis/apps/v1/namespaces/" + space + "/deployments/" + name, status);
}

void Node::tend_with_pods(const kube::Resource& resource, const Json& workload) {
  const Json status = resource.kind == "Job" ? controllers_.tend_job(workload)
                                             : controllers_.tend_deployment(workload);
  if (std::exchange(statuses_[text_at(workload, "metadata.uid")], status) != status) {
    set_status(
        resource.path(text_at(workload, "metadata.namespace"), text_at(workload, "metadata.name")),
        status);
  }
}

void Node::tend() {
  static const kube::Resources tended = {{"apps/v1", "Deployment", "deployments"},
                                         {"apps/v1", "StatefulSet", "statefulsets"},
                                         {"apps/v1", "DaemonSet", "daemonsets"},
                                         {"batch/v1", "Job", "jobs"},
                                         {"v1", "Pod", "pods"},
                                         {"v1", "PersistentVolumeClaim", "persistentvolumeclaims"}};
  for (const auto& resource : tended) {
    kube::Resource everywhere = resource;
    everywhere.namespaced = false;
    const auto reply = client_.list({.path = everywhere.path("", "")}).value_or(kube::Reply{});
    for (const auto& object : list_at(reply.body)) {
      const bool due = is_due(object);
      if (resource.kind == "Pod" && !list_at(object, "metadata.ownerReferences").empty()) {
        continue;
      }
      if (!Controllers::fate_of(object).empty() && contains({"Deployment", "Job"}, resource.kind)) {
        tend_with_pods(resource, object);
      } else if (resource.kind != "Deployment") {
        if (const Json status = ready_status(resource.kind, object); due && !status.is_null()) {
          set_status(resource.path(text_at(object, "metadata.namespace"),
                                   text_at(object, "metadata.name")),
                     status);
        }
      } else if (at(object, "status.observedGeneration") != at(object, "metadata.generation") ||
                 due == list_at(object, "status.conditions").empty()) {
        tend_deployment(object, due);
      }
    }
  }
  controllers_.collect_garbage();
}

}  // namespace syncer::lab
