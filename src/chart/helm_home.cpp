#include "syncer/chart/helm_home.hpp"

#include "syncer/util/strings.hpp"

namespace syncer::chart {
namespace {

std::string env_or(const std::string& name, const std::string& fallback) {
  return env(name).empty() ? fallback : env(name);
}

std::string config_home() {
  return env_or("HELM_CONFIG_HOME", env_or("XDG_CONFIG_HOME", env("HOME") + "/.config") + "/helm");
}

}  // namespace

std::string helm_registry_config() {
  return env_or("HELM_REGISTRY_CONFIG", config_home() + "/registry/config.json");
}

std::string docker_config() {
  return env_or("DOCKER_CONFIG", env("HOME") + "/.docker") + "/config.json";
}

std::string helm_repository_config() {
  return env_or("HELM_REPOSITORY_CONFIG", config_home() + "/repositories.yaml");
}

std::string helm_index_path(const std::string& name) {
  const std::string home =
      env_or("HELM_CACHE_HOME", env_or("XDG_CACHE_HOME", env("HOME") + "/.cache") + "/helm");
  return env_or("HELM_REPOSITORY_CACHE", home + "/repository") + "/" + name + "-index.yaml";
}

}  // namespace syncer::chart
