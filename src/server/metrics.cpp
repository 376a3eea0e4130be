#include <fmt/format.h>

#include "routes.hpp"
#include "syncer/util/version.hpp"

namespace syncer::server {
namespace {

class Exposition {
 public:
  void family(const std::string& name, const char* type, const char* help) {
    name_ = "syncer_" + name;
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  }

  void sample(const StringMap& labels, double value, const char* suffix = "") {
    Strings pairs;
    for (const auto& [key, given] : labels) {
      pairs.push_back(
          key + "=\"" +
          replace_all(replace_all(replace_all(given, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") +
          "\"");
    }
    text += fmt::format("{}{}{} {}\n", name_, suffix,
                        pairs.empty() ? "" : "{" + join(pairs, ",") + "}", value);
  }

  void gauge(const std::string& name, const char* help, std::int64_t value) {
    family(name, "gauge", help);
    sample({}, static_cast<double>(value));
  }

  std::string text;

 private:
  std::string name_;
};

std::string state_of(const Json& release) {
  const std::string result = text_at(release, "result");
  if (result == "waiting" || result == "running") {
    return "progressing";
  }
  if (result == "failed" || text_at(release, "reason") == "backing-off") {
    return "failed";
  }
  if (!at(release, "error").is_null()) {
    return "blocked";
  }
  if (result == "held") {
    return text_at(release, "reason") == "suspended" ? "suspended" : "held";
  }
  return "synced";
}

// Not `cluster` and `namespace`, which Prometheus gives to the agent's own pod.
StringMap labels_of(const Json& release) {
  const Strings parts = split(text_at(release, "id"), "/");
  return {{"release_cluster", parts.at(0)},
          {"release_namespace", parts.at(1)},
          {"release", parts.at(2)}};
}

void add_syncs(Exposition& out, const agent::Tally& tally) {
  double total = 0;
  out.family("syncs_total", "counter", "Syncs that have ended, by how.");
  for (const auto& [result, count] : tally.syncs) {
    out.sample({{"result", result}}, static_cast<double>(count));
    total += static_cast<double>(count);
  }
  out.family("sync_duration_seconds", "histogram", "From the fetch to the end of a sync's work.");
  for (std::size_t i = 0; i < tally.within.size(); ++i) {
    out.sample({{"le", fmt::format("{}", agent::Tally::kSecondsBuckets[i])}},
               static_cast<double>(tally.within[i]), "_bucket");
  }
  out.sample({{"le", "+Inf"}}, total, "_bucket");
  out.sample({}, tally.seconds, "_sum");
  out.sample({}, total, "_count");
  out.gauge("last_success_timestamp_seconds",
            "When a sync last ended with no error; 0 if none has.", tally.last_success);
}

}  // namespace

std::string metrics_text(const agent::Agent& agent) {
  const Json status = agent.board().status();
  Exposition out;
  out.family("build_info", "gauge", "The version of syncer.");
  out.sample({{"version", product_version()}}, 1);
  out.gauge("leader", "1 if this replica holds the Lease.", agent.leads() ? 1 : 0);
  out.family("state", "gauge", "1 for the agent's present state.");
  for (const char* state : {"starting", "syncing", "synced", "degraded", "error", "standby"}) {
    out.sample({{"state", state}}, text_at(status, "state") == state ? 1 : 0);
  }
  add_syncs(out, agent.board().tally());
  out.gauge("last_sync_timestamp_seconds", "When a sync last ended; 0 if none has.",
            parse_timestamp(text_at(status, "lastSync")));
  out.gauge("last_drift_check_timestamp_seconds",
            "When live objects were last compared; 0 if never.",
            parse_timestamp(text_at(status, "lastDriftCheck")));

  out.family("release_state", "gauge", "1 for each release, with its state.");
  for (const auto& release : list_at(status, "releases")) {
    StringMap labels = labels_of(release);
    labels["state"] = state_of(release);
    out.sample(labels, 1);
  }
  out.family("release_drifted_objects", "gauge", "Objects that are not as helm stored them.");
  for (const auto& release : list_at(status, "releases")) {
    out.sample(labels_of(release), static_cast<double>(list_at(release, "drift").size()));
  }
  return std::move(out.text);
}

}  // namespace syncer::server
