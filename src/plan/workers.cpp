#include "syncer/plan/workers.hpp"

#include <algorithm>

namespace syncer::plan {
namespace {

constexpr std::int64_t kOwnMemory = 128 << 20;
constexpr std::int64_t kHelmMemory = 128 << 20;

}  // namespace

Workers choose_workers(int jobs, const Machine& machine) {
  const auto fitting =
      machine.memory_limit ? (*machine.memory_limit - kOwnMemory) / kHelmMemory : 4096;
  const int room = static_cast<int>(std::clamp<std::int64_t>(fitting, 1, 4096));
  // A helm that waits for its pods uses no CPU, so there are more workers than cores. A quarter of
  // the room stays free for a new commit while they all wait.
  const int workers =
      jobs > 0 ? jobs : std::min(std::clamp(machine.cores * 4, 8, 32), room - ((room + 2) / 4));
  return {.workers = workers, .most_helms = std::max(workers + 1, std::min(workers * 4, room))};
}

}  // namespace syncer::plan
