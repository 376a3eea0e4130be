#include "syncer/rollout/storage.hpp"

#include <ranges>

#include "syncer/state/stored_object.hpp"
#include "syncer/util/encoding.hpp"

namespace syncer::rollout {
namespace {

constexpr const char* kHistoryKey = "history.json.gz";
// A ConfigMap holds 1 MiB.
constexpr std::size_t kLargestPacked = 900'000;
constexpr std::size_t kMostWholeMessages = 100;
constexpr std::size_t kShortMessage = 40;

state::StoredObject history_at(const kube::Client& client, const state::StatePlace& place) {
  return {.namespace_name = place.namespace_name,
          .name = place.history_name(),
          .what = "the history",
          // A plan waits for the read, and an exit for the write.
          .attempts = 2,
          .patience = std::chrono::seconds(3) + (2 * client.round_trip())};
}

// When thousands of releases fail at once, the newest few tell why.
void cut_messages(History& part) {
  std::size_t whole = 0;
  for (auto& rollout : part.rollouts) {
    for (auto& change : rollout.changes | std::views::values) {
      if (!change.error.empty() && ++whole > kMostWholeMessages) {
        change.error =
            shorten(change.error, kShortMessage) + " (the rest was dropped to save room)";
        change.helm_error = {};
      }
    }
  }
}

}  // namespace

std::string pack(History part, const std::string& cluster) {
  for (int round = 0;; ++round) {
    std::string packed = gzip(dump(to_stored_json(part, cluster)));
    if (packed.size() <= kLargestPacked || (round > 0 && part.change_count() == 0)) {
      return packed;
    }
    if (round == 0) {
      cut_messages(part);
      part.clusters[cluster].drift.clear();
    } else {
      part.omit_changes_beyond(part.change_count() * 4 / 5, /*even_open=*/true);
    }
  }
}

Result<StoredHistory> read_history(const kube::Client& client, const state::StatePlace& place,
                                   const std::string& known) {
  const state::StoredObject stored = history_at(client, place);
  const Json object = TRY(stored.read(client));
  StoredHistory history{.resource_version = text_at(object, "metadata.resourceVersion")};
  if (!object.is_null() && history.resource_version != known) {
    auto part = history_from_json(state::unpack_json(object, kHistoryKey), place.owner.cluster);
    if (!part) {
      part.error().cause = syncer::Cause::mismatch;
    }
    history.part = TRY(explain(std::move(part), "cannot read " + stored.title()));
  }
  return history;
}

Result<std::optional<std::string>> write_history(const kube::Writer& client,
                                                 const state::StatePlace& place,
                                                 StoredHistory history) {
  const std::string packed = pack(std::move(history.part), place.owner.cluster);
  return history_at(client, place)
      .write(client, {{"binaryData", {{kHistoryKey, to_base64(packed)}}}},
             history.resource_version);
}

Result<> add_to_history(const kube::Writer& client, const state::StatePlace& place,
                        const Rollout& rollout) {
  return state::retry_conflicts(history_at(client, place).title(), [&]() -> Result<bool> {
    StoredHistory history = TRY(read_history(client, place));
    history.part.merge(rollout);
    history.part.trim();
    return TRY(write_history(client, place, std::move(history))).has_value();
  });
}

}  // namespace syncer::rollout
