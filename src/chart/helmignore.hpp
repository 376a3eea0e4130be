#pragma once

#include "syncer/util/error.hpp"
#include "syncer/util/strings.hpp"

namespace syncer::chart {

/// The rules of a .helmignore file, read as helm reads them.
class IgnoreRules {
 public:
  [[nodiscard]] static Result<IgnoreRules> parse(const std::string& text, const std::string& file);
  [[nodiscard]] bool ignores(const std::string& path, bool is_directory) const;

 private:
  struct Rule {
    std::string pattern;
    bool whole_path = false;
    bool negated = false;
    bool directories_only = false;
  };
  std::vector<Rule> rules_;
};

}  // namespace syncer::chart
