#pragma once

#include "syncer/yaml/node.hpp"

namespace syncer::yaml {

/// Counts the nodes that reading a text makes, copies included, against the limits.
class Budget {
 public:
  /// For a node alone, without its children.
  [[nodiscard]] Result<> spend_on_one(const Node& node);
  /// For a copy of a node that is to stand `depth` levels deep.
  [[nodiscard]] Result<> spend_on_copy(const Node& node, std::size_t depth);

 private:
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace syncer::yaml
