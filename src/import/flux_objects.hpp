#pragma once

#include "inputs.hpp"

namespace syncer::importing {

/// One of Flux's objects, with its namespace filled in.
struct FluxObject {
  Json object;
  std::string origin;
  /// What kustomize or Flux would still do to it, and was not done.
  Strings gaps;
  /// The same, where that changes none of the release's objects.
  Strings losses;
};

/// By "KIND/NAMESPACE/NAME".
using FluxObjects = std::map<std::string, FluxObject>;

[[nodiscard]] Result<FluxObjects> read_flux_cluster(const Request& request);
/// It follows kustomize and Flux's Kustomizations as far as namespaces and plain variables go.
[[nodiscard]] Result<FluxObjects> read_flux_files(const Strings& paths, Draft& draft);

}  // namespace syncer::importing
