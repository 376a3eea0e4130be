#include <algorithm>

#include "commands.hpp"

namespace syncer::cli {

ExitCode validate_command(Invocation& call) {
  const plan::Session::Source source = TRY(call.load());
  const manifest::Project& project = source.project;
  std::ranges::for_each(project.warnings, report_warning);
  if (Errors refused = manifest::refusals(project); !refused.empty()) {
    return std::unexpected(std::move(refused));
  }
  if (call.wants_json()) {
    Json document = {{"version", 1}, {"errors", Json::array()}, {"warnings", Json::array()}};
    for (const auto& warning : project.warnings) {
      document["warnings"].push_back(error_json(warning));
    }
    print_json(document);
  } else {
    print("Valid: " + count_of(project.releases.size(), "release") + " on " +
          count_of(project.clusters.size(), "cluster") + ".\n");
  }
  return 0;
}

}  // namespace syncer::cli
