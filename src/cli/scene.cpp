#include "scene.hpp"

#include <ranges>

#include "syncer/state/suspensions.hpp"

namespace syncer::cli {
namespace {

using manifest::ReleaseId;
using Known = std::map<ReleaseId, manifest::Options>;

// What the cluster remembers counts too: a release may be gone from git, and about to be pruned.
Result<> add_stored(Known& known, const std::string& cluster, const apply::Site& site,
                    const state::Record& record) {
  for (const auto& [name, tracked] : record.releases) {
    manifest::Options options = manifest::default_options();
    options.timeout = tracked.timeout;
    options.hooks = tracked.hooks;
    options.max_history = 0;  // The record does not say, and history must not be cut by a guess.
    known.emplace(manifest::id_on(cluster, name), std::move(options));
  }
  for (const auto& name : keys_of(TRY(state::read_suspensions(site.client, site.place)).releases)) {
    known.emplace(manifest::id_on(cluster, name), manifest::default_options());
  }
  return {};
}

Result<> pick(Scene& scene, const Known& known, const Strings& ids) {
  std::vector<ReleaseId> all;
  std::ranges::copy(known | std::views::keys, std::back_inserter(all));
  for (const auto& text : ids) {
    const ReleaseId id = TRY(manifest::match_id(all, text));
    scene.named[id] = known.at(id);
  }
  return {};
}

// The cluster entries that full ids name; none if any id leaves its entry open.
Strings clusters_named_by(const Strings& ids) {
  std::set<std::string> names;
  for (const auto& id : ids) {
    if (split(id, "/").size() != 3) {
      return {};
    }
    names.insert(split(id, "/").front());
  }
  return {names.begin(), names.end()};
}

Result<Scene> scene_from_cluster(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (!arguments.selector.empty()) {
    return fail("-l needs the manifests, which --project does without", "name the releases");
  }
  const kube::Client client(TRY(kube::operator_connection(call.settings.kube)));
  Strings clusters = call.settings.filter.clusters.empty() ? clusters_named_by(arguments.ids)
                                                           : call.settings.filter.clusters;
  if (clusters.empty()) {
    clusters = TRY(state::recorded_clusters(client, arguments.state_namespace, arguments.project));
  }
  Scene scene;
  Known known;
  for (const auto& cluster : clusters) {
    const apply::Site site{.client = client,
                           .place = {arguments.state_namespace, {arguments.project, cluster}}};
    const state::Record record = TRY(state::read_record(client, site.place));
    if (record.resource_version.empty()) {
      return fail(site.place.owner.text() + " has no sync record in the namespace " +
                      quote(arguments.state_namespace),
                  "check --project, --state-namespace and the kubeconfig's context; name the entry "
                  "with --cluster if you may not list ConfigMaps");
    }
    TRY(add_stored(known, cluster, site, record));
    scene.sites.emplace(cluster, site);
  }
  TRY(pick(scene, known, arguments.ids));
  return scene;
}

Fallible<Scene> scene_from_checkout(Invocation& call) {
  call.settings.filter.ids.clear();
  if (call.settings.filter.clusters.empty()) {
    call.settings.filter.clusters = clusters_named_by(call.arguments.ids);
  }
  auto session = call.open();
  if (!session) {
    session.error().errors.back().hint +=
        "; or name the project with --project, which needs no checkout";
    return std::unexpected(session.error());
  }
  const plan::Session& opened = **session;
  Known known;
  for (const auto& id : opened.selection().releases) {
    known[id] = opened.project().releases.at(id).options;
  }
  Scene scene;
  if (call.arguments.ids.empty() && !call.arguments.selector.empty()) {
    scene.named = known;
  }
  // A cluster that is down must not stand in the way of an incident on another.
  const bool all_declared = pick(scene, known, call.arguments.ids).has_value();
  for (const auto& cluster : opened.selection().clusters) {
    if (all_declared && !call.arguments.all &&
        !std::ranges::contains(scene.named | std::views::keys, cluster, &ReleaseId::cluster)) {
      continue;
    }
    const auto link = (*session)->clusters().link(cluster);
    if (!link && call.arguments.all) {
      scene.unreached.push_back(link.error());
      continue;
    }
    const apply::Site site{.client = TRY(link)->client, .place = opened.place(cluster)};
    scene.sites.emplace(cluster, site);
    if (!all_declared) {
      TRY(add_stored(known, cluster, site, TRY(state::read_record(site.client, site.place))));
    }
  }
  TRY(pick(scene, known, call.arguments.ids));
  return scene;
}

}  // namespace

Fallible<Scene> open_scene(Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.all == (!arguments.ids.empty() || !arguments.selector.empty())) {
    return fail(arguments.all ? "--all leaves no room for ids or -l" : "no release is named",
                "name releases, or pass --all for the whole project");
  }
  if (arguments.project.empty()) {
    return scene_from_checkout(call);
  }
  return TRY(scene_from_cluster(call));
}

}  // namespace syncer::cli
