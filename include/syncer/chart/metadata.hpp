#pragma once

#include "syncer/chart/archive.hpp"

namespace syncer::chart {

struct Dependency {
  std::string name;
  std::string version;
  std::string repository;
  Location where;
};

/// What syncer needs from Chart.yaml.
struct Metadata {
  std::string name;
  std::string version;
  std::string app_version;
  std::vector<Dependency> dependencies;
};

/// `directory` names the chart's place in errors.
[[nodiscard]] Result<Metadata> read_metadata(const Files& files, const std::string& directory);
/// The `dependencies` of one file, such as Chart.lock; none if it is missing.
[[nodiscard]] Result<std::vector<Dependency>> read_dependencies(const Files& files,
                                                                const std::string& directory,
                                                                const std::string& name);

}  // namespace syncer::chart
