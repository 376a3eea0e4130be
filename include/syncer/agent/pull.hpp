#pragma once

#include "syncer/plan/planner.hpp"

namespace syncer::agent {

/// Where the project lives.
struct Origin {
  std::string url;
  std::string ref;   ///< Empty: the default branch.
  std::string path;  ///< The project's directory in the repository.
};

struct Pulled {
  /// Empty if the fetch failed.
  git::Snapshot commit;
  /// A commit that does not load is rejected whole.
  std::expected<plan::Planned, Errors> planned;
};

/// The first half of a sync: fetch, load, and decide. It changes nothing.
[[nodiscard]] Pulled pull(const Origin& origin, plan::Settings settings);

}  // namespace syncer::agent
