#include <poll.h>
#include <unistd.h>

#include <iostream>

#include "deploy_flags.hpp"
#include "progress.hpp"
#include "syncer/apply/final_health.hpp"
#include "syncer/report/plan.hpp"
#include "syncer/review/saved.hpp"
#include "syncer/util/files.hpp"
#include "syncer/util/parallel.hpp"
#include "syncer/util/shutdown.hpp"

namespace syncer::cli {
namespace {

constexpr int kInterrupted = 130;

Fallible<void> confirm() {
  if (isatty(STDIN_FILENO) != 1) {
    return fail("there is no terminal to ask on, so nothing was applied",
                "pass --yes to apply without asking");
  }
  print_aside("Apply this plan? [y/N] ");
  log::flush();
  // Ctrl-C only asks to stop, so that the Lease is given up on the way out.
  for (pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
       !stop_requested() && poll(&input, 1, 100) <= 0;) {
  }
  if (stop_requested()) {
    print_aside("\n");
    return std::unexpected(Failure({.message = "nothing was applied"}, kInterrupted));
  }
  std::string answer;
  std::getline(std::cin, answer);
  if (!contains({"y", "yes"}, lower(trim(answer)))) {
    return fail("nothing was applied");
  }
  return {};
}

// Gives the settings the choices that the plan was made with.
Result<Json> read_saved(Invocation& call, const std::string& file) {
  const manifest::Filter given = call.settings.filter;
  Json saved = TRY(review::parse_saved(TRY(read_file(file)), file));
  review::restore_choices(saved, call.settings);
  const manifest::Filter& kept = call.settings.filter;
  if ((!given.ids.empty() && given.ids != kept.ids) ||
      (!given.selector.empty() && given.selector != kept.selector) ||
      (!given.clusters.empty() && given.clusters != kept.clusters)) {
    return fail("a saved plan is applied whole, to what it was made for",
                "drop the ids, -l and --cluster, or plan again with them");
  }
  return saved;
}

Result<> check_saved(const Json& saved, const review::Planned& planned, const std::string& file) {
  if (const Strings moved = review::what_moved(saved, review::save(planned)); !moved.empty()) {
    return fail_at({.file = file},
                   "the plan is out of date, so nothing was applied:\n" + join(moved, "\n"),
                   "plan again with `syncer plan --out " + file + "`");
  }
  return {};
}

class ApplyCommand final : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {.name = "apply",
            .summary = "Plan, show, ask, and apply",
            .example = "--cluster staging api",
            .logs_in_background = true};
  }

  void declare(Flags& flags) override {
    flags.ids(ids_);
    flags.flag("-y,--yes", yes_, "Do not ask");
    flags.value("--plan", plan_file_, "FILE", "Apply exactly this saved plan, or refuse");
    flags.flag("--brief", brief_, "List objects without their diffs");
    write_.declare(flags);
    flags.flag("--drift", drift_, "Also correct live objects that have drifted");
  }

  ExitCode run(Invocation& call) override {
    call.settings.filter.ids = ids_;
    call.settings.check_drift = drift_;
    TRY(write_.prepare(call.settings));
    return print_result(call, TRY(carry_out(call)));
  }

 private:
  // The Leases are given up when it returns.
  [[nodiscard]] Fallible<apply::WritePath::Conclusion> carry_out(Invocation& call) const {
    const Json saved = plan_file_.empty() ? Json() : TRY(read_saved(call, plan_file_));
    auto session = TRY(call.open());
    ProgressDisplay display(call.arguments);
    apply::WritePath path({});
    path.events().subscribe(display);
    const Strings& clusters = session->selection().clusters;
    parallel_for(clusters.size(), static_cast<int>(clusters.size()),
                 [&](std::size_t i) { std::ignore = session->clusters().connect(clusters[i]); });
    path.leadership().follow(session->scope(), clusters);
    if (path.leadership().await(clusters, apply::Leadership::Wait::for_all) !=
        apply::Leadership::Standing::leading) {
      return std::unexpected(Failure(path.leadership().refusal(), kLeaseHeld));
    }
    const auto planned = path.make_plan(
        std::move(session), saved.is_null() ? review::Detail::diffs : review::Detail::versions);
    if (saved.is_null()) {
      TRY(show_and_ask(call, planned->plan));
    } else {
      TRY(check_saved(saved, *planned, plan_file_));
    }
    path.start(planned, {}, Clock::now());
    path.executor().wait();
    apply::WritePath::Conclusion conclusion = path.conclude();
    if (const auto& error = conclusion.summary.history_error; error && planned->plan.has_work()) {
      report_warning(*error);
    }
    apply::read_health(path, *planned->session, apply::Announce::nothing, conclusion);
    return conclusion;
  }

  [[nodiscard]] Fallible<void> show_and_ask(const Invocation& call, const plan::Plan& plan) const {
    const bool must_ask = plan.has_work() && !yes_;
    if (!call.wants_json()) {
      print(report::plan_text(plan, style_for(STDOUT_FILENO), brief_));
    } else if (must_ask) {
      print_aside(report::plan_text(plan, style_for(STDERR_FILENO), brief_));
    }
    return must_ask ? confirm() : Fallible<void>();
  }

  Strings ids_;
  bool yes_ = false;
  std::string plan_file_;
  bool brief_ = false;
  WriteFlags write_;
  bool drift_ = false;
};

}  // namespace

std::unique_ptr<Command> apply_command() {
  return std::make_unique<ApplyCommand>();
}

}  // namespace syncer::cli
