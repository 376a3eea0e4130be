#include "syncer/review/adoption.hpp"

#include <algorithm>

#include "syncer/chart/contents.hpp"
#include "syncer/diff/diff.hpp"

namespace syncer::review {
namespace {

// To Kubernetes a null field is a missing one, and Helm 3 and 4 differ in which they write.
void drop_nulls(Json& value) {
  if (value.is_object()) {
    std::erase_if(value.get_ref<Json::object_t&>(),
                  [](const auto& entry) { return entry.second.is_null(); });
  }
  if (value.is_structured()) {
    std::ranges::for_each(value, drop_nulls);
  }
}

void drop_what_does_not_count(kube::Objects& objects) {
  for (auto& [key, object] : objects) {
    drop_nulls(object);
    // Flux adds these to whatever the chart renders.
    if (at(object, "metadata.labels").is_object()) {
      Json& labels = object["metadata"]["labels"];
      labels.erase("helm.toolkit.fluxcd.io/name");
      labels.erase("helm.toolkit.fluxcd.io/namespace");
    }
    if (at(object, "metadata").is_object() && at(object, "metadata.labels").empty()) {
      object["metadata"].erase("labels");
    }
  }
}

}  // namespace

bool may_need_only_labels(const plan::Step& step, const session::Renderer& chart) {
  if (step.reason != plan::Reason::inputs_changed) {
    return step.reason == plan::Reason::adopted;
  }
  const chart::Source::Kind kind = step.release->chart.kind;
  // The syncer that read such charts otherwise wrote no cause.
  return (kind == chart::Source::Kind::local || kind == chart::Source::Kind::git) &&
         step.installed && state::read_labels(step.installed->latest).cause.empty() &&
         chart::was_once_read_otherwise(chart.files());
}

bool is_already_deployed(const plan::Step& step, const helm::Revision& latest, const Json& record,
                         const session::Renderer& chart, const session::ConnectedCluster& cluster) {
  const plan::Desired& desired = *step.desired;
  const bool is_adopted = step.reason == plan::Reason::adopted;
  const state::RevisionLabels labels = state::read_labels(latest);
  if (!latest.is_deployed()) {
    return false;
  }
  if (labels.fingerprint == desired.fingerprint && labels.revision == latest.number) {
    return true;
  }
  const auto has_file = [&](const auto& file) {
    const std::string* now = find_in(chart.files(), file.first);
    const bool may_be_ignored_now = !is_adopted && !file.first.starts_with("templates/");
    return file.first == "values.yaml" ||
           (now == nullptr ? may_be_ignored_now : *now == file.second);
  };
  const auto stored = diff::from_record(record);
  if (!stored || stored->values != desired.values.values ||
      stored->chart.name != desired.pin.name || stored->chart.version != desired.pin.version ||
      !std::ranges::all_of(helm::chart_files(record), has_file)) {
    return false;
  }
  const auto dry_run = [&] { return chart.dry_run({.verb = helm::Verb::upgrade}, cluster); };
  const auto wanted = dry_run();
  if (!wanted) {
    return false;
  }
  // A record holds no subcharts, so a commit that changes one's hook shows in the hook alone.
  const auto compared = [&](const diff::Rendering& rendering) {
    kube::Objects objects = is_adopted ? kube::Objects{} : rendering.hooks;
    objects.insert(rendering.objects.begin(), rendering.objects.end());
    return objects;
  };
  kube::Objects before = compared(*stored);
  kube::Objects after = compared(*wanted);
  // Whatever differs on every render is no reason for a revision.
  if (before != after) {
    if (const auto again = chart.second_render(dry_run)) {
      diff::settle_unstable(before, after, compared(*again), diff::Mask::strict());
    }
  }
  drop_what_does_not_count(before);
  drop_what_does_not_count(after);
  return before == after;
}

}  // namespace syncer::review
