#pragma once

#include <memory>
#include <thread>

#include "syncer/agent/agent.hpp"

namespace httplib {
class Server;
}

namespace syncer::server {

/// Serves an agent's health and status, read-only, until it is destroyed.
class Server {
 public:
  explicit Server(const agent::Agent& agent);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Takes HOST:PORT, and returns the address in use; port 0 picks a free one.
  [[nodiscard]] Result<std::string> start(const std::string& address);

 private:
  std::unique_ptr<httplib::Server> http_;
  std::jthread thread_;
};

}  // namespace syncer::server
