#include <arpa/inet.h>
#include <fmt/chrono.h>

#include "kit/agent_test.hpp"
#include "kit/debian.hpp"
#include "syncer/util/encoding.hpp"

namespace syncer::test {
namespace {

class Http : public AgentTest {
 protected:
  void start_synced(Strings more) {
    write("../token", "the-token\n");
    write("../secret", "the-secret\n");
    release("web");
    head = commit();
    const bool has_token = contains(more, "--token-file=../token");
    more.emplace_back("--interval=1h");
    start(more);
    agent->token = has_token ? "the-token" : "";
    agent->await("synced", head);
  }

  [[nodiscard]] int syncs() const {
    return static_cast<int>(
        parse_integer(
            split_lines(
                split(agent->get("/metrics").body, "syncer_sync_duration_seconds_count ").at(1))
                .front())
            .value_or(0));
  }

  [[nodiscard]] Descriptor connect_and_send(const std::string& text) const {
    Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
    const auto port =
        static_cast<std::uint16_t>(parse_integer(split(agent->url, ":").back()).value_or(0));
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
    send(client.get(), text.data(), text.size(), MSG_NOSIGNAL);
    return client;
  }

  std::string head;
};

TEST_F(Http, WithoutATokenItOnlyReadsAndOnlyUnderItsOwnName) {
  start_synced({"--allow-host=syncer.example.com"});
  const std::string web = "/api/v1/releases/default/" + space + "/web";
  for (const auto& route :
       Strings{"/api/v1/sync", "/api/v1/webhook", web + "/suspend", web + "/resume"}) {
    EXPECT_EQ(agent->post(route).status, 403) << route;
  }
  expect_valid("agent-release.json", web);
  EXPECT_EQ(agent->get(web + "x").status, 404);
  EXPECT_EQ(agent->get("/api/v1/status", {{"Host", "rebound.example.net"}}).status, 403);
  EXPECT_EQ(agent->get("/metrics", {{"Host", "rebound.example.net"}}).status, 403);
  EXPECT_EQ(agent->get("/api/v1/status", {{"Host", "syncer.example.com"}}).status, 200);
  const auto reply = agent->get("/api/v1/status", {{"Origin", "https://other.example.net"}});
  EXPECT_EQ(reply.header("access-control-allow-origin"), "");
  EXPECT_EQ(agent->get("/api/v1/status", {{"If-None-Match", reply.header("etag")}}).status, 304);
  EXPECT_THAT(agent->get("/").header("content-security-policy"), HasSubstr("default-src 'none'"));
}

TEST_F(Http, TheTokenGuardsTheApiAndCanBeRotated) {
  start_synced({"--token-file=../token"});
  const std::string web = "/api/v1/releases/default/" + space + "/web";
  EXPECT_EQ(agent->post(web + "/suspend", {{"Origin", "https://other.example.net"}}).status, 403);
  EXPECT_EQ(agent->post(web + "/suspend", {}, R"({"reason": "incident"})").status, 200);
  EXPECT_TRUE(
      eventually([&] { return text_at(agent->json(web), "suspension.reason") == "incident"; }));
  EXPECT_EQ(agent->post(web + "/resume").status, 200);
  EXPECT_TRUE(eventually([&] { return text_at(agent->json(web), "reason") == "in-sync"; }));
  EXPECT_EQ(agent->post(web + "x/suspend").status, 404);
  EXPECT_EQ(agent->get("/api/v1/sync").status, 405);

  release("web", "set: {broken: true}");
  const std::string broken = commit();
  EXPECT_EQ(agent->post("/api/v1/sync").status, 202);
  const Json degraded = agent->await("degraded", broken);
  EXPECT_EQ(text_at(release_in(degraded, "web"), "result"), "failed");
  EXPECT_THAT(dump(degraded), Not(HasSubstr("broken on purpose")));
  EXPECT_THAT(text_at(agent->json(web), "helm.stderr"), HasSubstr("broken on purpose"));

  write("../token", "another");
  for (const auto& route : Strings{"/api/v1/status", "/api/v1/lock", "/api/v1/history", web}) {
    EXPECT_EQ(agent->get(route).status, 401) << route;
  }
  EXPECT_EQ(agent->get("/healthz").status, 200);
  agent->token = "another";
  EXPECT_EQ(agent->get(web).status, 200);
  write("../token", "");
  EXPECT_EQ(agent->get(web).status, 503);
}

TEST_F(Http, EachForgesSignatureStartsASyncAndNothingElseDoes) {
  start_synced({"--webhook-secret-file=../secret"});
  const std::string body = R"({"ref": "refs/heads/main"})";
  write("../body", body);
  const std::string signature =
      shell({"openssl", "dgst", "-sha256", "-hmac", "the-secret", "-r", "../body"}).substr(0, 64);
  const StringMap proofs = {{"X-Hub-Signature-256", "sha256=" + signature},
                            {"X-Gitea-Signature", signature},
                            {"X-Forgejo-Signature", signature},
                            {"X-Gitlab-Token", "the-secret"}};
  EXPECT_EQ(agent->post("/api/v1/webhook", {}, body).status, 401);
  for (const auto& [header, proof] : proofs) {
    EXPECT_EQ(agent->post("/api/v1/webhook", {{header, proof + "0"}}, body).status, 401);
  }
  EXPECT_EQ(agent->post("/api/v1/webhook", {{"X-Gitea-Signature", signature}}, body + " ").status,
            401);
  EXPECT_EQ(syncs(), 1);
  for (const auto& [header, proof] : proofs) {
    const std::string pushed = commit();
    EXPECT_EQ(agent->post("/api/v1/webhook", {{header, proof}}, body).status, 202);
    agent->await("synced", pushed);
  }
}

TEST_F(Http, GitLabsSigningTokenSignsTheIdTheTimeAndTheBody) {
  start_synced({"--webhook-secret-file=../secret"});
  const std::string key(32, 'k');
  write("../secret", "whsec_" + to_base64(key));
  write("../signed", "the-id.1700000000.{}");
  const std::string signature =
      to_base64(shell({"openssl", "dgst", "-sha256", "-hmac", key, "-binary", "../signed"}));
  const auto deliver = [&](const std::string& time, const std::string& signatures,
                           const std::string& body) {
    return agent
        ->post("/api/v1/webhook",
               {{"webhook-id", "the-id"},
                {"webhook-timestamp", time},
                {"webhook-signature", signatures}},
               body)
        .status;
  };
  EXPECT_EQ(deliver("1700000000", "v1," + signature, "{}"), 202);
  EXPECT_EQ(deliver("1700000000", "v1,AAAA v1," + signature, "{}"), 202);
  EXPECT_EQ(deliver("1700000001", "v1," + signature, "{}"), 401);
  EXPECT_EQ(deliver("1700000000", "v1," + signature, "[]"), 401);
  EXPECT_EQ(deliver("1700000000", "v2," + signature + " v1, v1,=", "{}"), 401);
}

TEST_F(Http, ASecretMayHoldAPercentSign) {
  start_synced({"--token-file=../token", "--webhook-secret-file=../token"});
  agent->token = "a%41%zz%4";
  write("../token", agent->token);
  EXPECT_EQ(agent->get("/api/v1/status").status, 200);
  EXPECT_EQ(agent->post("/api/v1/webhook", {{"X-Gitlab-Token", agent->token}}, "{}").status, 202);
  EXPECT_EQ(agent->post("/api/v1/webhook", {{"X-Gitlab-Token", "a%42%zz%4"}}, "{}").status, 401);
}

TEST_F(Http, SlowAndOversizedClientsCannotStarveTheProbes) {
  start_synced({"--webhook-secret-file=../secret"});
  std::vector<Descriptor> idle;
  idle.reserve(400);
  for (int i = 0; i < 400; ++i) {
    idle.push_back(connect_and_send(i % 2 == 0 ? "" : "GET /healthz HTTP/1.1\r\nX-Slow: "));
  }
  EXPECT_EQ(agent->get("/healthz").status, 200);
  EXPECT_TRUE(eventually([&] {
    return split_lines(shell({"ls", "/proc/" + std::to_string(agent->pid()) + "/task"})).size() <
           200;
  }));
  char byte = 0;
  EXPECT_EQ(recv(idle.back().get(), &byte, 1, MSG_DONTWAIT), -1) << "they only timed out";
  EXPECT_EQ(agent->post("/api/v1/webhook", {}, std::string(2 << 20, 'x')).status, 413);
  EXPECT_GE(agent->get("/healthz", {{"X-Long", std::string(20000, 'x')}}).status, 400);
  EXPECT_EQ(agent->stop(), 0);
}

TEST_F(Http, PromtoolAcceptsTheMetricsAndTheAlertsFire) {
  REQUIRE_DEBIAN_PACKAGES();
  start_synced({});
  const std::string metrics = agent->get("/metrics").body;
  EXPECT_THAT(metrics, AllOf(HasSubstr("syncer_syncs_total{result=\"synced\"} 1\n"),
                             HasSubstr("\",state=\"synced\"} 1\n"),
                             Not(HasSubstr("\nsyncer_last_success_timestamp_seconds 0\n"))));
  write("../metrics", metrics);
  shell({"sh", "-c", "promtool check metrics <../metrics"});
  shell({debian_path("usr/bin/promtool"), "test", "rules",
         source_path("tests/packaging/alerts_test.yml")});
  const Strings uses =
      split(must(read_file(source_path("packaging/prometheus/alerts.yml"))), "syncer_");
  for (std::size_t i = 1; i < uses.size(); ++i) {
    EXPECT_THAT(metrics, HasSubstr("# TYPE syncer_" +
                                   uses[i].substr(0, uses[i].find_first_of("{) [\n")) + " "));
  }
}

TEST_F(Http, HistorySurvivesARestartAndLogsNameCommitAndRelease) {
  start_synced({"--log-format=json"});
  EXPECT_EQ(agent->stop(), 0);
  Strings logged;
  for (const auto& line : split_lines(agent->log())) {
    const Json entry = must(parse_json(line));
    logged.push_back(text_at(entry, "commit") + " " + text_at(entry, "release"));
  }
  EXPECT_THAT(logged, testing::Contains(head + " default/" + space + "/web"));

  remove("../home/.cache");
  start();
  agent->await("synced", head);
  const Json history = agent->json("/api/v1/history");
  ASSERT_EQ(list_at(history, "syncs").size(), 1U);
  EXPECT_EQ(text_at(list_at(list_at(history, "syncs").front(), "changes").at(0), "action"),
            "install");
  expect_valid("agent-history.json", "/api/v1/history");
}

TEST_F(Http, CronNotifiesWhenTheOutcomeChangesAndOnlyThen) {
  WebServer receiver([](const Incoming&) { return http::Response{.status = 200}; });
  const auto sync = [&](int code) {
    EXPECT_THAT(output({"sync", "--repo=.", "--log-level=debug",
                        "--notify-url=" + receiver.url + "/secret-path"},
                       code),
                Not(HasSubstr("secret-path")));
    std::string texts;
    for (const auto& request : receiver.take_requests()) {
      write("../notification.json", request.body);
      texts += text_at(must(parse_json(request.body)), "text");
    }
    return texts;
  };
  release("web");
  commit();
  shell({"git", "commit", "--amend", "--quiet", "--message=<!channel> & more"});
  EXPECT_THAT(sync(0), AllOf(HasSubstr(": synced"), HasSubstr("&lt;!channel&gt; &amp; more"),
                             HasSubstr("web: install")));
  shell({"check-jsonschema", "--schemafile", source_path("schemas/notification.json"),
         "../notification.json"});
  remove("../home/.cache");
  EXPECT_EQ(sync(0), "");

  release("web", "set: {broken: true}");
  commit();
  EXPECT_THAT(sync(1), AllOf(HasSubstr(": degraded"), Not(HasSubstr("on purpose"))));
  EXPECT_EQ(sync(1) + sync(1), "");
  shell({"mv", ".git", "../away"});
  EXPECT_THAT(sync(1), HasSubstr(": error"));
  EXPECT_EQ(sync(1), "");
  shell({"mv", "../away", ".git"});
  release("web");
  commit();
  EXPECT_THAT(sync(0), HasSubstr(": synced"));
}

// Answers one request with `start`, and then with `again` over and over until the client leaves.
Result<http::Response> raw_exchange(const std::string& start, const std::string& again,
                                    Duration patience = std::chrono::seconds(30)) {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener.get(), generic, size) != 0 || listen(listener.get(), 1) != 0 ||
      getsockname(listener.get(), generic, &size) != 0) {
    return fail("no free port");
  }
  const std::jthread server([&](const std::stop_token& stop) {
    const Descriptor client(accept(listener.get(), nullptr, nullptr));
    std::array<char, 4096> request{};
    recv(client.get(), request.data(), request.size(), 0);
    send(client.get(), start.data(), start.size(), MSG_NOSIGNAL);
    while (!stop.stop_requested()) {
      send(client.get(), again.data(), again.size(), MSG_NOSIGNAL);
      std::this_thread::sleep_for(Duration(10));
    }
  });
  auto reply = http::send({.url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)),
                           .patience = patience,
                           .attempts = 1});
  shutdown(listener.get(), SHUT_RDWR);
  return reply;
}

