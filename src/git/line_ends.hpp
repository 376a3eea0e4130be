#pragma once

#include <map>
#include <mutex>

#include "libgit2.hpp"

namespace syncer::git {

/// Line ends that git put into a checkout are not the file's, and must not change a digest.
/// Committed ones are: a commit that mends those of a script has to reach the cluster.
class LineEnds {
 public:
  explicit LineEnds(std::string top) : top_(std::move(top)) {}

  /// The content of the file at `path` below the top, as a commit would hold it.
  [[nodiscard]] std::string as_committed(const std::string& path, std::string content);

 private:
  std::string top_;
  std::mutex mutex_;
  /// By directory; null outside git.
  std::map<std::string, Owned<git_repository>> repositories_;
};

}  // namespace syncer::git
