#include <unistd.h>

#include <iostream>

#include "carry_out.hpp"
#include "syncer/plan/saved.hpp"
#include "syncer/report/plan.hpp"
#include "syncer/util/files.hpp"

namespace syncer::cli {
namespace {

Result<> confirm() {
  if (isatty(STDIN_FILENO) != 1) {
    return fail("there is no terminal to ask on, so nothing was applied",
                "pass --yes to apply without asking");
  }
  print_aside("Apply this plan? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  return contains({"y", "yes"}, lower(trim(answer))) ? Result<>() : fail("nothing was applied");
}

ExitCode apply_saved(Invocation& call) {
  const std::string& file = call.arguments.plan_file;
  const manifest::Filter given = call.settings.filter;
  const Json saved = TRY(plan::parse_saved(TRY(read_file(file)), file));
  plan::restore_choices(saved, call.settings);
  const manifest::Filter& kept = call.settings.filter;
  if ((!given.ids.empty() && given.ids != kept.ids) ||
      (!given.selector.empty() && given.selector != kept.selector) ||
      (!given.clusters.empty() && given.clusters != kept.clusters)) {
    return fail("a saved plan is applied whole, to what it was made for",
                "drop the ids, -l and --cluster, or plan again with them");
  }
  auto planned =
      TRY(plan::plan_against_clusters(TRY(call.load()), call.settings, plan::Detail::versions));
  if (const Strings moved = plan::what_moved(saved, plan::save(planned)); !moved.empty()) {
    return fail_at({.file = file},
                   "the plan is out of date, so nothing was applied:\n" + join(moved, "\n"),
                   "plan again with `syncer plan --out " + file + "`");
  }
  return carry_out(call, planned, "");
}

}  // namespace

ExitCode apply_command(Invocation& call) {
  if (!call.arguments.plan_file.empty()) {
    return apply_saved(call);
  }
  auto planned =
      TRY(plan::plan_against_clusters(TRY(call.load()), call.settings, plan::Detail::diffs));
  const bool must_ask = planned.plan.has_work() && !call.arguments.yes;
  if (!call.wants_json()) {
    print(report::plan_text(planned.plan, style_for(STDOUT_FILENO), call.arguments.brief));
  } else if (must_ask) {
    print_aside(report::plan_text(planned.plan, style_for(STDERR_FILENO), call.arguments.brief));
  }
  if (must_ask) {
    TRY(confirm());
  }
  return carry_out(call, planned, "");
}

}  // namespace syncer::cli
