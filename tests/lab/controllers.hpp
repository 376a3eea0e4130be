#pragma once

#include "syncer/kube/client.hpp"

namespace syncer::lab {

/// Gives pods to the Deployments and Jobs that have the annotation `lab/pods`, on themselves or on
/// their pod template. Its value is the fate of their new pods, as in pod_states.hpp.
class Controllers {
 public:
  explicit Controllers(kube::Writer client) : client_(std::move(client)) {}

  /// Empty if it is not one of these.
  [[nodiscard]] static std::string fate_of(const Json& workload);

  /// These two return the workload's status.
  [[nodiscard]] Json tend_deployment(const Json& deployment);
  [[nodiscard]] Json tend_job(const Json& job);
  /// Ends a round, and deletes what no workload has asked for in it.
  void collect_garbage();

 private:
  struct Made {
    std::string uid;
    std::string fate;
    std::int64_t began = 0;
    Clock::time_point fated;
    Json status;
    Json warning;
    bool is_wanted = true;
  };
  /// The ReplicaSet whose pods were last all ready, and those pods.
  struct Serving {
    std::string set;
    Strings pods;
  };

  /// Creates the object once, and keeps it for this round.
  Made& ensure(const std::string& collection, const Json& object);
  void set_status(const std::string& path, Made& made, const Json& status) const;
  /// Returns its state's `is_ready` and `has_failed`.
  std::pair<bool, bool> tend_pod(const Json& workload, const Json& owner, const std::string& name);

  kube::Writer client_;
  /// By path.
  std::map<std::string, Made> made_;
  /// By the Deployment's uid.
  std::map<std::string, Serving> serving_;
};

}  // namespace syncer::lab
