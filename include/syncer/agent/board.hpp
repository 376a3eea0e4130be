#pragma once

#include <array>

#include "syncer/agent/summary.hpp"

namespace syncer::agent {

/// The figures behind the metrics.
struct Tally {
  static constexpr std::array kSecondsBuckets = {0.1,  0.25, 0.5,  1.0,   2.5,  5.0,
                                                 10.0, 30.0, 60.0, 300.0, 900.0};

  std::map<std::string, std::int64_t> syncs = {
      {"synced", 0}, {"degraded", 0}, {"error", 0}, {"superseded", 0}};
  /// How many syncs took at most each bucket's time.
  std::array<std::int64_t, kSecondsBuckets.size()> within{};
  double seconds = 0;
  std::int64_t last_success = 0;
};

/// What the agent shows of itself. Safe to use from several threads.
class Board {
 public:
  Board();

  /// Sets fields of the status.
  void update(const Json& fields);
  /// A plan's work begins. The status shows nothing of it, or of `fields`, until `show_plan`.
  void expect_plan(Json fields, apply::Outcomes outcomes);
  /// Describes every release, which takes long enough that no helm should wait for it.
  /// It is for the thread that called `expect_plan`.
  void show_plan(const plan::Plan& plan);
  void show_release(const plan::Step& step, const apply::Outcome& outcome, std::size_t index);
  void show_lock(std::string json_text);
  void show_history(const Json::array_t& entries);
  void count(const Summary& summary);

  /// It holds no values, diffs or output of helm.
  [[nodiscard]] Json status() const;
  [[nodiscard]] std::string field(const std::string& name) const;
  /// Grows with every change to the status.
  [[nodiscard]] std::uint64_t edition() const;
  /// Null if there is no such release. Helm's output, which is masked, is under `helm`.
  [[nodiscard]] Json release(const std::string& id) const;
  /// Empty until a commit has been resolved.
  [[nodiscard]] std::string lock() const;
  [[nodiscard]] Json history() const;
  [[nodiscard]] Tally tally() const;

 private:
  struct Expected {
    Json fields;
    apply::Outcomes outcomes;
    /// The releases that have moved on since, by their place in the plan.
    std::map<std::size_t, Json> news;
  };

  void keep_output(const std::string& id, const apply::Outcome& outcome);

  mutable std::mutex mutex_;
  std::uint64_t edition_ = 0;
  Json status_;
  std::optional<Expected> expected_;
  /// Of each release's last helm, if that failed. It outlasts the syncs in which it backs off.
  std::map<std::string, Json> outputs_;
  std::string lock_;
  Json::array_t history_;
  Tally tally_;
};

}  // namespace syncer::agent
