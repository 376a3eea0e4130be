#include "kit/web_server.hpp"

#include <httplib.h>

#include "lab/lab.hpp"
#include "syncer/util/encoding.hpp"

namespace syncer::test {
namespace {

Incoming translate(const httplib::Request& request) {
  Incoming incoming{.method = request.method, .path = request.path, .body = request.body};
  if (const auto mark = request.target.find('?'); mark != std::string::npos) {
    incoming.query = request.target.substr(mark + 1);
  }
  for (const auto& [name, value] : request.headers) {
    incoming.headers[lower(name)] = value;
  }
  return incoming;
}

void answer(const http::Response& reply, httplib::Response& response) {
  if (reply.status == 0) {
    response.set_content_provider(
        100, "text/plain", [](std::size_t, std::size_t, httplib::DataSink&) { return false; });
    return;
  }
  response.status = reply.status;
  response.body = reply.body;
  for (const auto& [name, value] : reply.headers) {
    response.set_header(name, value);
  }
}

}  // namespace

Certificates make_certificates(const Sandbox& sandbox) {
  const auto file = [&](const std::string& name) { return sandbox.path("../tls/" + name); };
  must(make_directories(file("")));
  for (const std::string name : {"ca", "server", "client"}) {
    Strings arguments = {
        "openssl", "req",         "-x509",   "-newkey",           "rsa:2048", "-nodes",
        "-subj",   "/CN=" + name, "-keyout", file(name + ".key"), "-out",     file(name + ".crt")};
    if (name != "ca") {
      arguments.insert(arguments.end(),
                       {"-CA", file("ca.crt"), "-CAkey", file("ca.key"), "-addext",
                        "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"});
    }
    sandbox.shell(arguments);
  }
  return {file("ca.crt"), file("server.crt"), file("server.key"), file("client.crt"),
          file("client.key")};
}

int free_port() {
  static std::vector<Descriptor> reserved;
  const int held = reserved.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
  const int on = 1;
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (setsockopt(held, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(held, generic, size) != 0 || getsockname(held, generic, &size) != 0) {
    throw std::runtime_error("no free port");
  }
  return ntohs(address.sin_port);
}

WebServer::WebServer(Handler handler, const Certificates* tls, bool require_client_certificate) {
  if (tls == nullptr) {
    server_ = std::make_unique<httplib::Server>();
  } else {
    server_ = std::make_unique<httplib::SSLServer>(
        tls->server.c_str(), tls->server_key.c_str(),
        require_client_certificate ? tls->ca.c_str() : nullptr);
  }
  const httplib::Server::Handler respond = [this, handle = std::move(handler)](const auto& request,
                                                                               auto& response) {
    const Incoming incoming = translate(request);
    {
      const std::scoped_lock lock(mutex_);
      requests_.push_back(incoming);
    }
    answer(handle(incoming), response);
  };
  server_->Get(".*", respond)
      .Post(".*", respond)
      .Put(".*", respond)
      .Patch(".*", respond)
      .Delete(".*", respond);
  server_->set_keep_alive_timeout(1);
  url = std::string(tls == nullptr ? "http" : "https") +
        "://127.0.0.1:" + std::to_string(server_->bind_to_any_port("127.0.0.1"));
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  server_->wait_until_ready();
}

WebServer::~WebServer() {
  server_->stop();
}

std::vector<Incoming> WebServer::take_requests() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(requests_, {});
}

Strings WebServer::take_paths() {
  Strings paths;
  for (const auto& request : take_requests()) {
    paths.push_back(request.path);
  }
  return paths;
}

Handler serve_files(const std::string& directory) {
  return [directory](const Incoming& request) -> http::Response {
    const auto content = read_file(directory + "/" + base_name(request.path));
    if (!content) {
      return {.status = 404};
    }
    const std::string etag = quote(sha256_hex(*content));
    if (value_in(request.headers, "if-none-match") == etag) {
      return {.status = 304};
    }
    return {.status = 200,
            .headers = {{"ETag", etag}, {"Content-Type", "application/octet-stream"}},
            .body = *content};
  };
}

Handler behind_password(const std::string& user, const std::string& password, Handler inner) {
  return [expected = http::basic_authorization(user, password),
          inner = std::move(inner)](const Incoming& request) {
    if (value_in(request.headers, "authorization") != expected) {
      return http::Response{.status = 401,
                            .headers = {{"WWW-Authenticate", "Basic realm=\"test\""}}};
    }
    return inner(request);
  };
}

void ChartServer::publish(const std::string& name, const Strings& versions,
                          const chart::Files& more) const {
  for (const auto& version : versions) {
    must(lab::publish(echo_chart(name, version, more), directory_));
  }
}

}  // namespace syncer::test
