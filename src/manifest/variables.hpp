#pragma once

#include "reader.hpp"
#include "syncer/yaml/budget.hpp"

namespace syncer::manifest {

/// What `${{ … }}` can name at one place.
struct Variables {
  /// Maps of `vars`; later ones win.
  std::vector<const Node*> vars;
  /// cluster.name, release.name and release.namespace, as far as they are known.
  StringMap facts;
  /// What the uses at this place have expanded to.
  mutable yaml::Budget budget;

  /// A copy of the node with variables replaced in all its strings.
  [[nodiscard]] Node substitute(Node node, Reader& reader) const;
};

}  // namespace syncer::manifest
