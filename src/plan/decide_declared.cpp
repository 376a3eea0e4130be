#include "decisions.hpp"

namespace syncer::plan {
namespace {

bool may_take_over(const Situation& situation, const manifest::Release& release,
                   const state::Owner& owner) {
  if (owner.project.empty()) {
    return release.options.adopt || situation.choices.adopt;
  }
  // A release that moved between two entries for one server changes hands by itself.
  const manifest::Project& project = situation.project;
  const bool moved =
      owner.project == project.name && project.find_cluster(owner.cluster) != nullptr &&
      !project.releases.contains({owner.cluster, release.id.namespace_name, release.id.name});
  return moved || contains(situation.choices.adopt_from, owner.text());
}

Error not_owned_error(const state::Owner& owner) {
  if (owner.project.empty()) {
    return {.message = "a release of this name exists, and syncer does not own it",
            .hint = "take it over with `adopt: true` or --adopt, or choose another name"};
  }
  return {.message = "this release belongs to " + owner.text(),
          .hint = "choose another name; after a rename, pass --adopt-from " + owner.text()};
}

Reason compare(const manifest::Release& release, const Desired& desired,
               const helm::Revision& latest) {
  const state::Marks marks = state::read_marks(latest);
  if (latest.is_unfinished()) {
    return Reason::interrupted;
  }
  if (marks.fingerprint != desired.fingerprint) {
    return Reason::inputs_changed;
  }
  if (!latest.is_deployed()) {
    return Reason::last_attempt_failed;
  }
  if (marks.revision != latest.number) {
    return Reason::changed_by_hand;
  }
  const bool has_checks = release.options.test || !release.options.health_check.empty();
  return marks.restart_due || (has_checks && marks.verified != latest.number) ? Reason::unverified
                                                                              : Reason::in_sync;
}

void consider_drift(const Situation& situation, Step& step) {
  using Mode = manifest::Drift::Mode;
  const Drift* drift = find_in(situation.observed.at(step.id.cluster).drift, step.id.in_cluster());
  if (drift == nullptr || step.reason != Reason::in_sync) {
    return;
  }
  step.review.drift = drift->objects;
  if (drift->error) {
    step.review.warnings.push_back(
        {.code = "not-compared",
         .message = "drift could not be checked: " + drift->error->message});
  }
  const Mode mode = step.release->options.drift.mode;
  const Choices::Correct correct = situation.choices.correct;
  if (!drift->objects.empty() &&
      (mode == Mode::correct || correct == Choices::Correct::all ||
       (mode == Mode::unstated && correct == Choices::Correct::unstated))) {
    step.reason = Reason::drifted;
  }
}

std::optional<Error> obstacle_to_install(const Situation& situation, const Step& step) {
  if (step.installed && !step.release->options.replace) {
    return Error{
        .message = "an uninstalled release of this name kept its history, and replace is false",
        .hint = "set `replace: true`, or remove the history with `helm uninstall`"};
  }
  for (const auto& [other, same] : situation.observed.at(step.id.cluster).same_server) {
    const auto* twin =
        find_in(situation.project.releases, {other, step.id.namespace_name, step.id.name});
    if (same == true && twin != nullptr && twin->is_present()) {
      return Error{.message = twin->id.text() + " is the same release, on the same API server",
                   .hint = "give each cluster entry its own `namespace`"};
    }
  }
  return std::nullopt;
}

// A dependency that this run does not look after must be there already.
std::optional<Error> missing_dependency(const Situation& situation,
                                        const manifest::Release& release) {
  const helm::Inventory& inventory = situation.observed.at(release.id.cluster).inventory;
  for (const auto& [id, external, where] : release.depends_on) {
    const manifest::Release* declared = external ? nullptr : &situation.project.releases.at(id);
    const bool in_run = declared != nullptr && situation.selection.releases.contains(id);
    if (in_run && declared->is_present() && !is_suspended(situation, *declared)) {
      continue;
    }
    if (const Error* cause = find_in(inventory.unreadable, id.namespace_name)) {
      return explain(*cause, "cannot look for the dependency " + id.in_cluster(), where);
    }
    const helm::Installed* installed = find_in(inventory.releases, id.in_cluster());
    if (installed == nullptr || !installed->latest.is_deployed()) {
      return Error{.message = "the dependency " + id.in_cluster() + " is " +
                              (installed == nullptr ? "not deployed" : installed->latest.status),
                   .where = where,
                   .hint = external || in_run ? "deploy it first" : "add it to this run"};
    }
  }
  return std::nullopt;
}

// A bare `state: absent` no longer states what the record still knows.
void recall(Step& step, const state::Tracked& recorded) {
  const StringMap& written = step.release->written_options;
  state::Tracked& tracked = step.tracked;
  tracked.protect = tracked.protect || (recorded.protect && !written.contains("protect"));
  tracked.keep_history =
      written.contains("keepHistory") ? tracked.keep_history : recorded.keep_history;
  tracked.hooks = written.contains("hooks") ? tracked.hooks : recorded.hooks;
  tracked.also_depend_on(recorded.depends_on);
}

void decide_present(const Situation& situation, Step& step, bool ours) {
  const manifest::Release& release = *step.release;
  const Result<Desired>& desired = situation.desired.at(step.id);
  if (!desired) {
    step.hold(Reason::unresolved, desired.error());
    return;
  }
  if (!step.installed || !step.exists()) {
    step.reason = Reason::not_installed;
    if (auto obstacle = obstacle_to_install(situation, step)) {
      step.hold(Reason::unresolved, *obstacle);
    }
  } else {
    step.reason = ours ? compare(release, *desired, step.installed->latest) : Reason::adopted;
    consider_drift(situation, step);
  }
  if (step.has_work()) {
    if (auto missing = missing_dependency(situation, release)) {
      step.hold(Reason::unresolved, *missing);
    }
  }
  const StringMap present =
      value_in(situation.observed.at(step.id.cluster).namespace_labels, step.id.namespace_name);
  for (const auto& [key, value] : release.options.namespace_labels) {
    if (!present.contains(key) || present.at(key) != value) {
      step.namespace_labels[key] = value;
    }
  }
}

}  // namespace

std::optional<Error> busy_error(const Situation& situation, const Step& step) {
  constexpr std::int64_t kOthersGet = 3600;
  if (!step.installed || !step.installed->latest.is_unfinished()) {
    return std::nullopt;
  }
  const helm::Revision& revision = step.installed->latest;
  const Observed& observed = situation.observed.at(step.id.cluster);
  const std::string what = "revision " + std::to_string(revision.number) + " is " + revision.status;
  if (state::is_own_work(*step.installed, {situation.project.name, step.id.cluster})) {
    if (observed.other_writer.empty()) {
      return std::nullopt;
    }
    return Error{.message = what + ": the syncer " + observed.other_writer + " is at work on it",
                 .hint = "wait for it"};
  }
  if (observed.time >= revision.changed() + kOthersGet) {
    return std::nullopt;
  }
  const bool has_earlier =
      revision.status == "pending-upgrade" || revision.status == "pending-rollback";
  return Error{.message = what + ": someone else's helm is at work on it, or was killed",
               .hint = "syncer takes it over at " + timestamp(revision.changed() + kOthersGet) +
                       "; if no helm is running, `helm " +
                       (has_earlier ? "rollback " : "uninstall ") + revision.name + " -n " +
                       revision.namespace_name + "` ends the wait"};
}

bool is_suspended(const Situation& situation, const manifest::Release& release) {
  return release.options.suspend ||
         situation.observed.at(release.id.cluster).suspensions.of(release.id.in_cluster());
}

Step decide_declared(const Situation& situation, const manifest::Release& release) {
  const ReleaseId& id = release.id;
  const Observed& observed = situation.observed.at(id.cluster);
  Step step{.id = id,
            .release = &release,
            .tracked = state::track(release),
            .is_own = situation.choices.is_own_release(id),
            .suspension = observed.suspensions.of(id.in_cluster())};
  if (release.options.state == manifest::State::absent) {
    recall(step, value_in(observed.record.releases, id.in_cluster()));
  }
  if (const auto* desired = find_in(situation.desired, id); desired != nullptr && *desired) {
    step.desired = &**desired;
  }
  if (const Error* cause = observed.error
                               ? &*observed.error
                               : find_in(observed.inventory.unreadable, id.namespace_name)) {
    step.hold(Reason::unreadable, *cause);
    return step;
  }
  const helm::Revision none;
  const helm::Installed* installed = find_in(observed.inventory.releases, id.in_cluster());
  const helm::Revision& latest = installed == nullptr ? none : installed->latest;
  if (installed != nullptr) {
    step.installed = *installed;
  }
  if (const auto readable = state::check_format(latest); !readable) {
    step.hold(Reason::unreadable, readable.error());
    return step;
  }
  const state::Owner owner = state::read_marks(latest).owner;
  const bool ours = owner == state::Owner{situation.project.name, id.cluster};

  if (release.options.state == manifest::State::orphan && !step.suspension) {
    step.reason = Reason::orphaned;
    step.disown = ours;
  } else if (is_suspended(situation, release)) {
    step.reason = Reason::suspended;
  } else if (const Error* claim = find_in(observed.claimed, id.in_cluster())) {
    step.hold(Reason::not_owned, *claim);
  } else if (step.exists() && !ours && !may_take_over(situation, release, owner)) {
    step.hold(Reason::not_owned, not_owned_error(owner));
  } else if (const auto busy = busy_error(situation, step)) {
    step.hold(Reason::busy, *busy);
  } else if (release.is_present()) {
    decide_present(situation, step, ours);
  } else if (step.exists()) {
    step.reason =
        step.tracked.protect || step.is_own ? Reason::is_protected : Reason::marked_absent;
  }
  back_off(situation, step);
  return step;
}

}  // namespace syncer::plan
