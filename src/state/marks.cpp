#include "syncer/state/marks.hpp"

#include "syncer/util/version.hpp"

namespace syncer::state {
namespace {

constexpr const char* kFormat = "syncer/format";
constexpr const char* kProject = "syncer/project";
constexpr const char* kCluster = "syncer/cluster";
constexpr const char* kFingerprint = "syncer/fingerprint";
constexpr const char* kRevision = "syncer/revision";
constexpr const char* kSensitive = "syncer/sensitive";
constexpr const char* kSecretKeys = "syncer/secret-keys";
constexpr const char* kVerified = "syncer/verified";
constexpr const char* kRestart = "syncer/restart";

}  // namespace

Result<> check_format(const helm::Revision& revision) {
  const std::string format = value_in(revision.labels, kFormat);
  if (parse_integer(format) > 1) {
    return newer_format("the release's labelling", format);
  }
  return {};
}

Marks read_marks(const helm::Revision& revision) {
  const auto number = [&](const char* key) {
    return static_cast<int>(parse_integer(value_in(revision.labels, key)).value_or(0));
  };
  return {.owner = {.project = value_in(revision.labels, kProject),
                    .cluster = value_in(revision.labels, kCluster)},
          .fingerprint = value_in(revision.labels, kFingerprint),
          .revision = number(kRevision),
          // What syncer did not write may hold anything.
          .sensitive = value_in(revision.labels, kSensitive) != "false",
          .secret_keys = value_in(revision.labels, kSecretKeys),
          .verified = number(kVerified),
          .restart_due = revision.labels.contains(kRestart)};
}

StringMap to_labels(const Marks& marks) {
  StringMap labels = {{kFormat, "1"},
                      {kProject, marks.owner.project},
                      {kCluster, marks.owner.cluster},
                      {kFingerprint, marks.fingerprint},
                      {kRevision, std::to_string(marks.revision)},
                      {kSensitive, marks.sensitive ? "true" : "false"},
                      {kSecretKeys, marks.secret_keys},
                      {kVerified, std::to_string(marks.verified)}};
  if (marks.restart_due) {
    labels[kRestart] = "due";
  }
  return labels;
}

bool is_own_work(const helm::Installed& installed, const Owner& owner) {
  const auto is_own = [&](const helm::Revision& revision) {
    const Marks marks = read_marks(revision);
    return marks.owner == owner && marks.revision == revision.number;
  };
  return is_own(installed.latest) || (installed.rolled_back && is_own(*installed.rolled_back));
}

Json restarted_patch() {
  return {{kRestart, nullptr}};
}

Json verified_patch(int revision) {
  return {{kVerified, std::to_string(revision)}};
}

Json disowning_patch() {
  Json patch;
  for (const auto& key : keys_of(to_labels({.restart_due = true}))) {
    patch[key] = nullptr;
  }
  return patch;
}

std::string without_fingerprint(const std::string& text, const std::string& fingerprint) {
  return fingerprint.empty() ? text : replace_all(text, fingerprint, "hidden");
}

}  // namespace syncer::state
