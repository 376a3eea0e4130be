#include <malloc.h>

#include "carry_out.hpp"
#include "syncer/server/server.hpp"
#include "syncer/util/log.hpp"

namespace syncer::cli {

ExitCode run_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  agent::Pace pace{.interval = TRY(duration_flag("--interval", arguments.interval))};
  if (parse_duration(arguments.drift_interval) != Duration::zero()) {
    pace.drift_interval = TRY(duration_flag("--drift-interval", arguments.drift_interval));
  }
  const agent::Setup setup = TRY(setup_from(arguments));
#ifdef __GLIBC__
  // Each thread that comes and goes would leave a heap of its own. With fewer, those that load the
  // commit, the lockfile and the releases at one time would wait for each other.
  mallopt(M_ARENA_MAX, 4);
#endif
  TRY(prepare_to_write(call));
  call.settings.choices.correct = plan::Choices::Correct::no_others;
  {
    agent::Agent agent(setup, call.settings);
    server::Server server(agent, {.token_file = arguments.token_file,
                                  .webhook_secret_file = arguments.webhook_secret_file,
                                  .hosts = arguments.allow_host});
    log::info("listening on http://" + TRY(server.start(arguments.listen)));
    agent.run(pace);
  }
  log::info("stopped");
  return 0;
}

}  // namespace syncer::cli
