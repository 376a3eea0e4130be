#pragma once

#include <functional>

#include "syncer/values/path.hpp"
#include "syncer/yaml/node.hpp"

/// Values are JSON in which a number from a file is a float, as it is to helm.
/// An integer is therefore always one that `set` gave.
namespace syncer::values {

/// Maps merge recursively; anything else, null included, replaces.
void merge(Json& base, const Json& overlay);

/// Any YAML value, with its numbers as floats.
[[nodiscard]] Result<Json> from_node(const yaml::Node& node);
/// The documents of a values file, merged. Each must be a map, or empty.
[[nodiscard]] Result<Json> from_documents(const std::vector<yaml::Node>& documents);

using LeafVisitor = std::function<void(const Path&, const Json&)>;
/// Visits each scalar, and each empty map or list, below `root`.
void for_each_leaf(const Json& root, const LeafVisitor& visit);

/// A text that is the same exactly when a chart would see the same values, types included.
[[nodiscard]] std::string canonical(const Json& values);

}  // namespace syncer::values
