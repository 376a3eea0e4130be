#include "cluster_tasks.hpp"

#include "health_check.hpp"
#include "syncer/kube/conditions.hpp"
#include "syncer/kube/discovery.hpp"
#include "syncer/observe/drift.hpp"
#include "syncer/state/namespaces.hpp"
#include "syncer/util/files.hpp"

namespace syncer::apply {
namespace {

// As long as helm waits.
constexpr std::chrono::seconds kLeastWaitForCrds(60);

// Returns the object that was there already, or null.
Result<Json> create_if_missing(const kube::Writer& client, const kube::ObjectKey& key,
                               const Json& object, const std::string& path) {
  if (Json live = client.find(path).value_or(Json()); !live.is_null()) {
    return live;
  }
  const kube::Reply reply = TRY(client.send(
      {.method = "POST", .path = parent_path(path) + "?fieldManager=syncer", .body = object}));
  if (!reply.ok() && reply.status != 409) {
    return std::unexpected(explain(reply.refusal().error(), "cannot create " + to_string(key)));
  }
  return Json();
}

}  // namespace

Result<> ensure_namespace(const kube::Writer& client, const plan::Step& step) {
  const std::string& name = step.id.namespace_name;
  const std::string path = kube::core_path("", "namespaces", name);
  // A user who may not even read the namespace can only be meant to work inside it.
  if (!step.exists() && TRY(client.send({.path = path})).status == 404) {
    if (!step.release->options.create_namespace) {
      return fail("the namespace " + quote(name) + " does not exist",
                  "create it, or set `createNamespace: true`");
    }
    const kube::Reply created =
        TRY(client.send({.method = "POST",
                         .path = kube::core_path("", "namespaces"),
                         .body = {{"metadata",
                                   {{"name", name},
                                    {"labels", step.namespace_labels},
                                    {"annotations", {{state::kCreatedNamespace, "true"}}}}}}}));
    if (!created.ok() && created.status != 409) {
      return explain(Result<>(created.refusal()), "cannot create the namespace " + quote(name));
    }
  }
  if (!step.namespace_labels.empty()) {
    TRY(explain(client.demand({.method = "PATCH",
                               .path = path,
                               .body = {{"metadata", {{"labels", step.namespace_labels}}}},
                               .content_type = kube::kMergePatch}),
                "cannot label the namespace " + quote(name)));
  }
  return {};
}

Result<bool> give_namespace_to(const kube::Writer& client, const manifest::ReleaseId& id) {
  const std::string path = kube::core_path("", "namespaces", id.namespace_name);
  const Json live = client.find(path).value_or(Json());
  if (!state::may_take_namespace(live, id)) {
    return false;
  }
  Json patch;
  patch["metadata"]["resourceVersion"] = at(live, "metadata.resourceVersion");
  helm::mark_as_part_of(patch, id.key());
  TRY(explain(
      client.demand(
          {.method = "PATCH", .path = path, .body = patch, .content_type = kube::kMergePatch}),
      "cannot hand the namespace to the release"));
  return true;
}

Result<> install_crds(const kube::Writer& client, const plan::Step& step, const kube::Objects& crds,
                      bool is_install, const Cancellation& cancellation) {
  const manifest::Options& options = step.release->options;
  kube::Objects others;
  Strings written;
  for (const auto& [key, object] : crds) {
    const std::string path = kube::crd_path(key.name);
    if (key.kind != "CustomResourceDefinition") {
      others[key] = object;
    } else if (options.crds == manifest::Crds::update) {
      TRY(explain(client.demand({.method = "PATCH",
                                 .path = path + "?fieldManager=syncer&force=true",
                                 .body = object,
                                 .content_type = kube::kApplyPatch}),
                  "cannot update " + to_string(key)));
      written.push_back(key.name);
    } else if (kube::condition_status(TRY(create_if_missing(client, key, object, path)),
                                      "Established") != "True") {
      written.push_back(key.name);
    }
  }
  TRY(poll(std::max<Duration>(options.timeout, kLeastWaitForCrds), cancellation, [&]() -> Result<> {
    for (; !written.empty(); written.pop_back()) {
      if (kube::condition_status(TRY(client.find(kube::crd_path(written.back()))), "Established") !=
          "True") {
        return fail("CustomResourceDefinition " + written.back() + " is not established");
      }
    }
    return {};
  }));
  if (others.empty() || !is_install) {
    return {};
  }
  // Helm creates whatever else a chart keeps there, too.
  const kube::Resources served = TRY(kube::discover(client));
  for (const auto& [key, object] : others) {
    TRY(create_if_missing(client, key, object, TRY(observe::path_of(served, step.id, object))));
  }
  return {};
}

}  // namespace syncer::apply
