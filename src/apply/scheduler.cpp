#include "syncer/apply/scheduler.hpp"

namespace syncer::apply {

Scheduler::Scheduler(const manifest::Edges& needs)
    : dependents_(needs.size()), blocked_by_(needs.size()), unfinished_(needs.size()) {
  for (std::size_t node = 0; node < needs.size(); ++node) {
    unmet_.push_back(needs[node].size());
    for (const auto needed : needs[node]) {
      dependents_[needed].push_back(node);
    }
    if (needs[node].empty()) {
      ready_.insert(node);
    }
  }
}

std::optional<Scheduler::Turn> Scheduler::take() {
  if (ready_.empty()) {
    return std::nullopt;
  }
  const std::size_t node = ready_.extract(ready_.begin()).value();
  return Turn{.node = node, .blocked_by = blocked_by_[node]};
}

void Scheduler::finish(std::size_t node, bool succeeded) {
  --unfinished_;
  const auto block = blocked_by_[node] || succeeded ? blocked_by_[node] : node;
  for (const auto dependent : dependents_[node]) {
    if (!blocked_by_[dependent]) {
      blocked_by_[dependent] = block;
    }
    if (--unmet_[dependent] == 0) {
      ready_.insert(dependent);
    }
  }
}

}  // namespace syncer::apply