TEST(HttpClient, AReplyThatNeverEndsIsGivenUp) {
  const std::string head = "HTTP/1.1 200 OK\r\n";
  EXPECT_THAT(error_of(raw_exchange(head + "\r\n", "x", Duration(1000))), HasSubstr("too slow"));
  EXPECT_THAT(error_of(raw_exchange(head + "\r\n", std::string(4096, 'x'), Duration(100))),
              HasSubstr("cannot reach"));
  EXPECT_THAT(error_of(raw_exchange(head, "X: " + std::string(50000, 'x') + "\r\n")),
              HasSubstr("Too large"));
}

TEST(HttpClient, TheHeadersOfAnInterimReplyAreDropped) {
  const http::Response reply = must(raw_exchange(
      "HTTP/1.1 103 Early Hints\r\nLink: early\r\n\r\n"
      "HTTP/1.1 200 OK\r\nLink: final\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
      ""));
  EXPECT_EQ(reply.header("link"), "final");
}

TEST(HttpClient, RetryAfterMayBeSecondsOrADate) {
  for (const bool as_date : {false, true}) {
    const std::chrono::sys_seconds opens(std::chrono::seconds(unix_now() + 3));
    const std::string asked = as_date ? fmt::format("{:%a, %d %b %Y %T} GMT", opens) : "3";
    const WebServer server([&](const Incoming&) {
      return http::Response{.status = std::chrono::system_clock::now() < opens ? 429 : 200,
                            .headers = {{"Retry-After", asked}}};
    });
    EXPECT_EQ(must(http::send({.url = server.url, .attempts = 2})).status, 200) << asked;
  }
}

}  // namespace
}  // namespace syncer::test
