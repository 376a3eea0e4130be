#include "stored_state.hpp"

#include <ranges>

#include "syncer/rollout/history_store.hpp"
#include "syncer/rollout/storage.hpp"

namespace syncer::cli {
namespace {

Result<> add_cluster(StoredState& stored, const Result<apply::StateAccess>& reached) {
  const apply::StateAccess access = TRY(reached);
  const std::string& cluster = access.place.owner.cluster;
  rollout::History part = TRY(rollout::read_history(access.client, access.place)).part;
  const state::SyncRecord& record = stored.records[cluster] =
      TRY(state::read_record(access.client, access.place));
  rollout::import_syncs(part, cluster, record.syncs);
  for (const auto& key : record.releases | std::views::keys) {
    stored.releases.insert(key.on(cluster));
  }
  for (const auto& rollout : part.rollouts) {
    std::ranges::copy(rollout.changes | std::views::keys,
                      std::inserter(stored.releases, stored.releases.end()));
  }
  stored.history.merge(std::move(part));
  stored.accesses.emplace(cluster, access);
  return {};
}

}  // namespace

Fallible<StoredState> StoredState::read(Invocation& call, const TargetArguments& arguments) {
  StoredState stored;
  const auto add = [&](const Result<apply::StateAccess>& access) {
    if (const Result<> added = add_cluster(stored, access); !added) {
      stored.errors.push_back(added.error());
    }
  };
  if (arguments.project.empty()) {
    stored.session = TRY(open_checkout(call, arguments));
    stored.releases = stored.session->selection().releases;
    for (const auto& cluster : stored.session->selection().clusters) {
      add(access_in(stored.session->scope(), cluster));
    }
  } else {
    std::ranges::for_each(TRY(accesses_without_checkout(call, arguments)) | std::views::values,
                          add);
  }
  if (stored.accesses.empty() && !stored.errors.empty()) {
    return std::unexpected(stored.errors);
  }
  return stored;
}

Result<std::set<manifest::ReleaseId>> StoredState::named(const Invocation& call,
                                                         const Strings& ids) const {
  if (ids.empty() && !call.arguments.selector.empty()) {
    return session->selection().releases;
  }
  std::set<manifest::ReleaseId> found;
  for (const auto& text : ids) {
    const auto matches = TRY(manifest::match_ids({releases.begin(), releases.end()}, text));
    found.insert(matches.begin(), matches.end());
  }
  return found;
}

}  // namespace syncer::cli
