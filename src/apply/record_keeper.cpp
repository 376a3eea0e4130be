#include "record_keeper.hpp"

namespace syncer::apply {
namespace {

bool may_still_be_ours(const plan::Observed& observed, const state::Owner& us,
                       const std::string& name) {
  const helm::Installed* installed = find_in(observed.inventory.releases, name);
  if (installed == nullptr) {
    return observed.inventory.unreadable.contains(manifest::id_on(us.cluster, name).namespace_name);
  }
  return !installed->latest.is_gone() && state::read_marks(installed->latest).owner == us;
}

}  // namespace

std::map<std::string, Error> RecordKeeper::write_before() {
  std::map<std::string, Entries> wanted;
  for (const auto& [cluster, observed] : planned_.observed) {
    if (!observed.error) {
      const state::Owner us{.project = planned_.session->project().name, .cluster = cluster};
      std::erase_if(wanted[cluster] = observed.record.releases, [&](const auto& entry) {
        return !may_still_be_ours(observed, us, entry.first);
      });
    }
  }
  for (const auto& step : planned_.plan.steps) {
    Entries* entries = find_in(wanted, step.id.cluster);
    if (entries == nullptr || step.release == nullptr) {
      continue;
    }
    const std::string name = step.id.in_cluster();
    const state::Owner us{.project = planned_.session->project().name, .cluster = step.id.cluster};
    const bool becomes_ours =
        step.action() == plan::Action::install || step.reason == plan::Reason::adopted;
    if (!becomes_ours && !may_still_be_ours(planned_.observed.at(us.cluster), us, name)) {
      continue;
    }
    state::Tracked tracked = step.tracked;
    // Until its upgrade succeeds, the release still uses what it used before.
    if (step.reason != plan::Reason::in_sync) {
      for (const auto& earlier : value_in(*entries, name).depends_on) {
        if (!contains(tracked.depends_on, earlier)) {
          tracked.depends_on.push_back(earlier);
        }
      }
    }
    (*entries)[name] = std::move(tracked);
  }
  return write(wanted);
}

std::map<std::string, Error> RecordKeeper::write_after(const Outcomes& outcomes) {
  std::map<std::string, Entries> wanted;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const plan::Step& step = planned_.plan.steps[i];
    if (outcomes[i].verdict != Verdict::ok) {
      continue;
    }
    Entries& entries =
        wanted.try_emplace(step.id.cluster, planned_.observed.at(step.id.cluster).record.releases)
            .first->second;
    if (step.disown || step.action() == plan::Action::uninstall) {
      entries.erase(step.id.in_cluster());
    } else {
      entries[step.id.in_cluster()] = step.tracked;
    }
  }
  return write(wanted);
}

std::map<std::string, Error> RecordKeeper::write(const std::map<std::string, Entries>& wanted) {
  const manifest::Project& project = planned_.session->project();
  std::map<std::string, Error> errors;
  for (const auto& [cluster, entries] : wanted) {
    state::Record& record = planned_.observed.at(cluster).record;
    if (record.releases == entries) {
      continue;
    }
    record.releases = entries;
    const auto written =
        planned_.session->clusters().link(cluster).and_then([&](const plan::Link* link) {
          return state::write_record(link->client,
                                     {project.state_namespace, {project.name, cluster}}, record);
        });
    if (!written) {
      errors[cluster] = written.error();
    }
  }
  return errors;
}

}  // namespace syncer::apply
