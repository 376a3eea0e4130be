#include "syncer/util/shutdown.hpp"

#include <atomic>
#include <csignal>
#include <thread>

namespace syncer {
namespace {

std::atomic<bool> stopping;
std::atomic<Duration> grace;
std::atomic<Clock::time_point> grace_ends = Clock::time_point::max();

void on_signal(int number) {
  if (stopping.exchange(true)) {
    std::_Exit(128 + number);
  }
  grace_ends = Clock::now() + grace.load();
}

}  // namespace

bool grace_period_is_over() {
  return Clock::now() >= grace_ends.load();
}

void stop_gracefully_on_signals(Duration grace_period) {
  grace = grace_period;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool stop_requested() {
  return stopping;
}

bool sleep_unless_stopped(Duration duration) {
  const auto end = Clock::now() + duration;
  while (!stopping && Clock::now() < end) {
    std::this_thread::sleep_until(std::min(end, Clock::now() + Duration(100)));
  }
  return !stopping;
}

}  // namespace syncer
