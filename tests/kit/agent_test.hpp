#pragma once

#include "kit/cluster_test.hpp"

namespace syncer::test {

using Check = std::function<bool(const Json& status)>;

/// Holds for a status that has this line among its `decisions`.
[[nodiscard]] Check decided(const std::string& line);

/// `syncer run` on the sandbox's repository. It syncs five times a second, unless told otherwise.
class RunningAgent : public Background {
 public:
  RunningAgent(const Sandbox& sandbox, const Strings& more);

  [[nodiscard]] http::Response get(const std::string& route,
                                   const http::Headers& headers = {}) const;
  http::Response post(const std::string& route, const http::Headers& headers = {},
                      const std::string& body = "") const;
  [[nodiscard]] Json json(const std::string& route) const;
  /// Expects the agent to come to this state at this commit, and returns its status. One state can
  /// span several syncs, so `also` says which of them is meant.
  Json await(const std::string& state, const std::string& commit, const Check& also = {}) const;

  std::string url;
  /// Sent with each request, if it is set.
  std::string token;
};

class AgentTest : public ClusterTest {
 protected:
  void start(const Strings& more = {}) { agent = std::make_unique<RunningAgent>(*this, more); }
  void expect_valid(const std::string& schema, const std::string& route) const;

  std::unique_ptr<RunningAgent> agent;
};

}  // namespace syncer::test
