#include <atomic>

#include "kit/cluster_test.hpp"
#include "kit/offline_test.hpp"

namespace syncer::test {
namespace {

class Sources : public OfflineTest {
 protected:
  Sources() {
    charts.publish("api", {"1.0.0"});
    release("api", "chart: acme/api");
  }

  void use_repository(const std::string& url, const std::string& more = "") const {
    project("repositories: {acme: {url: '" + url + "', " + more + "}}");
    empty_cache();
  }

  Handler files = serve_files(path("../charts"));
};

TEST_F(Sources, ManyReleasesShareOneFetchOfTheIndexAndOfAChart) {
  charts.publish("web", {"1.0.0"});
  for (int i = 0; i < 20; ++i) {
    release("r" + std::to_string(i),
            i % 2 == 0 ? "chart: acme/api" : "chart: web\nrepository: " + charts.url + "/");
  }
  output({"lock"});
  EXPECT_THAT(charts.take_paths(),
              UnorderedElementsAre("/index.yaml", "/api-1.0.0.tgz", "/web-1.0.0.tgz"));
  output({"update"});
  const auto requests = charts.take_requests();
  ASSERT_EQ(requests.size(), 1U);
  EXPECT_TRUE(requests.front().headers.contains("if-none-match"));
}

TEST_F(Sources, OfflineWorksFromAWarmCache) {
  write("../charts/values.yaml", "from: url");
  release("api", "chart: acme/api\nvalues: [{url: '" + charts.url + "/values.yaml'}]");
  EXPECT_THAT(output({"render", "--offline"}, 1), HasSubstr("is not in the cache"));
  const std::string online = output({"render"});
  charts.take_requests();
  EXPECT_EQ(output({"render", "--offline"}), online);
  EXPECT_THAT(charts.take_paths(), IsEmpty());
}

TEST_F(Sources, APrivateRepositoryGetsPasswordAuthorityAndClientCertificate) {
  const Certificates tls = make_certificates(*this);
  const WebServer server(behind_password("deploy", "s3cret", files), &tls,
                         /*require_client_certificate=*/true);
  environment["SYNCER_ALLOW_PATH"] = path("../tls");
  environment["SYNCER_SECRET_ACME"] = "wrong";
  const std::string login =
      "username: deploy, password: {env: SYNCER_SECRET_ACME}, certFile: " + tls.client +
      ", keyFile: " + tls.client_key;
  use_repository(server.url, login);
  EXPECT_THAT(output({"lock"}, 1), HasSubstr("give its certificate as caFile"));
  use_repository(server.url, login + ", caFile: " + tls.ca);
  EXPECT_THAT(
      output({"lock"}, 1),
      HasSubstr("releases/api.yaml:2:8: error: default/default/api: chart \"api\": " + server.url +
                "/index.yaml answered 401: the login is missing or was refused"));
  environment["SYNCER_SECRET_ACME"] = "s3cret";
  output({"lock"});
  use_repository(server.url, login + ", insecureSkipTlsVerify: true");
  output({"render"});
  use_repository(server.url, "username: deploy, password: s3cret, caFile: " + tls.ca);
  output({"render"}, 1);
}

TEST_F(Sources, APasswordFollowsToAnotherHostOnlyWithPassCredentials) {
  const WebServer front([&](const Incoming& request) {
    return request.path.starts_with("/moved")
               ? http::Response{.status = 302, .headers = {{"Location", charts.url + request.path}}}
               : files(request);
  });
  const auto passwords_seen = [&] {
    return std::ranges::count_if(charts.take_requests(), [](const Incoming& request) {
      return request.headers.contains("authorization");
    });
  };
  use_repository(front.url + "/moved", "username: a, password: b");
  output({"render"});
  edit("../charts/index.yaml", "- api-1.0.0.tgz", "- " + charts.url + "/api-1.0.0.tgz");
  use_repository(front.url, "username: a, password: b");
  output({"render"});
  EXPECT_EQ(passwords_seen(), 0);
  use_repository(front.url, "username: a, password: b, passCredentials: true");
  output({"render"});
  EXPECT_EQ(passwords_seen(), 1);
}

TEST_F(Sources, TransientFailuresAreRetried) {
  std::atomic<std::size_t> count = 0;
  const WebServer flaky([&](const Incoming& request) {
    const std::vector statuses = {429, 503, 0};
    const std::size_t turn = count++;
    return turn < statuses.size() ? http::Response{.status = statuses[turn]} : files(request);
  });
  use_repository(flaky.url);
  output({"lock"});
  EXPECT_EQ(count, 5U);
}

TEST_F(Sources, AProxyComesFromTheEnvironment) {
  environment["HTTP_PROXY"] = charts.url;
  use_repository("http://charts.invalid");
  output({"lock"});
  EXPECT_EQ(value_in(charts.take_requests().at(0).headers, "host"), "charts.invalid");
}

TEST_F(Sources, AnIndexThatLiesAboutADigestIsRefused) {
  write("../charts/api-1.0.0.tgz",
        must(chart::pack(echo_chart("api", "1.0.0", {{"x", "y"}}), "api")));
  EXPECT_THAT(output({"lock"}, 1), HasSubstr("index is out of date"));
}

TEST_F(Sources, WhatComesByUrlIsPinnedByDigest) {
  write("../charts/values.yaml", "from: first");
  release("api", "chart: " + charts.url + "/api-1.0.0.tgz\nvalues: [{url: '" + charts.url +
                     "/values.yaml'}]");
  output({"lock"});
  write("../charts/values.yaml", "from: second");
  empty_cache();
  EXPECT_THAT(output({"render"}, 1), HasSubstr("values.yaml has the digest"));
  charts.publish("api", {"1.0.0"}, {{"x", "y"}});
  write("../charts/values.yaml", "from: first");
  empty_cache();
  EXPECT_THAT(output({"render"}, 1), HasSubstr("api-1.0.0.tgz has the digest"));
}

TEST_F(Sources, RemoteSubchartsOfADirectoryArePinned) {
  write_chart("charts/top", echo_chart("top", "1.0.0"));
  write_chart("charts/lib", echo_chart("lib", "1.0.0"));
  write("charts/top/Chart.yaml",
        read("charts/top/Chart.yaml") +
            "dependencies: [{name: lib, version: 1.x, repository: 'file://../lib'}]");
  write("charts/lib/Chart.yaml",
        read("charts/lib/Chart.yaml") +
            "dependencies: [{name: api, version: 1.x, repository: '@acme'}]");
  release("api", "chart: ../charts/top");
  output({"lock"});
  charts.publish("api", {"1.1.0"});
  EXPECT_THAT(output({"render"}), AllOf(HasSubstr("name: api-lib"), HasSubstr("name: api-api"),
                                        Not(HasSubstr("1.1.0"))));
  EXPECT_THAT(output({"update"}), HasSubstr("dependency: api 1.0.0 → api 1.1.0"));
}

WITH_BOTH_HELMS(LocalSources);

TEST_P(LocalSources, AnArchiveAndPlainManifestsInstallAsOrdinaryReleases) {
  helm({"package", "charts/app"});
  release("archive", "chart: ../app-1.0.0.tgz");
  release("plain", "chart: {manifests: ../objects}");
  const std::string start =
      "apiVersion: v1\nkind: ConfigMap\ndata: {text: '{{ not a template }}'}\nmetadata: {name: ";
  write("objects/a.yaml", start + "one}\n---\n" + start + "two}");
  write("objects/deep/b.yml", start + "three}");
  output({"lock"});
  apply();
  EXPECT_THAT(history_of("archive"), ElementsAre("1 deployed"));
  EXPECT_EQ(text_at(object("configmaps", "three"), "data.text"), "{{ not a template }}");
  remove("objects/deep");
  apply(0, {"--locked"});
  EXPECT_TRUE(object("configmaps", "three").is_null());
  EXPECT_FALSE(object("configmaps", "two").is_null());
}

}  // namespace
}  // namespace syncer::test
