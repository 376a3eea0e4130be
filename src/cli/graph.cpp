#include "syncer/report/graph.hpp"

#include "commands.hpp"

namespace syncer::cli {

ExitCode graph_command(Invocation& call) {
  const manifest::Project project = TRY(manifest::load(call.workspace(), call.settings.load));
  print(report::graph(project, TRY(manifest::select(project, call.settings.filter)),
                      call.arguments.output));
  return 0;
}

}  // namespace syncer::cli
