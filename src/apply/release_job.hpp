#pragma once

#include "syncer/apply/execute.hpp"
#include "syncer/plan/render.hpp"

namespace syncer::apply {

/// Carries out one step, with its retries.
class ReleaseJob {
 public:
  using Progress = std::function<void(const Outcome&)>;

  ReleaseJob(plan::Session& session, const plan::Step& step, Outcome start, Progress progress)
      : session_(session),
        step_(step),
        outcome_(std::move(start)),
        progress_(std::move(progress)),
        mask_(step.is_sensitive()) {}

  [[nodiscard]] Outcome run();

 private:
  Result<> attempt();
  /// Reads the history again, and refuses if someone else has changed it since the plan.
  Result<> confirm_unchanged();
  Result<> read_history();
  Result<> deploy();
  [[nodiscard]] bool is_already_deployed(const plan::Renderer& renderer, const Json& record) const;
  [[nodiscard]] state::Marks marks_for(int revision) const;
  Result<> verify();
  Result<> uninstall();
  Result<> disown();
  Result<> take_result(const Result<helm::Run>& run);
  void announce(const std::string& activity);
  [[nodiscard]] const kube::Client& client() const { return link_->client; }

  plan::Session& session_;
  const plan::Step& step_;
  Outcome outcome_;
  Progress progress_;
  plan::Mask mask_;
  const plan::Link* link_ = nullptr;
  std::vector<helm::Revision> history_;
  bool confirmed_ = false;
  bool deployed_ = false;
  bool needs_restart_ = false;
};

}  // namespace syncer::apply
