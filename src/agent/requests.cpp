#include <ranges>

#include "syncer/agent/agent.hpp"
#include "syncer/state/suspensions.hpp"
#include "syncer/util/log.hpp"

// What the agent does on behalf of an HTTP client.
namespace syncer::agent {

void Agent::request_sync() {
  alarm_.request();
}

void Agent::pass_on_request() const {
  for (const auto& site : syncer_.leadership().sites() | std::views::values) {
    std::ignore = kube::knock(site.client, site.place.lease());  // The leader's interval remains.
  }
}

Result<apply::Site> Agent::site_of(const manifest::ReleaseId& id) const {
  const auto sites = syncer_.leadership().sites();
  if (const apply::Site* site = find_in(sites, id.cluster)) {
    return *site;
  }
  return fail("the agent has not reached the cluster " + quote(id.cluster),
              "try again when it has");
}

bool Agent::knows(const manifest::ReleaseId& id) const {
  if (!board_.release(id.text()).is_null()) {
    return true;
  }
  // A replica that stands by has no plan to go by.
  const auto record = site_of(id).and_then(
      [](const apply::Site& site) { return state::read_record(site.client, site.place); });
  return record && record->releases.contains(id.in_cluster());
}

Result<> Agent::suspend(const manifest::ReleaseId& id, const std::string& reason) {
  const apply::Site site = TRY(site_of(id));
  TRY(state::suspend(site.client, site.place, {id.in_cluster()},
                     {.since = timestamp_now(), .by = "the HTTP API", .reason = reason}));
  log::info(id.text() + ": suspended", {{"release", id.text()}});
  alarm_.demand();
  return {};
}

Result<> Agent::resume(const manifest::ReleaseId& id) {
  const apply::Site site = TRY(site_of(id));
  TRY(state::resume(site.client, site.place, {id.in_cluster()}));
  log::info(id.text() + ": resumed", {{"release", id.text()}});
  alarm_.demand();
  return {};
}

Result<Json> Agent::revisions(const manifest::ReleaseId& id) const {
  const auto history = TRY(helm::history(TRY(site_of(id)).client, id));
  Json list = Json::array();
  for (const auto& revision : history | std::views::reverse) {
    list.push_back({{"revision", revision.number},
                    {"status", revision.status},
                    {"created", timestamp(revision.created)}});
  }
  return list;
}

}  // namespace syncer::agent
