#pragma once

#include <vector>

#include "syncer/chart/version.hpp"
#include "syncer/util/error.hpp"

namespace syncer::chart {

/// A version range in Helm's syntax.
class Constraint {
 public:
  /// An empty text is "any stable version".
  [[nodiscard]] static Result<Constraint> parse(const std::string& text);

  /// A pre-release matches only an alternative that names one, unless `any_prerelease`.
  [[nodiscard]] bool matches(const Version& version, bool any_prerelease = false) const;

  struct Term {
    std::string comparison;
    Version version;
    /// How many of major, minor and patch are written as numbers.
    int given = 3;
  };

 private:
  std::vector<std::vector<Term>> alternatives_;
};

/// The published versions that satisfy a request, best first: one that is spelled like the request,
/// then the highest. If there is none, the error says what exists.
[[nodiscard]] Result<Strings> rank_versions(const Strings& published, const std::string& request,
                                            bool devel);

}  // namespace syncer::chart
