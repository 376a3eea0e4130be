#pragma once

#include <string>
#include <vector>

namespace syncer::manifest {

/// An entry of `health` in syncer.yaml: how to judge the objects of one kind.
struct HealthRule {
  std::string group;
  std::string kind;
  /// The condition that must have `status`. Empty for the built-in rules.
  std::string condition;
  std::string status;
  bool is_ignored = false;

  auto operator<=>(const HealthRule&) const = default;
};

using HealthRules = std::vector<HealthRule>;

}  // namespace syncer::manifest
