#include "syncer/server/server.hpp"

#include <httplib.h>

namespace syncer::server {
namespace {

using httplib::Request;
using httplib::Response;

constexpr std::size_t kLargestRequestBody = 1 << 20;

void send_json(Response& response, const Json& body, int status = 200) {
  response.status = status;
  response.set_content(dump_pretty(body), "application/json");
}

Json problem(const std::string& message) {
  return {{"version", 1}, {"error", {{"message", message}}}};
}

}  // namespace

Server::Server(const agent::Agent& agent) : http_(std::make_unique<httplib::Server>()) {
  http_->set_default_headers(
      {{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}});
  http_->set_payload_max_length(kLargestRequestBody);
  http_->set_keep_alive_timeout(1);
  // The library's default would let two agents share one port without a word.
  http_->set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  http_->Get("/healthz", [](const Request&, Response& response) {
    response.set_content("ok\n", "text/plain");
  });
  http_->Get("/readyz", [&agent](const Request&, Response& response) {
    response.status = agent.is_ready() ? 200 : 503;
    response.set_content(response.status == 200 ? "ok\n" : "starting\n", "text/plain");
  });
  http_->Get("/api/v1/status",
             [&agent](const Request&, Response& response) { send_json(response, agent.status()); });
  http_->Get("/api/v1/lock", [&agent](const Request&, Response& response) {
    const Json lock = agent.lock();
    send_json(response, lock.is_null() ? problem("no commit has been resolved yet") : lock,
              lock.is_null() ? 503 : 200);
  });
  http_->set_error_handler([](const Request&, Response& response) {
    if (response.status == 404) {
      send_json(response,
                problem("the routes are /healthz, /readyz, /api/v1/status and /api/v1/lock"), 404);
    }
  });
}

Server::~Server() {
  http_->stop();
}

Result<std::string> Server::start(const std::string& address) {
  const auto colon = address.rfind(':');
  const auto wanted = parse_integer(address.substr(colon + 1)).value_or(-1);
  if (colon == std::string::npos || wanted < 0 || wanted > 65535) {
    return fail("--listen " + quote(address) + " is not an address",
                "write it like 127.0.0.1:8080 or :8080");
  }
  const std::string shown_host = colon == 0 ? "0.0.0.0" : address.substr(0, colon);
  const std::string host = replace_all(replace_all(shown_host, "[", ""), "]", "");
  const int port = wanted == 0 ? http_->bind_to_any_port(host) : static_cast<int>(wanted);
  if (port < 0 || (wanted != 0 && !http_->bind_to_port(host, port))) {
    return fail("cannot listen on " + address,
                "the port may be in use; choose another with --listen");
  }
  thread_ = std::jthread([this] { http_->listen_after_bind(); });
  http_->wait_until_ready();
  return shown_host + ":" + std::to_string(port);
}

}  // namespace syncer::server
