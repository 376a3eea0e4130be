#include "carry_out.hpp"
#include "syncer/agent/pull.hpp"
#include "syncer/report/progress.hpp"

namespace syncer::cli {

ExitCode sync_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  agent::Pulled pulled = agent::pull(
      {.url = arguments.repo, .ref = arguments.ref, .path = arguments.path}, call.settings);
  const std::string& commit = pulled.commit.commit;
  if (!commit.empty()) {
    log::info("commit " + commit.substr(0, 12) + ": " + pulled.commit.subject,
              {{"commit", commit}});
  }
  plan::Planned planned = TRY(std::move(pulled.planned));
  report::log_warnings(planned.plan, {{"commit", commit}});
  return carry_out(call, planned, commit);
}

}  // namespace syncer::cli
