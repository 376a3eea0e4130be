#pragma once

#include <optional>
#include <set>

#include "syncer/manifest/graph.hpp"

namespace syncer::apply {

/// Hands out each node of an acyclic graph as soon as all that it needs has finished.
/// It does no I/O, and is not thread-safe.
class Scheduler {
 public:
  explicit Scheduler(const manifest::Edges& needs);

  struct Turn {
    std::size_t node = 0;
    /// The failed node that this one needs, directly or not.
    std::optional<std::size_t> blocked_by;
  };

  /// The lowest node that is ready.
  [[nodiscard]] std::optional<Turn> take();
  /// A blocked node passes its block on, whatever `succeeded` says.
  void finish(std::size_t node, bool succeeded);
  [[nodiscard]] bool done() const { return unfinished_ == 0; }

 private:
  manifest::Edges dependents_;
  std::vector<std::size_t> unmet_;
  std::vector<std::optional<std::size_t>> blocked_by_;
  std::set<std::size_t> ready_;
  std::size_t unfinished_;
};

}  // namespace syncer::apply
