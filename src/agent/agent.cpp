#include "syncer/agent/agent.hpp"

#include "syncer/report/plan.hpp"
#include "syncer/report/progress.hpp"
#include "syncer/util/shutdown.hpp"

namespace syncer::agent {

Agent::Agent(Origin origin, plan::Settings settings)
    : origin_(std::move(origin)),
      settings_(std::move(settings)),
      status_({{"version", 1},
               {"state", "starting"},
               {"commit", nullptr},
               {"appliedCommit", nullptr},
               {"lastSync", nullptr},
               {"error", nullptr},
               {"errors", Json::array()},
               {"releases", Json::array()}}) {}

void Agent::run(Duration interval) {
  while (!stop_requested()) {
    sync();
    sleep_unless_stopped(interval);
  }
}

Json Agent::status() const {
  const std::scoped_lock guard(mutex_);
  return status_;
}

Json Agent::lock() const {
  const std::scoped_lock guard(mutex_);
  return lock_;
}

bool Agent::is_ready() const {
  const std::scoped_lock guard(mutex_);
  return text_at(status_, "state") != "starting";
}

void Agent::update(const Json& fields) {
  const std::scoped_lock guard(mutex_);
  status_.update(fields);
}

void Agent::sync() {
  Pulled pulled = pull(origin_, settings_);
  const std::string& commit = pulled.commit.commit;
  const bool is_new = !commit.empty() && commit != text_at(status(), "commit");
  if (is_new) {
    log::info("commit " + commit.substr(0, 12) + ": " + pulled.commit.subject,
              {{"commit", commit}});
    logged_.clear();
  }
  if (!pulled.planned) {
    Strings complaints;
    for (const auto& error : pulled.planned.error()) {
      complaints.push_back(to_string(error));
    }
    finish(commit, "error", pulled.planned.error(), complaints);
    return;
  }
  if (is_new) {
    report::log_warnings(pulled.planned->plan, {{"commit", commit}});
  }
  apply(*pulled.planned, commit);
}

void Agent::apply(plan::Planned& planned, const std::string& commit) {
  const plan::Plan& plan = planned.plan;
  const auto releases_json = [&](const apply::Outcomes& outcomes) {
    Json releases = Json::array();
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      releases.push_back(report::public_release_json(plan.steps[i], outcomes[i]));
    }
    return releases;
  };
  {
    Json in_force = lock::to_json(plan::lock_in_force(*planned.session));
    const std::scoped_lock guard(mutex_);
    lock_ = std::move(in_force);
  }
  if (plan.has_work()) {
    update({{"state", "syncing"},
            {"commit", commit},
            {"releases", releases_json(apply::Outcomes(plan.steps.size()))}});
  }
  const apply::Listener log_progress = report::log_progress(plan, {{"commit", commit}});
  const auto outcomes = apply::execute(planned, [&](const apply::Outcomes& all, std::size_t index) {
    log_progress(all, index);
    if (plan.has_work()) {
      const std::scoped_lock guard(mutex_);
      status_["releases"][index] = report::public_release_json(plan.steps[index], all[index]);
    }
  });
  if (plan.has_work() || commit != text_at(status(), "commit")) {
    log::info("sync finished: " + report::result_counts(outcomes), {{"commit", commit}});
  }

  Errors errors = plan.errors;
  Strings complaints;
  for (const auto& error : errors) {
    complaints.push_back(to_string(error));
  }
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (const auto& error = outcomes[i].error) {
      errors.push_back(explain(*error, plan.steps[i].id.text()));
      complaints.push_back(
          to_string(explain(outcomes[i].full_error().value_or(*error), plan.steps[i].id.text())));
    }
  }
  update({{"releases", releases_json(outcomes)}});
  finish(commit, errors.empty() ? "synced" : "degraded", errors, complaints);
}

void Agent::finish(const std::string& commit, const std::string& state, const Errors& errors,
                   const Strings& complaints) {
  for (const auto& complaint : complaints) {
    if (!contains(logged_, complaint)) {
      log::error(complaint, {{"commit", commit}});
    }
  }
  logged_ = complaints;
  Json fields = {{"state", state}, {"lastSync", timestamp_now()}, {"errors", Json::array()}};
  for (const auto& error : errors) {
    fields["errors"].push_back(error_json(error));
  }
  fields["error"] = errors.empty() ? Json() : error_json(errors.front());
  if (!commit.empty()) {
    fields["commit"] = commit;
  }
  if (errors.empty()) {
    fields["appliedCommit"] = commit;
  }
  update(fields);
}

}  // namespace syncer::agent
