#pragma once

#include "reader.hpp"

namespace syncer::manifest {

/// The nodes that together name a chart. `repository` and `version` may be null.
struct ChartKeys {
  const Node* chart = nullptr;
  const Node* repository = nullptr;
  const Node* version = nullptr;
};

void read_chart(Reader& reader, const ChartKeys& keys, const chart::Repositories& repositories,
                chart::Source& source);

}  // namespace syncer::manifest
