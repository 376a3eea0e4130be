#include "syncer/cli/main.hpp"

#include <clocale>
#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "syncer/git/library.hpp"
#include "syncer/report/plan.hpp"
#include "syncer/util/log.hpp"

namespace syncer::cli {
namespace {

ExitCode dispatch(const Arguments& arguments) {
  static const std::map<std::string, ExitCode (*)(Invocation&)> commands = {
      {"init", init_command},
      {"validate", validate_command},
      {"lock", lock_command},
      {"update", update_command},
      {"promote", promote_command},
      {"outdated", outdated_command},
      {"plan", plan_command},
      {"apply", apply_command},
      {"sync", sync_command},
      {"run", run_command},
      {"status", status_command},
      {"values", values_command},
      {"render", render_command},
      {"graph", graph_command},
      {"suspend", suspend_command},
      {"resume", resume_command},
      {"rollback", rollback_command},
      {"import", import_command},
      {"completion", completion_command},
      {"manual", manual_command}};
  Invocation call = TRY(invocation_from(arguments));
  try {
    return commands.at(arguments.command)(call);
  } catch (const std::bad_alloc&) {
    return fail("syncer ran out of memory", "allow it more, lower --jobs, or split the project");
  } catch (const std::exception& error) {
    return fail(std::string("internal error: ") + error.what(),
                "this is a bug in syncer; please report it");
  }
}

// Whoever reads standard output, a script or a pull request, gets the errors there too.
void print_failure(const std::string& format, const Errors& errors) {
  if (format == "json") {
    print_json({{"version", 1}, {"errors", errors_json(errors)}});
  } else if (format == "markdown") {
    print(report::failure_markdown(errors));
  }
}

}  // namespace

int main(int argc, char** argv) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::setlocale(LC_CTYPE, "C.UTF-8");  // For file names in archives and patterns.
  Arguments arguments;
  if (const auto code = parse_arguments(argc, argv, arguments)) {
    return *code;
  }
  log::configure({.level = arguments.log_level,
                  .json = arguments.log_format == "json",
                  .timestamps = arguments.command == "run"});
  git::start_library_early();
  const ExitCode code = dispatch(arguments);
  if (!code) {
    for (const auto& error : code.error().errors) {
      report_error(error);
    }
    print_failure(arguments.output, code.error().errors);
  }
  if (std::cout.fail() && errno != EPIPE) {
    report_error({.message = "cannot write to standard output"});
    return kFailed;
  }
  return code ? *code : code.error().code;
}

}  // namespace syncer::cli
