#include "syncer/util/parallel.hpp"

#include <atomic>
#include <future>
#include <vector>

namespace syncer {

void parallel_for(std::size_t count, int workers, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto worker = [&] {
    for (auto index = next++; index < count; index = next++) {
      work(index);
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min(count, static_cast<std::size_t>(workers)); ++i) {
    others.push_back(std::async(std::launch::async, worker));
  }
  worker();
  for (auto& other : others) {
    other.get();
  }
}

}  // namespace syncer
