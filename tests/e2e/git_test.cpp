#include <unistd.h>

#include <atomic>

#include "kit/cluster_test.hpp"
#include "kit/debian.hpp"
#include "kit/web_server.hpp"
#include "syncer/git/remote.hpp"
#include "syncer/util/encoding.hpp"
#include "syncer/util/shutdown.hpp"

namespace syncer::test {
namespace {

class Git : public ClusterTest {
 protected:
  std::string commit_value(const std::string& value) const {
    release("app", "set: {value: " + value + "}");
    return commit();
  }

  std::string synced_value(Strings arguments) const {
    arguments.insert(arguments.begin(), "sync");
    output(arguments);
    return text_at(values_of("app"), "value");
  }

  // Serves every repository of the sandbox through git's own CGI program.
  [[nodiscard]] Handler http_backend() const {
    return [base = command({"git", "http-backend"}), root = path("..")](const Incoming& request) {
      Command cgi = base;
      cgi.input = request.body;
      cgi.environment.insert({{"GIT_PROJECT_ROOT", root},
                              {"GIT_HTTP_EXPORT_ALL", "1"},
                              {"REQUEST_METHOD", request.method},
                              {"PATH_INFO", request.path},
                              {"QUERY_STRING", request.query},
                              {"CONTENT_TYPE", value_in(request.headers, "content-type")}});
      const std::string reply = must(run(cgi)).out;
      const auto end = reply.find("\r\n\r\n");
      const std::string type =
          split(split(reply.substr(0, end), "Content-Type: ").back(), "\r").front();
      return http::Response{.status = reply.starts_with("Status: 4") ? 404 : 200,
                            .headers = {{"Content-Type", type}},
                            .body = reply.substr(end + 4)};
    };
  }
};

TEST_F(Git, FetchesABranchATagOrACommitShallowly) {
  const WebServer server(http_backend());
  const std::string repo = "--repo=" + server.url + "/repo";
  const std::string first = commit_value("first");
  commit_value("tagged");
  shell({"git", "tag", "--annotate", "--message=tag", "v1"});
  commit_value("tip");
  EXPECT_EQ(synced_value({repo}), "tip");
  EXPECT_THAT(shell({"find", "../home/.cache/syncer/git", "-name", "shallow"}), Not(IsEmpty()));
  EXPECT_EQ(synced_value({repo, "--ref=v1"}), "tagged");
  EXPECT_EQ(synced_value({repo, "--ref=" + first}), "first");
  shell({"git", "reset", "--hard", first});
  commit_value("forced");
  EXPECT_EQ(synced_value({repo, "--ref=main"}), "forced");
  commit_value("next");
  EXPECT_EQ(synced_value({repo, "--ref=main"}), "next");
  EXPECT_EQ(synced_value({repo, "--ref=v1", "--offline"}), "tagged");
  EXPECT_THAT(output({"sync", repo, "--ref=mian"}, 1), HasSubstr("did you mean \"main\"?"));
}

TEST_F(Git, TheCallerChoosesBetweenATagAndABranchOfOneNameAlsoOffline) {
  const WebServer server(http_backend());
  const std::string tagged = commit_value("tagged");
  shell({"sh", "-c", "git tag main && git tag v1"});
  const std::string tip = commit_value("tip");
  for (const bool offline : {false, true}) {
    const git::Remotes remotes(Cache(path("../cache")), {.offline = offline});
    const std::string url = server.url + "/repo";
    EXPECT_EQ(must(remotes.fetch(url, "main", git::Prefer::branch)).commit, tip);
    EXPECT_EQ(must(remotes.fetch(url, "main", git::Prefer::tag)).commit, tagged);
    EXPECT_EQ(must(remotes.fetch(url, "v1", git::Prefer::branch)).commit, tagged);
  }
}

TEST_F(Git, TransientFailuresAreRetried) {
  std::atomic<int> count = 0;
  const WebServer flaky([&, backend = http_backend()](const Incoming& request) {
    return count++ < 2 ? http::Response{.status = 503} : backend(request);
  });
  commit_value("reached");
  EXPECT_EQ(synced_value({"--repo=" + flaky.url + "/repo"}), "reached");
}

TEST_F(Git, ASilentServerIsTimedOut) {
  std::atomic<bool> over = false;
  const WebServer server([&](const Incoming&) {
    std::ignore = eventually([&] { return over.load(); });
    return http::Response{.status = 404};
  });
  EXPECT_THAT(output({"sync", "--repo=" + server.url + "/repo", "--git-timeout=300ms"}, 1),
              HasSubstr("timed out"));
  over = true;
}

TEST_F(Git, SignsInOverHttpsAndKeepsTheTokenFromOtherHosts) {
  const Certificates tls = make_certificates(*this);
  const WebServer server(behind_password("x-access-token", "s3cret", http_backend()), &tls);
  WebServer other(behind_password("x-access-token", "s3cret", http_backend()), &tls);
  commit_value("private");
  const std::string repo = "--repo=" + server.url + "/repo";
  EXPECT_THAT(output({"sync", repo}, 1), HasSubstr("--git-ca-file"));
  environment["SYNCER_GIT_CA_FILE"] = tls.ca;
  EXPECT_THAT(output({"sync", repo}, 1), HasSubstr("--git-token-file"));
  write("../token", "wrong\n");
  EXPECT_THAT(output({"sync", repo, "--git-token-file=../token"}, 1),
              HasSubstr("refused the git token"));
  write("../token", "s3cret\n");
  EXPECT_EQ(synced_value({repo, "--git-token-file=../token"}), "private");

  environment["SYNCER_GIT_TOKEN"] = "s3cret";
  release("remote", "chart: {git: '" + other.url + "/repo', path: charts/app}");
  commit();
  EXPECT_THAT(output({"sync", repo}, 1), HasSubstr("name the host with --git-host"));
  for (const auto& request : other.take_requests()) {
    EXPECT_FALSE(request.headers.contains("authorization"));
  }
  output({"sync", repo, "--git-host", server.url, "--git-host", other.url});
}

TEST_F(Git, SignsInOverSshAndChecksTheHostKey) {
  REQUIRE_DEBIAN_PACKAGES();
  for (const std::string name : {"host", "user", "stranger"}) {
    shell({debian_path("usr/bin/ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f",
           path("../" + name)});
  }
  // nss_wrapper gives sshd its accounts, so that none is added to the machine.
  const std::string ids = std::to_string(getuid()) + ":" + std::to_string(getgid());
  write("../passwd",
        "git:x:" + ids + "::" + path("../home") + ":/bin/sh\nsshd:x:65534:65534::/:/bin/false\n");
  write("../group", "git:x:" + std::to_string(getgid()) + ":\n");
  std::ignore = make_directories("/run/sshd");  // Only root needs it, and only root can.
  const std::string port = std::to_string(free_port());
  write("../sshd_config", "ListenAddress 127.0.0.1:" + port + "\nHostKey " + path("../host") +
                              "\nAuthorizedKeysFile " + path("../user.pub") +
                              "\nStrictModes no\nPidFile none\nPasswordAuthentication "
                              "no\nKbdInteractiveAuthentication no\n");
  const Background sshd(
      *this, {"LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_PASSWD=" + path("../passwd"),
              "NSS_WRAPPER_GROUP=" + path("../group"), debian_path("usr/sbin/sshd"), "-D", "-e",
              "-f", path("../sshd_config")});
  ASSERT_TRUE(eventually([&] { return sshd.log().contains("listening"); })) << sshd.log();
  commit_value("ssh");
  const std::string url = "ssh://git@127.0.0.1:" + port + path(".");
  const std::string repo = "--repo=" + url;

  EXPECT_THAT(output({"sync", repo, "--git-ssh-key=../user"}, 1), HasSubstr("--git-known-hosts"));
  environment["SYNCER_GIT_KNOWN_HOSTS"] = path("../known");
  write("../known", "[127.0.0.1]:" + port + " " + read("../stranger.pub"));
  EXPECT_THAT(output({"sync", repo, "--git-ssh-key=../user"}, 1), HasSubstr("hostkey"));
  write("../known", "[127.0.0.1]:" + port + " " + read("../host.pub"));
  EXPECT_THAT(output({"sync", repo, "--git-ssh-key=../stranger"}, 1),
              HasSubstr("refused the SSH key"));
  EXPECT_EQ(synced_value({repo, "--git-ssh-key=../user"}), "ssh") << sshd.log();

  environment["SSH_AUTH_SOCK"] = path("../agent.sock");
  const Background agent(*this,
                         {debian_path("usr/bin/ssh-agent"), "-D", "-a", path("../agent.sock")});
  ASSERT_TRUE(
      eventually([&] { return attempt({debian_path("usr/bin/ssh-add"), "../user"}).code == 0; }));
  release("remote", "chart: {git: '" + url + "', path: charts/app}");
  commit_value("agent");
  EXPECT_EQ(synced_value({repo}), "agent");
}

TEST_F(Git, AChartOnABranchIsPinnedToACommit) {
  const WebServer server(http_backend());
  write_chart("../upstream/chart", echo_chart("remote", "1.0.0"));
  const std::string first = commit("../upstream");
  shell({"git", "-C", "../upstream", "tag", "v1"});
  release("app", "chart: {git: '" + server.url + "/upstream', ref: main, path: chart}");
  output({"lock"});
  EXPECT_THAT(read("syncer.lock"), HasSubstr("commit: " + first));
  write_chart("../upstream/chart", echo_chart("remote", "1.1.0"));
  commit("../upstream");
  remove("../home/.cache");
  release("tag", "chart: {git: '" + server.url + "/upstream', ref: v1, path: chart}");
  release("unpinned", "chart: {git: '" + server.url + "/upstream', ref: main, path: chart}");
  release("local", "chart: {git: '" + path("../upstream") + "', ref: v1, path: chart}");
  const Json result = apply(1);
  EXPECT_THAT(decisions(result),
              ElementsAre("app install not-installed ok", "local hold unresolved held",
                          "tag install not-installed ok", "unpinned hold unresolved held"));
  EXPECT_THAT(text_at(release_in(result, "local"), "error.hint"), HasSubstr("--allow-path"));
  EXPECT_EQ(text_at(object("configmaps", "app"), "data.version"), "1.0.0");
  EXPECT_THAT(output({"update", "app"}),
              HasSubstr("remote 1.0.0 (commit " + first.substr(0, 12) + ") → remote 1.1.0"));
}

TEST_F(Git, TheTreeIsExactlyTheCommitWithItsSubmodules) {
  const WebServer server(http_backend());
  write_chart("../sub", echo_chart("sub", "1.0.0"));
  commit("../sub");
  commit_value("a");
  shell({"git", "submodule", "add", "../sub", "charts/app/charts/sub"});
  commit();
  write_chart("../sub", echo_chart("sub", "2.0.0"));
  commit("../sub");
  const std::string repo = "--repo=" + server.url + "/repo";
  output({"sync", repo});
  EXPECT_EQ(text_at(object("configmaps", "app-sub"), "data.version"), "1.0.0");
  output({"plan", "--detailed-exitcode"}, 0);
  shell({"git", "rm", "charts/app/charts/sub"});
  commit();
  output({"sync", repo});
  EXPECT_TRUE(object("configmaps", "app-sub").is_null());
}

}  // namespace
}  // namespace syncer::test
