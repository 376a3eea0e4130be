#pragma once

#include <algorithm>
#include <future>
#include <vector>

#include "syncer/util/error.hpp"
#include "syncer/util/time.hpp"

namespace syncer {

/// Work that runs on a thread of its own. The last copy waits for it.
template <typename T>
using Background = std::shared_future<Result<T>>;

template <typename T>
[[nodiscard]] bool has_ended(const std::shared_future<T>& work) {
  return work.valid() && work.wait_for(Duration::zero()) == std::future_status::ready;
}

/// Waits for all the work, but not for stragglers: once some has succeeded, the rest gets a few
/// times as long as that took. With `has_succeeded`, something needed no work at all.
template <typename T>
void await_prompt(const std::vector<Background<T>>& all, bool has_succeeded = false) {
  constexpr Duration kShortestGrace(300);
  constexpr int kGracePerTime = 2;
  const auto began = Clock::now();
  const auto is_success = [](const Background<T>& work) {
    return has_ended(work) && work.get().has_value();
  };
  while (!has_succeeded && std::ranges::none_of(all, is_success)) {
    const auto running = std::ranges::find_if_not(all, has_ended<Result<T>>);
    if (running == all.end()) {
      return;
    }
    running->wait_for(Duration(5));
  }
  const auto now = Clock::now();
  const auto deadline =
      now + std::max<Clock::duration>(kShortestGrace, (now - began) * kGracePerTime);
  for (const auto& work : all) {
    work.wait_until(deadline);
  }
}

}  // namespace syncer
