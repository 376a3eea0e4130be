#include "syncer/chart/metadata.hpp"

#include "syncer/util/files.hpp"
#include "syncer/yaml/node.hpp"

namespace syncer::chart {
namespace {

Result<yaml::Node> first_document(const Files& files, const std::string& directory,
                                  const std::string& name) {
  auto documents = TRY(yaml::parse(value_in(files, name), join_path(directory, name)));
  return documents.empty() ? yaml::Node{} : std::move(documents.front());
}

}  // namespace

Result<std::vector<Dependency>> read_dependencies(const Files& files, const std::string& directory,
                                                  const std::string& name) {
  const yaml::Node document = TRY(first_document(files, directory, name));
  std::vector<Dependency> dependencies;
  if (const auto* list = document.find("dependencies")) {
    for (const auto& item : list->items) {
      dependencies.push_back({.name = item.text_of("name"),
                              .version = item.text_of("version"),
                              .repository = item.text_of("repository"),

                              .where = item.where()});
    }
  }
  return dependencies;
}

Result<Metadata> read_metadata(const Files& files, const std::string& directory) {
  if (!files.contains("Chart.yaml")) {
    return fail(quote(directory) + " has no Chart.yaml",
                "point at the chart's own directory; for plain objects, use {manifests: DIR}");
  }
  const yaml::Node chart = TRY(first_document(files, directory, "Chart.yaml"));
  Metadata metadata{.name = chart.text_of("name"),
                    .version = chart.text_of("version"),
                    .app_version = chart.text_of("appVersion")};
  if (metadata.name.empty() || metadata.version.empty() || metadata.name.contains('/')) {
    return fail_at({.file = join_path(directory, "Chart.yaml"), .line = 1, .column = 1},
                   "a chart needs a name without slashes, and a version", "add them to Chart.yaml");
  }
  metadata.dependencies = TRY(read_dependencies(
      files, directory, files.contains("requirements.yaml") ? "requirements.yaml" : "Chart.yaml"));
  return metadata;
}

}  // namespace syncer::chart
