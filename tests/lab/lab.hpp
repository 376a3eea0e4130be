#pragma once

#include "lab/controllers.hpp"
#include "syncer/chart/archive.hpp"
#include "syncer/kube/client.hpp"
#include "syncer/kube/discovery.hpp"

namespace syncer::lab {

/// Does once what a node and its controllers would: marks workloads, jobs, pods and claims ready.
/// The annotation `lab/ready` on an object makes that late (a duration), `never`, or `fail`.
/// A workload has pods only if it asks the Controllers for them.
class Node {
 public:
  explicit Node(kube::Writer client) : client_(client), controllers_(std::move(client)) {}
  void tend();

 private:
  [[nodiscard]] bool is_due(const Json& object);
  void tend_with_pods(const kube::Resource& resource, const Json& workload);
  void tend_deployment(const Json& deployment, bool ready) const;
  void set_status(const std::string& path, const Json& status) const;

  kube::Writer client_;
  Controllers controllers_;
  /// What the Controllers last gave each workload, by its uid.
  std::map<std::string, Json> statuses_;
  std::map<std::string, Clock::time_point> first_seen_;
};

/// Adds a chart to the repository in `directory`, and to its index. Returns the archive's path.
/// The same files always give the same digest.
Result<std::string> publish(const chart::Files& files, const std::string& directory);

}  // namespace syncer::lab
