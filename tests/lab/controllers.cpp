#include "lab/controllers.hpp"

#include "lab/pod_states.hpp"
#include "syncer/util/encoding.hpp"

namespace syncer::lab {
namespace {

Json owner_reference(const std::string& api_version, const std::string& kind,
                     const std::string& name, const Json& uid) {
  return {{"apiVersion", api_version},
          {"kind", kind},
          {"name", name},
          {"uid", uid},
          {"controller", true}};
}

Json condition(const std::string& type, bool holds, const std::string& reason) {
  return {{"type", type}, {"status", holds ? "True" : "False"}, {"reason", reason}};
}

std::string pods_of(const Json& workload) {
  return kube::core_path(text_at(workload, "metadata.namespace"), "pods");
}

}  // namespace

std::string Controllers::fate_of(const Json& workload) {
  const std::string own = text_at(workload, "metadata.annotations.lab/pods");
  return own.empty() ? text_at(workload, "spec.template.metadata.annotations.lab/pods") : own;
}

Controllers::Made& Controllers::ensure(const std::string& collection, const Json& object) {
  Made& made = made_[collection + "/" + text_at(object, "metadata.name")];
  made.is_wanted = true;
  if (made.uid.empty()) {
    made.uid = text_at(
        client_.demand({.method = "POST", .path = collection, .body = object}).value_or(Json()),
        "metadata.uid");
  }
  return made;
}

void Controllers::set_status(const std::string& path, Made& made, const Json& status) const {
  if (made.status != status &&
      client_.demand(
          {.method = "PATCH",
           .path = path + "/status",
           .body = Json::array({{{"op", "replace"}, {"path", "/status"}, {"value", status}}}),
           .content_type = "application/json-patch+json"})) {
    made.status = status;
  }
}

std::pair<bool, bool> Controllers::tend_pod(const Json& workload, const Json& owner,
                                            const std::string& name) {
  Json pod = at(workload, "spec.template");
  pod["metadata"].update({{"name", name}, {"ownerReferences", Json::array({owner})}});
  Made& made = ensure(pods_of(workload), pod);
  if (const std::string fate = fate_of(workload); std::exchange(made.fate, fate) != fate) {
    made.began = unix_now();
    made.fated = Clock::now();
  }
  const PodState state = pod_state(made.fate, pod["spec"], made.began,
                                   std::chrono::floor<Duration>(Clock::now() - made.fated));
  set_status(pods_of(workload) + "/" + name, made, state.status);
  if (std::exchange(made.warning, state.warning) != state.warning && !state.warning.is_null()) {
    const std::string space = text_at(workload, "metadata.namespace");
    const Json about = {{"kind", "Pod"},
                        {"namespace", space},
                        {"name", name},
                        {"uid", made.uid},
                        {"fieldPath", at(state.warning, "fieldPath")}};
    std::ignore = client_.send({.method = "POST",
                                .path = kube::core_path(space, "events"),
                                .body = {{"metadata", {{"generateName", name + "."}}},
                                         {"type", "Warning"},
                                         {"reason", at(state.warning, "reason")},
                                         {"message", at(state.warning, "message")},
                                         {"involvedObject", about}}});
  }
  return {state.is_ready, state.has_failed};
}

Json Controllers::tend_deployment(const Json& deployment) {
  const std::string uid = text_at(deployment, "metadata.uid");
  const std::string name = text_at(deployment, "metadata.name");
  const std::string sets =
      "/apis/apps/v1/namespaces/" + text_at(deployment, "metadata.namespace") + "/replicasets";
  const std::string hash = sha256_hex(uid + dump(at(deployment, "spec.template"))).substr(0, 8);
  const std::string set_name = name + "-" + hash;
  const std::int64_t wanted = number_at(deployment, "spec.replicas");
  Json pod = at(deployment, "spec.template");
  pod["metadata"]["labels"]["pod-template-hash"] = hash;
  Made& set = ensure(
      sets,
      {{"metadata",
        {{"name", set_name},
         {"labels", at(pod, "metadata.labels")},
         {"ownerReferences", Json::array({owner_reference("apps/v1", "Deployment", name, uid)})}}},
       {"spec",
        {{"replicas", wanted}, {"selector", at(deployment, "spec.selector")}, {"template", pod}}}});
  Serving present{.set = sets + "/" + set_name};
  std::int64_t ready = 0;
  for (std::int64_t i = 0; i < wanted; ++i) {
    const std::string pod_name = set_name + "-" + std::to_string(i);
    present.pods.push_back(pods_of(deployment) + "/" + pod_name);
    ready +=
        tend_pod(deployment, owner_reference("apps/v1", "ReplicaSet", set_name, set.uid), pod_name)
                .first
            ? 1
            : 0;
  }
  set_status(present.set, set,
             {{"observedGeneration", 1},
              {"replicas", wanted},
              {"readyReplicas", ready},
              {"availableReplicas", ready}});

  // The old pods stay ready until all the new ones are.
  Serving& serving = serving_[uid];
  std::int64_t old = 0;
  if (ready == wanted) {
    serving = present;
  } else if (!serving.set.empty() && serving.set != present.set) {
    old = std::ssize(serving.pods);
    made_[serving.set].is_wanted = true;
    for (const auto& path : serving.pods) {
      made_[path].is_wanted = true;
    }
  }
  return {
      {"observedGeneration", at(deployment, "metadata.generation")},
      {"replicas", wanted + old},
      {"updatedReplicas", wanted},
      {"readyReplicas", ready + old},
      {"availableReplicas", ready + old},
      {"conditions",
       {condition("Available", ready + old >= wanted, "MinimumReplicas"),
        condition("Progressing", true,
                  serving.set == present.set ? "NewReplicaSetAvailable" : "ReplicaSetUpdated")}}};
}

Json Controllers::tend_job(const Json& job) {
  const std::string name = text_at(job, "metadata.name");
  const std::string uid = text_at(job, "metadata.uid");
  const bool has_failed =
      tend_pod(job, owner_reference("batch/v1", "Job", name, uid), name + "-" + uid.substr(0, 5))
          .second;
  Json status = {{"startTime", at(job, "metadata.creationTimestamp")},
                 {"active", has_failed ? 0 : 1}};
  if (has_failed) {
    status["failed"] = 1;
    status["conditions"] = {condition("FailureTarget", true, "BackoffLimitExceeded"),
                            condition("Failed", true, "BackoffLimitExceeded")};
  }
  return status;
}

void Controllers::collect_garbage() {
  std::erase_if(made_, [&](auto& entry) {
    return !entry.second.is_wanted &&
           client_.send({.method = "DELETE", .path = entry.first}).has_value();
  });
  for (auto& [path, made] : made_) {
    made.is_wanted = false;
  }
}

}  // namespace syncer::lab
