#pragma once

#include <map>
#include <string>
#include <vector>

namespace syncer::fuzz {

struct Target {
  /// Throws if the input breaks a rule. An error that the parser returns is no finding.
  void (*check)(const std::string& input) = nullptr;
  /// Where fuzzing starts. The unit tests run these too, so each finding is added here.
  std::vector<std::string> seeds;
};

[[nodiscard]] const std::map<std::string, Target>& targets();

}  // namespace syncer::fuzz
