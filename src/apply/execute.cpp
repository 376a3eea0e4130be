#include "syncer/apply/execute.hpp"

#include <algorithm>
#include <condition_variable>

#include "record_keeper.hpp"
#include "release_job.hpp"
#include "syncer/apply/scheduler.hpp"
#include "syncer/util/shutdown.hpp"

namespace syncer::apply {
namespace {

class Execution {
 public:
  Execution(plan::Planned& planned, const Listener& listen)
      : planned_(planned),
        plan_(planned.plan),
        listen_(listen),
        records_(planned),
        scheduler_(plan_.needs) {
    for (const auto& step : plan_.steps) {
      Outcome& outcome = outcomes_.emplace_back();
      if (step.installed) {
        outcome.revision = step.installed->latest.number;
        outcome.status = step.installed->latest.status;
      }
    }
  }

  Outcomes run() {
    unrecorded_ = records_.write_before();
    const auto busy = std::ranges::count_if(plan_.steps, &plan::Step::has_work);
    const int workers = std::clamp(static_cast<int>(busy), 1, planned_.session->settings().workers);
    parallel_for(static_cast<std::size_t>(workers), workers,
                 [&](std::size_t /*worker*/) { work(); });
    for (auto errors : {unrecorded_, records_.write_after(outcomes_)}) {
      for (auto& [cluster, error] : errors) {
        plan_.errors.push_back(explain(std::move(error), "cluster " + quote(cluster)));
      }
    }
    return std::move(outcomes_);
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (!scheduler_.done()) {
      const auto turn = scheduler_.take();
      if (!turn) {
        changed_.wait(lock);
        continue;
      }
      bool passed = false;
      if (turn->node >= plan_.steps.size()) {
        passed = !plan_.gates[turn->node - plan_.steps.size()].blocked;
      } else {
        Outcome outcome = outcomes_[turn->node];
        if (!settle_without_work(*turn, outcome)) {
          lock.unlock();
          outcome = perform(turn->node, outcome);
          lock.lock();
        }
        passed = !outcome.error;
        publish(turn->node, std::move(outcome));
      }
      scheduler_.finish(turn->node, passed);
      changed_.notify_all();
    }
  }

  // False if the step has work that may start.
  bool settle_without_work(const Scheduler::Turn& turn, Outcome& outcome) const {
    const plan::Step& step = plan_.steps[turn.node];
    const auto skip = [&](const std::string& why) {
      outcome.verdict = Verdict::skipped;
      outcome.error = Error{.message = "not started, because " + why};
    };
    if (!step.has_work()) {
      outcome.verdict = step.action() == plan::Action::hold ? Verdict::held : Verdict::unchanged;
      outcome.error = step.error;
    } else if (turn.blocked_by && *turn.blocked_by >= plan_.steps.size()) {
      skip(plan_.gates[*turn.blocked_by - plan_.steps.size()].name + " could not be read");
    } else if (turn.blocked_by) {
      const Verdict cause = outcomes_[*turn.blocked_by].verdict;
      skip(plan_.steps[*turn.blocked_by].id.text() + (cause == Verdict::failed ? " " : " was ") +
           to_string(cause));
    } else if (unrecorded_.contains(step.id.cluster)) {
      skip("the sync record could not be written");
    } else if (stop_requested()) {
      skip("syncer was asked to stop");
    } else {
      return false;
    }
    return true;
  }

  Outcome perform(std::size_t index, const Outcome& start) {
    return ReleaseJob(*planned_.session, plan_.steps[index], start,
                      [&](const Outcome& progress) {
                        const std::scoped_lock lock(mutex_);
                        publish(index, progress);
                      })
        .run();
  }

  void publish(std::size_t index, Outcome outcome) {
    outcomes_[index] = std::move(outcome);
    listen_(outcomes_, index);
  }

  plan::Planned& planned_;
  plan::Plan& plan_;
  const Listener& listen_;
  RecordKeeper records_;
  std::map<std::string, Error> unrecorded_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Scheduler scheduler_;
  Outcomes outcomes_;
};

}  // namespace

std::string to_string(Verdict verdict) {
  constexpr std::array kNames = {"waiting", "running",   "ok",  "failed",
                                 "skipped", "unchanged", "held"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::optional<Error> Outcome::full_error() const {
  std::optional<Error> full = error;
  if (full && !complaint.empty()) {
    full->message += ": " + complaint;
  }
  return full;
}

Outcomes execute(plan::Planned& planned, const Listener& listen) {
  return Execution(planned, listen).run();
}

bool succeeded(const plan::Plan& plan, const Outcomes& outcomes) {
  return plan.errors.empty() && std::ranges::none_of(outcomes, [](const Outcome& outcome) {
           return outcome.error.has_value();
         });
}

}  // namespace syncer::apply
