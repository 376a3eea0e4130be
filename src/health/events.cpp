#include <algorithm>

#include "findings.hpp"

namespace syncer::health {
namespace {

// Empty if either mark is missing.
std::string between(const std::string& text, std::string_view open, std::string_view close) {
  const auto start = text.find(open);
  const auto end = start == std::string::npos ? start : text.find(close, start + open.size());
  return end == std::string::npos ? ""
                                  : text.substr(start + open.size(), end - start - open.size());
}

// The event quotes what a probe's command printed, so only fixed words are passed on.
std::string probe_answer(const std::string& said) {
  if (const std::string code = between(said + "\n", "HTTP probe failed with statuscode: ", "\n");
      code.size() == 3 && consists_of(code, kDigits)) {
    return " with HTTP status " + code;
  }
  if (mentions_any(said, {"connection refused"})) {
    return ": the connection is refused";
  }
  return mentions_any(said, {"timed out", "timeout", "deadline exceeded"}) ? ": it times out" : "";
}

std::optional<Finding> probe_finding(const std::string& container, const std::string& said) {
  for (const std::string probe : {"Readiness", "Liveness", "Startup"}) {
    if (said.starts_with(probe + " probe failed")) {
      return Finding{.topic = Topic::probe,
                     .reason = probe + "ProbeFailed",
                     .container = container,
                     .message = "container " + container + " fails its " + lower(probe) + " probe" +
                                probe_answer(said)};
    }
  }
  return std::nullopt;
}

// Events of other reasons can hold a container's output, or are noise.
std::optional<Finding> event_finding(const Json& event) {
  const std::string reason = text_at(event, "reason");
  const std::string said = text_at(event, "message");
  const std::string container = between(text_at(event, "involvedObject.fieldPath"), "{", "}");
  const auto quoting = [&](Topic topic, const std::string& lead, const std::string& text) {
    return Finding{
        .topic = topic, .reason = reason, .message = lead + ": " + gist_of(text), .quotes = true};
  };
  if (reason == "Unhealthy") {
    return probe_finding(container, said);
  }
  if (reason == "Failed" && said.starts_with("Failed to pull image")) {
    return pull_finding(container, between(said, "\"", "\""), said);
  }
  if (reason == "FailedCreate") {
    return refusal_finding(said);
  }
  // It is not doomed, since the event outlasts the fault.
  if (reason == "FailedMount" || reason == "FailedAttachVolume") {
    const auto cause = said.find("\" : ");
    return quoting(Topic::configuration, "a volume cannot be mounted",
                   cause == std::string::npos ? said : said.substr(cause + 4));
  }
  if (reason == "FailedCreatePodSandBox") {
    return Finding{.reason = reason, .message = "the node cannot set up its sandbox or network"};
  }
  if (reason == "ProvisioningFailed") {
    return quoting(Topic::claim, "it is not bound to a volume", said);
  }
  if (reason == "SyncLoadBalancerFailed" || reason == "AllocationFailed") {
    return quoting(Topic::address, "its load balancer has no address", said);
  }
  return std::nullopt;
}

}  // namespace

void read_event(const Json& event, Digest& digest) {
  digest.owner_uid = text_at(event, "involvedObject.uid");
  digest.changed = std::max(
      {digest.created, time_at(event, "lastTimestamp"), time_at(event, "series.lastObservedTime")});
  if (auto finding = event_finding(event)) {
    digest.findings.push_back(std::move(*finding));
  }
}

}  // namespace syncer::health
