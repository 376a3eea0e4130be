#pragma once

#include "syncer/apply/execute.hpp"

namespace syncer::apply {

/// Keeps each cluster's sync record in step with a run. A record is written only if it changed.
/// Both methods return their errors by cluster.
class RecordKeeper {
 public:
  explicit RecordKeeper(plan::Planned& planned) : planned_(planned) {}

  /// Before helm runs, so that nothing is ever installed without being tracked.
  [[nodiscard]] std::map<std::string, Error> write_before();
  /// Forgets what was uninstalled or given up.
  [[nodiscard]] std::map<std::string, Error> write_after(const Outcomes& outcomes);

 private:
  using Entries = std::map<std::string, state::Tracked>;

  [[nodiscard]] std::map<std::string, Error> write(const std::map<std::string, Entries>& wanted);

  plan::Planned& planned_;
};

}  // namespace syncer::apply
