#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "kit/sandbox.hpp"
#include "syncer/util/http.hpp"

namespace httplib {
class Server;
}

namespace syncer::test {

struct Incoming {
  std::string method;
  std::string path;
  std::string query;
  StringMap headers;  ///< Names are in lower case.
  std::string body;
};

using Handler = std::function<http::Response(const Incoming&)>;

/// Paths of PEM files: an authority, and a server and a client certificate that it signed.
struct Certificates {
  std::string ca, server, server_key, client, client_key;
};

[[nodiscard]] Certificates make_certificates(const Sandbox& sandbox);
/// A loopback port that no other process is given while this one lives. It refuses connections
/// until a server with SO_REUSEADDR listens on it.
[[nodiscard]] int free_port();

/// An HTTP server on loopback. A reply with the status 0 is cut off half-way.
class WebServer {
 public:
  explicit WebServer(Handler handler, const Certificates* tls = nullptr,
                     bool require_client_certificate = false);
  ~WebServer();
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;

  /// The requests since the last call.
  std::vector<Incoming> take_requests();
  /// Their paths alone.
  Strings take_paths();

  std::string url;

 private:
  std::unique_ptr<httplib::Server> server_;
  std::mutex mutex_;
  std::vector<Incoming> requests_;
  std::jthread thread_;
};

/// Serves a directory, with ETags.
[[nodiscard]] Handler serve_files(const std::string& directory);
[[nodiscard]] Handler behind_password(const std::string& user, const std::string& password,
                                      Handler inner);

/// A chart repository in the sandbox's ../charts.
class ChartServer : public WebServer {
 public:
  explicit ChartServer(const Sandbox& sandbox)
      : WebServer(serve_files(sandbox.path("../charts"))), directory_(sandbox.path("../charts")) {}
  void publish(const std::string& name, const Strings& versions,
               const chart::Files& more = {}) const;

 private:
  std::string directory_;
};

}  // namespace syncer::test
