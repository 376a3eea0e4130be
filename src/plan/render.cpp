#include "syncer/plan/render.hpp"

#include <thread>

#include "syncer/chart/contents.hpp"
#include "syncer/yaml/write.hpp"

namespace syncer::plan {

std::string object_text(const Json& object) {
  return yaml::write(object, {"apiVersion", "kind", "name", "namespace", "metadata"});
}

ChartSummary summary_of(const chart::Pin& pin) {
  return {.name = pin.name,
          .version = pin.version,
          .app_version = pin.app_version,
          .digest = pin.digest};
}

Strings data_lost_with(const kube::Objects& objects) {
  Strings lost;
  for (const auto& [key, object] : objects) {
    if (kube::has_keep_policy(object)) {
      continue;
    }
    if (contains({"PersistentVolumeClaim", "CustomResourceDefinition", "Namespace"}, key.kind)) {
      lost.push_back(to_string(key));
    } else if (text_at(object, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted") ==
                   "Delete" &&
               !list_at(object, "spec.volumeClaimTemplates").empty()) {
      lost.push_back("the PersistentVolumeClaims of " + to_string(key));
    }
  }
  return lost;
}

// An uninstall looks for the policy on whole documents, and misses it on the items of a List.
Strings data_lost_by_uninstall(const Rendering& rendering) {
  kube::Objects objects = rendering.objects;
  for (auto& [key, object] : objects) {
    if (rendering.from_lists.contains(key)) {
      object.erase("metadata");
    }
  }
  return data_lost_with(objects);
}

helm::Capabilities declared_capabilities(const manifest::Project& project,
                                         const std::string& cluster) {
  const manifest::Cluster& entry = *project.find_cluster(cluster);
  return {.kube_version = entry.kube_version, .api_versions = entry.api_versions};
}

helm::Change change_after(const helm::Revision* latest) {
  using Verb = helm::Change::Verb;
  if (latest == nullptr) {
    return {.verb = Verb::install};
  }
  return {.verb = latest->is_gone() ? Verb::reinstall : Verb::upgrade};
}

Result<Rendering> from_record(const Json& record) {
  const std::string namespace_name = text_at(record, "namespace");
  Rendering rendering{.chart = {.name = text_at(record, "chart.metadata.name"),
                                .version = text_at(record, "chart.metadata.version"),
                                .app_version = text_at(record, "chart.metadata.appVersion"),
                                .revision = static_cast<int>(number_at(record, "version"))},
                      .values = map_at(record, "config")};
  rendering.objects =
      TRY(kube::parse_objects(text_at(record, "manifest"), namespace_name, &rendering.from_lists));
  rendering.hooks = TRY(kube::parse_objects(helm::hook_manifest(record), namespace_name));
  rendering.crds =
      TRY(kube::parse_objects(chart::crd_manifest(helm::chart_files(record), Json::object()), ""));
  return rendering;
}

Result<Renderer> Renderer::open(Session& session, const manifest::Release& release,
                                const Desired& desired, Mask& mask) {
  Renderer renderer(session.helm(), release, desired, mask);
  mask.learn(release.id, &desired);
  renderer.input_ = TRY(session.input(release, desired));
  renderer.files_ = TRY(explain(
      chart::unpack(renderer.input_.package.archive).and_then(chart::with_subcharts_unpacked),
      "chart " + quote(desired.pin.name), release.chart.where));
  mask.learn_chart(renderer.files_);
  return renderer;
}

std::optional<Rendering> Renderer::second_render(
    const std::function<Result<Rendering>()>& how) const {
  if (!chart::may_render_differently(files_, input_.values)) {
    return std::nullopt;
  }
  // Timestamps count in seconds, so the second render starts in a later one.
  if (chart::may_read_clock(files_, input_.values)) {
    std::this_thread::sleep_until(
        std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now()));
  }
  auto again = how();
  return again ? std::optional(std::move(*again)) : std::nullopt;
}

Result<kube::Objects> Renderer::crds() const {
  // These are applied, and not only shown, so a guess will not do.
  if (input_.options.crds == manifest::Crds::update) {
    TRY(explain(chart::check_crd_conditions(files_), "", release_->chart.where));
  }
  return explain(kube::parse_objects(chart::crd_manifest(files_, input_.values), ""),
                 "the chart's crds/", release_->chart.where);
}

Result<std::string> Renderer::output_of(const Result<helm::Run>& run) const {
  if (!run) {
    return std::unexpected(run.error());
  }
  if (!run->ok()) {
    return std::unexpected(Error{.message = kHelmSaid + mask_->text(run->complaint()),
                                 .where = release_->where,
                                 .cause = run->cause()});
  }
  return run->exit.out;
}

Result<Rendering> Renderer::assemble(const std::string& manifest) const {
  Rendering rendering{.chart = summary_of(desired_->pin), .values = desired_->values.shown};
  for (auto& [key, object] :
       TRY(kube::parse_objects(manifest, input_.id.namespace_name, &rendering.from_lists))) {
    kube::Objects& part = key.hook_events.empty() ? rendering.objects : rendering.hooks;
    part[key] = std::move(object);
  }
  if (input_.options.crds != manifest::Crds::skip) {
    rendering.crds = TRY(crds());
  }
  return rendering;
}

Result<Rendering> Renderer::render(const helm::Capabilities& capabilities, bool as_upgrade) const {
  return assemble(TRY(output_of(helm_->render(input_, capabilities, as_upgrade))));
}

Result<Rendering> Renderer::rehearse(const helm::Change& change, const Link& link) const {
  const std::string output =
      TRY(output_of(helm_->rehearse(input_, change, link.client.connection())));
  // What helm says about a chart's signature comes before the record.
  const Json record = TRY(explain(
      parse_json(output.substr(std::min(output.find("{\""), output.size()))), "helm's dry run"));
  Rendering rendering = TRY(assemble(text_at(record, "manifest")));
  rendering.hooks = TRY(kube::parse_objects(helm::hook_manifest(record), input_.id.namespace_name));
  return rendering;
}

}  // namespace syncer::plan
