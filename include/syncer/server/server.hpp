#pragma once

#include <memory>
#include <thread>

#include "syncer/agent/agent.hpp"

namespace httplib {
class Server;
}

namespace syncer::server {

/// Who may do what. The files are read for each request, so a rotation needs no restart.
struct Access {
  /// Empty: anyone may read, and no one may write.
  std::string token_file;
  std::string webhook_secret_file;
  /// Names under which a browser may read without a token.
  Strings hosts;
};

/// Serves an agent's page, API and metrics until it is destroyed.
class Server {
 public:
  Server(agent::Agent& agent, Access access);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Takes HOST:PORT, and returns the address in use; port 0 picks a free one.
  [[nodiscard]] Result<std::string> start(const std::string& address);

 private:
  Access access_;
  std::unique_ptr<httplib::Server> http_;
  std::jthread thread_;
};

}  // namespace syncer::server
