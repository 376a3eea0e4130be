#include <fmt/format.h>

#include "findings.hpp"
#include "syncer/kube/conditions.hpp"
#include "syncer/util/encoding.hpp"

namespace syncer::health {
namespace {

std::int64_t wanted_replicas(const Json& workload) {
  return at(workload, "spec.replicas").is_null() ? 1 : number_at(workload, "spec.replicas");
}

// A ReplicaSet has its Deployment's template, but for one label.
std::string template_id_of(const Json& workload) {
  Json pod = at(workload, "spec.template");
  if (at(pod, "metadata.labels").is_object()) {
    pod["metadata"]["labels"].erase("pod-template-hash");
  }
  return sha256_hex(dump(pod)).substr(0, 12);
}

struct Counts {
  std::int64_t wanted = 0;
  std::int64_t present = 0;
  std::int64_t ready = 0;
  std::int64_t updated = 0;
  /// Fewer than `wanted` if an update is meant to stop on the way.
  std::int64_t to_update = 0;
};

void compare(const Counts& counts, std::int64_t since, Digest& digest) {
  std::string message;
  if (counts.ready < counts.wanted) {
    message = fmt::format("{} of {} pods are ready", counts.ready, counts.wanted);
  } else if (counts.updated < counts.to_update) {
    message = fmt::format("{} of {} pods are updated", counts.updated, counts.to_update);
  } else if (counts.present > counts.wanted && counts.to_update > 0) {
    message = "its old pods are still running";
  } else {
    return;
  }
  digest.findings.push_back(
      {.reason = "NotReady", .message = message, .is_vague = true, .since = since});
}

bool is_updated_by_hand(const Json& workload) {
  return text_at(workload, "spec.updateStrategy.type") == "OnDelete";
}

}  // namespace

Finding refusal_finding(const std::string& error) {
  // What comes before this names one pod, and another at each try.
  constexpr std::string_view kLead = " is forbidden: ";
  const auto lead = error.find(kLead);
  return {.topic = Topic::refusal,
          .reason = "FailedCreate",
          .message = "its pods are refused: " +
                     gist_of(lead == std::string::npos ? error : error.substr(lead + kLead.size())),
          .quotes = true};
}

void read_deployment(const Json& deployment, Digest& digest) {
  const Json& status = at(deployment, "status");
  const std::int64_t wanted = wanted_replicas(deployment);
  digest.template_id = template_id_of(deployment);
  digest.new_pods = number_at(status, "updatedReplicas");
  const Json& available = kube::condition_of(deployment, "Available");
  compare({.wanted = wanted,
           .present = number_at(status, "replicas"),
           .ready =
               std::min(number_at(status, "readyReplicas"), number_at(status, "availableReplicas")),
           .updated = digest.new_pods,
           .to_update = flag_at(deployment, "spec.paused") ? 0 : wanted},
          text_at(available, "status") == "False" ? time_at(available, "lastTransitionTime") : 0,
          digest);
  if (digest.findings.empty()) {
    return;
  }
  Finding& finding = digest.findings.front();
  if (const Json& failure = kube::condition_of(deployment, "ReplicaFailure");
      text_at(failure, "status") == "True") {
    finding = refusal_finding(text_at(failure, "message"));
    finding.since = time_at(failure, "lastTransitionTime");
  }
  if (text_at(kube::condition_of(deployment, "Progressing"), "reason") ==
      "ProgressDeadlineExceeded") {
    finding.is_broken = true;
    finding.reason = finding.is_vague ? "ProgressDeadlineExceeded" : finding.reason;
  }
}

void read_replica_set(const Json& set, Digest& digest) {
  digest.template_id = template_id_of(set);
  digest.new_pods = number_at(set, "status.replicas");
  compare({.wanted = wanted_replicas(set), .ready = number_at(set, "status.readyReplicas")}, 0,
          digest);
}

void read_stateful_set(const Json& set, Digest& digest) {
  const std::int64_t wanted = wanted_replicas(set);
  digest.template_id = text_at(set, "status.updateRevision");
  digest.new_pods = number_at(set, "status.updatedReplicas");
  const std::int64_t kept_back =
      is_updated_by_hand(set) ? wanted
                              : number_at(set, "spec.updateStrategy.rollingUpdate.partition");
  compare({.wanted = wanted,
           .present = number_at(set, "status.replicas"),
           .ready = number_at(set, "status.readyReplicas"),
           .updated = digest.new_pods,
           .to_update = wanted - kept_back},
          0, digest);
}

void read_daemon_set(const Json& set, Digest& digest) {
  const std::int64_t wanted = number_at(set, "status.desiredNumberScheduled");
  digest.template_id =
      text_at(member(at(set, "metadata.annotations"), "deprecated.daemonset.template.generation"));
  digest.new_pods = number_at(set, "status.updatedNumberScheduled");
  compare({.wanted = wanted,
           .ready = number_at(set, "status.numberReady"),
           .updated = digest.new_pods,
           .to_update = is_updated_by_hand(set) ? 0 : wanted},
          0, digest);
}

void read_job(const Json& job, Digest& digest) {
  digest.new_pods = number_at(job, "status.active");
  if (const Json& failed = kube::condition_of(job, "Failed"); text_at(failed, "status") == "True") {
    const bool is_late = text_at(failed, "reason") == "DeadlineExceeded";
    digest.findings.push_back({.topic = Topic::crash,
                               .reason = is_late ? "DeadlineExceeded" : "Failed",
                               .message = is_late ? "it ran past its deadline" : "it failed",
                               .is_broken = true,
                               .since = time_at(failed, "lastTransitionTime")});
  } else if (kube::condition_status(job, "Complete") != "True") {
    digest.findings.push_back({.reason = "Running",
                               .message = "it has not finished",
                               .is_vague = true,
                               .only_delays_helm = true});
  }
}

}  // namespace syncer::health
