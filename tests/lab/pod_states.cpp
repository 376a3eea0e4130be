#include "lab/pod_states.hpp"

namespace syncer::lab {
namespace {

constexpr Duration kStep(500);
constexpr std::int64_t kStepsOfSlowPull = 8;
constexpr std::int64_t kStepsOfBackoff = 4;

Json waiting(const std::string& reason, const std::string& message = "") {
  return {{"state", {{"waiting", {{"reason", reason}, {"message", message}}}}}};
}

Json running(const std::string& since, bool is_ready) {
  return {{"state", {{"running", {{"startedAt", since}}}}}, {"ready", is_ready}};
}

// A round is running, terminated and, from the second on, backing off.
Json crashing(const std::string& fate, std::int64_t began, std::int64_t step, bool is_restarted) {
  constexpr std::int64_t kRound = 2 + kStepsOfBackoff;
  const std::int64_t restarts = step < 2 || !is_restarted ? 0 : 1 + ((step - 2) / kRound);
  const std::int64_t within = restarts == 0 ? std::min<std::int64_t>(step, 1) : (step - 2) % kRound;
  const std::string since = timestamp(began + (restarts * kRound * kStep.count() / 1000));
  const Json death = {{"terminated",
                       {{"exitCode", fate == "oom" ? 137 : 3},
                        {"reason", fate == "oom" ? "OOMKilled" : "Error"},
                        {"startedAt", since},
                        {"finishedAt", since}}}};
  Json container = waiting("CrashLoopBackOff", "back-off 10s restarting failed container");
  if (within < 2) {
    container = within == 0 ? running(since, fate == "crash-when-ready") : Json{{"state", death}};
  }
  container["restartCount"] = restarts;
  container["lastState"] = restarts == 0 ? Json::object() : death;
  return container;
}

Json pulling(const std::string& error, const std::string& image, std::int64_t step) {
  return step % kStepsOfBackoff == 0
             ? waiting("ErrImagePull", error)
             : waiting("ImagePullBackOff", "Back-off pulling image " + quote(image));
}

}  // namespace

PodState pod_state(const std::string& fate, const Json& spec, std::int64_t began, Duration age) {
  const auto condition = [&](const char* type, bool holds) {
    return Json{{"type", type},
                {"status", holds ? "True" : "False"},
                {"lastTransitionTime", timestamp(began)}};
  };
  if (fate == "unschedulable") {
    Json unscheduled = condition("PodScheduled", false);
    unscheduled["reason"] = "Unschedulable";
    unscheduled["message"] =
        "0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes are available.";
    return {.status = {{"phase", "Pending"}, {"conditions", Json::array({unscheduled})}}};
  }
  const std::string name = text_at(list_at(spec, "containers").at(0), "name");
  const std::string image = text_at(list_at(spec, "containers").at(0), "image");
  const bool is_restarted = text_at(spec, "restartPolicy") != "Never";
  const std::int64_t step = (age / kStep) - 1;
  PodState state;
  const auto warn = [&](const std::string& reason, const std::string& message) {
    state.warning = {
        {"reason", reason}, {"message", message}, {"fieldPath", "spec.containers{" + name + "}"}};
  };
  Json container = running(timestamp(began), fate != "probe");
  if (step < 0) {
    container = waiting("ContainerCreating");
  } else if (fate.starts_with("crash") || fate == "oom") {
    container = crashing(fate, began, step, is_restarted);
  } else if (fate == "no-image" || (fate == "slow-pull" && step < kStepsOfSlowPull)) {
    const std::string error =
        "failed to resolve reference " + quote(image) +
        (fate == "no-image"
             ? ": not found"
             : ": Head \"https://robot:hunter2@example.com\": dial tcp: i/o timeout");
    container = pulling(error, image, step);
    warn("Failed", "Failed to pull image " + quote(image) + ": " + error);
  } else if (fate == "no-secret") {
    container = waiting("CreateContainerConfigError", "secret \"login\" not found");
  } else if (fate == "probe") {
    warn("Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503");
  }
  state.is_ready = flag_at(container, "ready");
  state.has_failed = !is_restarted && at(container, "state").contains("terminated");
  container.update({{"name", name},
                    {"image", image},
                    {"imageID", ""},
                    {"ready", state.is_ready},
                    {"restartCount", number_at(container, "restartCount")}});
  const bool has_started =
      !at(container, "state").contains("waiting") || container.contains("lastState");
  state.status = {
      {"phase", has_started ? "Running" : "Pending"},
      {"conditions", {condition("PodScheduled", true), condition("Ready", state.is_ready)}},
      {"containerStatuses", Json::array({container})}};
  if (state.has_failed) {
    state.status["phase"] = "Failed";
  }
  return state;
}

}  // namespace syncer::lab
