#pragma once

#include "syncer/rollout/tracker.hpp"

namespace syncer::rollout {

/// The rollout of this commit, if no other commit has been seen since. Otherwise a new one.
[[nodiscard]] Rollout& rollout_of_commit(History& history, const Commit& commit, Time now);

/// Decides which rollout each step of one plan belongs to, and writes that into the history.
class Attribution {
 public:
  Attribution(History& history, const Sighting& seen,
              const std::map<ReleaseId, std::string>& working_for, Time now)
      : history_(history), seen_(seen), working_for_(working_for), now_(now) {}

  void run();

  /// The rollout of each release's open change.
  std::map<ReleaseId, Rollout*> owners;
  /// The rollouts that got new changes, and the changes that were found to have ended.
  std::vector<Rollout*> grown;
  std::vector<ChangeEnded> ended;
  bool has_changed = false;

 private:
  [[nodiscard]] bool is_readable(const std::string& cluster) const;
  [[nodiscard]] bool is_first_sight(const std::string& cluster) const;
  void end_abandoned_act(Rollout& rollout);
  void review_changes();
  void review(Rollout& rollout, const ReleaseId& id, Change& change, const plan::Step* step);
  void review_given_up(const Rollout& rollout, const ReleaseId& id, Change& change,
                       const plan::Step* step);
  void note_commit();
  void drop_repeated_commit();
  void note_awaited_clusters();
  [[nodiscard]] std::optional<Cause> cause_of(const plan::Step& step) const;
  [[nodiscard]] Rollout* earlier_remover(const plan::Step& step);
  void add_change(const plan::Step& step, Cause cause);
  void add_change(const plan::Step& step, Rollout& rollout);
  void mark_grown(Rollout& rollout);

  History& history_;
  const Sighting& seen_;
  const std::map<ReleaseId, std::string>& working_for_;
  Time now_;
  /// The rollouts that this plan adds to.
  std::map<Cause, Rollout*> current_;
};

}  // namespace syncer::rollout
