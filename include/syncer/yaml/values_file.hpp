#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "syncer/yaml/node.hpp"

namespace syncer::yaml {

struct ValuesFile {
  std::vector<Node> documents;
  Errors warnings;  ///< Where Helm 3 would read other values.
};

/// For a file of syncer's own. As in a values file, a missing final newline changes no value.
[[nodiscard]] Result<std::vector<Node>> parse_manifest(std::string text, const std::string& file);

/// Reads a file as Helm 4 does, which cuts it into documents by its lines before it parses them.
[[nodiscard]] Result<ValuesFile> parse_values_file(std::string_view text, const std::string& file);

}  // namespace syncer::yaml
