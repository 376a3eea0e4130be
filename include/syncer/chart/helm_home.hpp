#pragma once

#include <string>

/// Where helm and docker keep their own files, by the variables that they go by.
namespace syncer::chart {

[[nodiscard]] std::string helm_registry_config();
[[nodiscard]] std::string docker_config();
[[nodiscard]] std::string helm_repository_config();
/// Where `helm repo update` keeps a repository's index.
[[nodiscard]] std::string helm_index_path(const std::string& name);

}  // namespace syncer::chart
