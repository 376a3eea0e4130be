#include "commands.hpp"
#include "syncer/server/server.hpp"
#include "syncer/util/log.hpp"
#include "syncer/util/shutdown.hpp"

namespace syncer::cli {

ExitCode run_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  const Duration interval = TRY(duration_flag("--interval", arguments.interval));
  stop_gracefully_on_signals();
  agent::Agent agent({.url = arguments.repo, .ref = arguments.ref, .path = arguments.path},
                     call.settings);
  server::Server server(agent);
  log::info("listening on http://" + TRY(server.start(arguments.listen)));
  agent.run(interval);
  log::info("stopped");
  return 0;
}

}  // namespace syncer::cli
