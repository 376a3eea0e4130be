#pragma once

#include "inputs.hpp"

namespace syncer::importing {

/// One helmfile in one environment, with its templates evaluated.
struct HelmfileState {
  std::string environment;
  std::string directory;
  Json content;
};

[[nodiscard]] const Json& environment_of(const HelmfileState& state);
/// The files that a path of a helmfile stands for, which may be a pattern.
[[nodiscard]] Strings matching_files(const std::string& directory, const std::string& pattern);

/// The states of the wanted environments, or of all that the file has.
[[nodiscard]] Result<std::vector<HelmfileState>> build_helmfile(const Request& request,
                                                                Draft& draft);

/// Renders one release's values templates with `helmfile build --embed-values`, in their order.
[[nodiscard]] Result<Json::array_t> embed_values(const Request& request, const HelmfileState& state,
                                                 const Json& release, const Strings& templates);

}  // namespace syncer::importing
