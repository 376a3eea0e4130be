#include <ranges>

#include "carry_out.hpp"
#include "syncer/apply/rollback.hpp"
#include "syncer/state/suspensions.hpp"

// `suspend`, `resume` and `rollback`: the commands that need no Lease, and no checkout.
namespace syncer::cli {
namespace {

using manifest::ReleaseId;

struct Scene {
  std::map<std::string, apply::Site> sites;  ///< By cluster entry.
  /// The releases that the command line names, with how they are applied.
  std::map<ReleaseId, manifest::Options> named;
  /// The clusters that --all could not reach.
  Errors unreached;
};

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
                  "check --project, --cluster, --state-namespace and the kubeconfig's context");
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

Strings names_on(const Scene& scene, const std::string& cluster) {
  Strings names;
  for (const auto& id : scene.named | std::views::keys) {
    if (id.cluster == cluster) {
      names.push_back(id.in_cluster());
    }
  }
  return names;
}

state::Suspension suspension_for(const std::string& reason) {
  return {.since = timestamp_now(),
          .by = env("USER").empty() ? "the command line" : env("USER"),
          .reason = shorten(reason, 200)};
}

ExitCode set_suspended(Invocation& call, bool suspend) {
  const Scene scene = TRY(open_scene(call));
  Json document = {{"version", 1},
                   {"suspended", suspend},
                   {"clusters", Json::array()},
                   {"releases", Json::array()}};
  const std::string done = suspend ? "Suspended " : "Resumed ";
  const auto say = [&](const std::string& line) {
    print(call.wants_json() ? "" : printable(line) + "\n");
  };
  for (const auto& [cluster, site] : scene.sites) {
    const Strings names = names_on(scene, cluster);
    if (names.empty() && !call.arguments.all) {
      continue;
    }
    Strings changed = names;
    if (suspend) {
      TRY(state::suspend(site.client, site.place, names, suspension_for(call.arguments.reason)));
    } else {
      changed = TRY(state::resume(site.client, site.place, names));
    }
    if (call.arguments.all) {
      document["clusters"].push_back(cluster);
      say(done + "the project " + site.place.owner.project + " on " + cluster + ".");
    }
    for (const auto& name : changed) {
      document["releases"].push_back(cluster + "/" + name);
      say(done + cluster + "/" + name + ".");
    }
    for (const auto& name : suspend ? Strings{} : names) {
      if (scene.named.at(manifest::id_on(cluster, name)).suspend) {
        say(cluster + "/" + name + " stays suspended: its manifest has `suspend: true`.");
      } else if (!contains(changed, name)) {
        say(cluster + "/" + name + " was not suspended.");
      }
    }
  }
  if (call.wants_json()) {
    print_json(document);
  }
  std::ranges::for_each(scene.unreached, report_error);
  return scene.unreached.empty() ? 0 : kFailed;
}

}  // namespace

ExitCode suspend_command(Invocation& call) {
  return set_suspended(call, true);
}

ExitCode resume_command(Invocation& call) {
  return set_suspended(call, false);
}

ExitCode rollback_command(Invocation& call) {
  call.arguments.ids = {call.arguments.release};
  const Scene scene = TRY(open_scene(call));
  const auto& [id, options] = *scene.named.begin();
  TRY(prepare_to_write(call));
  const helm::Helm helm(call.settings.helm, call.settings.cache_directory);
  const auto [to, made] = TRY(apply::roll_back(
      scene.sites.at(id.cluster), helm,
      {.id = id,
       .revision = call.arguments.revision,
       .options = options,
       .suspension =
           suspension_for(call.arguments.reason.empty() ? "rolled back" : call.arguments.reason)}));
  if (call.wants_json()) {
    print_json({{"version", 1},
                {"suspended", true},
                {"clusters", Json::array()},
                {"releases", Strings{id.text()}},
                {"rolledBackTo", to},
                {"revision", made}});
  } else {
    print("Rolled " + id.text() + " back to revision " + std::to_string(to) + ", as revision " +
          std::to_string(made) + ".\nIt is suspended. Mend the commit, then run `syncer resume " +
          id.text() + "`.\n");
  }
  return 0;
}

}  // namespace syncer::cli
