#include "syncer/agent/journal.hpp"

#include <algorithm>

#include "syncer/util/encoding.hpp"

namespace syncer::agent {
namespace {

// With these limits the history takes a small part of a ConfigMap.
constexpr std::size_t kMostEntries = 50;
constexpr std::size_t kMostChanges = 30;
constexpr std::size_t kLongestText = 300;

std::int64_t serial_of(const Json& entry) {
  return number_at(entry, "serial");
}

// Not the errors' words, which differ from one try to the next.
std::string outcome_of(const Summary& summary) {
  return sha256_hex(summary.state + "\n" + join(summary.troubled, " ") + "\n" +
                    join(summary.drifted, " ") +
                    (summary.state == "error" ? summary.commit.id : ""))
      .substr(0, 16);
}

Json entry_for(const Summary& summary) {
  Json::array_t changes = summary.changes;
  std::ranges::stable_partition(
      changes, [](const Json& change) { return text_at(change, "result") != "ok"; });
  changes.resize(std::min(changes.size(), kMostChanges));
  return {{"time", timestamp_now()},
          {"commit", or_null(summary.commit.id)},
          {"subject", or_null(shorten(summary.commit.subject, kLongestText))},
          {"state", summary.state},
          {"seconds", summary.seconds},
          {"error",
           or_null(summary.errors.empty() ? ""
                                          : shorten(summary.errors.front().message, kLongestText))},
          {"changes", changes},
          {"moreChanges", summary.changes.size() - changes.size()}};
}

}  // namespace

Journal::Journal(Cache cache, std::string key)
    : cache_(std::move(cache)), key_("syncs " + std::move(key)) {
  recall(list_at(cache_.json_note(key_)));
}

void Journal::recall(const Json::array_t& stored) {
  for (const auto& entry : stored) {
    if (entry.is_object() && !std::ranges::contains(entries_, serial_of(entry), serial_of)) {
      entries_.push_back(entry);
    }
  }
  std::ranges::sort(entries_, std::greater(), serial_of);
  entries_.resize(std::min(entries_.size(), kMostEntries));
}

bool Journal::enter(const Summary& summary) {
  const Json last = entries_.empty() ? Json() : entries_.front();
  const std::string outcome = summary.is_over ? outcome_of(summary) : text_at(last, "outcome");
  const bool differs = outcome != text_at(last, "outcome");
  const bool is_new_commit =
      text_at(last, "commit") != summary.commit.id || text_at(last, "state") == "superseded";
  const bool succeeded = std::ranges::any_of(
      summary.changes, [](const Json& change) { return text_at(change, "result") == "ok"; });
  Json entry = entry_for(summary);
  // A failure that only repeats, as in an outage, must not push out the rest of the history.
  const bool did_something =
      succeeded || (!summary.changes.empty() && entry["changes"] != at(last, "changes"));
  if (!differs && !did_something && !(summary.is_over && is_new_commit)) {
    return false;
  }
  entry["outcome"] = outcome;
  // Later than the last one, whatever this machine's clock says.
  entry["serial"] = std::max(serial_of(last) + 1,
                             std::chrono::system_clock::now().time_since_epoch() / Duration(1));
  recall({entry});
  std::ignore = cache_.store_note(key_, dump(entries_));
  return differs || succeeded || (!summary.is_over && summary.has_new_failure);
}

}  // namespace syncer::agent
