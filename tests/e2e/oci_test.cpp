#include <atomic>

#include "kit/cluster_test.hpp"
#include "kit/debian.hpp"
#include "kit/offline_test.hpp"
#include "syncer/util/encoding.hpp"

namespace syncer::test {
namespace {

std::string base64_url(const std::string& bytes) {
  return replace_all(replace_all(trim_end(to_base64(bytes), "="), "+", "-"), "/", "_");
}

// Debian's docker-registry, with TLS and a login.
class Oci : public OfflineTest {
 protected:
  void SetUp() override {
    REQUIRE_DEBIAN_PACKAGES();
    tls = make_certificates(*this);
    write("ca.crt", must(read_file(tls.ca)));
    environment["SYNCER_SECRET_OCI"] = "s3cret";
  }

  void start(const std::string& auth) {
    write("../registry.yaml",
          "version: 0.1\nstorage: {filesystem: {rootdirectory: " + path("../registry") +
              "}}\nhttp: {addr: '" + host + "', tls: {certificate: " + tls.server +
              ", key: " + tls.server_key + "}}\nauth: " + auth);
    registry = std::make_unique<Background>(
        *this, Strings{debian_path("usr/bin/docker-registry"), "serve", "../registry.yaml"});
    ASSERT_TRUE(eventually([&] { return send({.url = "/v2/"}).status != 0; })) << registry->log();
    shell({helm_program(4), "registry", "login", host, "--username=deploy", "--password=s3cret",
           "--ca-file=ca.crt", "--registry-config=../login.json"});
    use_login("username: deploy, password: {env: SYNCER_SECRET_OCI}");
  }

  void start_with_password() {
    write_chart("../bcrypt", {{"Chart.yaml", "name: a\nversion: 1.0.0"},
                              {"templates/a.yaml", R"(line: {{ htpasswd "deploy" "s3cret" }})"}});
    write("../htpasswd",
          text_at(from_yaml(shell({helm_program(4), "template", "../bcrypt"})), "line"));
    start("{htpasswd: {realm: test, path: " + path("../htpasswd") + "}}");
  }

  void use_login(const std::string& login) const {
    project("repositories: {acme: {url: 'oci://" + host + "/charts', caFile: ca.crt, " + login +
            "}}");
    empty_cache();
  }

  void push(const Strings& versions, const chart::Files& more = {}) const {
    for (const auto& version : versions) {
      write("../api.tgz", must(chart::pack(echo_chart("api", version, more), "api")));
      shell({helm_program(4), "push", "../api.tgz", "oci://" + host + "/charts", "--ca-file=ca.crt",
             "--registry-config=../login.json"});
    }
  }

  [[nodiscard]] http::Response send(http::Request request) const {
    request.url = "https://" + host + request.url;
    request.tls.ca = read("ca.crt");
    request.authorization = http::basic_authorization("deploy", "s3cret");
    return http::send(request).value_or(http::Response{});
  }

  [[nodiscard]] std::string signed_token() const {
    const std::string certificate =
        to_base64(shell({"openssl", "x509", "-in", tls.client, "-outform", "DER"}));
    const std::string claims =
        base64_url(dump({{"alg", "RS256"}, {"typ", "JWT"}, {"x5c", Strings{certificate}}})) + "." +
        base64_url(dump(
            from_yaml("{iss: test, aud: test, sub: deploy, exp: 9999999999, "
                      "access: [{type: repository, name: charts/api, actions: [pull, push]}]}")));
    write("../claims", claims);
    return claims + "." +
           base64_url(shell({"openssl", "dgst", "-sha256", "-sign", tls.client_key, "../claims"}));
  }

  Certificates tls;
  std::string host = "127.0.0.1:" + std::to_string(free_port());
  std::unique_ptr<Background> registry;
};

TEST_F(Oci, ResolvesRangesAndBothSpellingsOfABuildAndSkipsImages) {
  start_with_password();
  push({"0.0.17", "1.0.1+up2"});
  const std::string type = "application/vnd.oci.image.manifest.v1+json";
  const std::string image = replace_all(
      send({.url = "/v2/charts/api/manifests/0.0.17", .headers = {{"Accept", type}}}).body,
      "vnd.cncf.helm.config.v1", "vnd.oci.image.config.v1");
  ASSERT_EQ(send({.method = "PUT",
                  .url = "/v2/charts/api/manifests/0.0.19",
                  .headers = {{"Content-Type", type}},
                  .body = image})
                .status,
            201);
  release("range", "chart: acme/api\nversion: 0.x");
  release("plus", "chart: oci://" + host + "/charts/api\nversion: 1.0.1+up2");
  release("underscore", "chart: api\nrepository: acme\nversion: 1.0.1_up2");
  output({"lock"});
  EXPECT_EQ(pin("range").version + " " + pin("plus").version + " " + pin("underscore").version,
            "0.0.17 1.0.1+up2 1.0.1+up2");
  EXPECT_EQ(pin("plus").digest, digest_of(read("../api.tgz")));
  output({"lock", "--check"});
  EXPECT_THAT(output({"render", "plus", "--offline"}), HasSubstr("1.0.1+up2"));

  push({"0.0.17"}, {{"x", "y"}});
  empty_cache();
  EXPECT_THAT(output({"render", "range"}, 1),
              AllOf(HasSubstr(pin("range").digest), HasSubstr(digest_of(read("../api.tgz")))));
}

TEST_F(Oci, UsesTheLoginsThatHelmAndDockerHold) {
  start_with_password();
  push({"1.0.0"});
  release("api", "chart: acme/api");
  use_login("");
  EXPECT_THAT(output({"render"}, 1), HasSubstr("helm registry login " + host));
  write("../home/.config/helm/registry/config.json", read("../login.json"));
  output({"render"});
  remove("../home/.config");
  write("../home/.docker/config.json",
        replace_all(read("../login.json"), host, "other.example.com"));
  output({"render"}, 1);
  write("../home/.docker/config.json", read("../login.json"));
  output({"render"});
  write("../home/.docker/config.json", dump({{"credHelpers", {{host, "test"}}}}));
  write_program("../bin/docker-credential-test",
                R"(echo '{"Username": "deploy", "Secret": "s3cret"}')");
  environment["PATH"] += ":" + path("../bin");
  output({"render"});
  write("../home/.docker/config.json",
        dump({{"credsStore", "test"}, {"auths", {{host, {{"auth", to_base64("deploy:old")}}}}}}));
  empty_cache();
  output({"render"});
}

TEST_F(Oci, AHostThatTheRegistryRedirectsToCannotAskForItsLogin) {
  WebServer other([&](const Incoming&) {
    return http::Response{
        .status = 401,
        .headers = {{"WWW-Authenticate", "Bearer realm=\"" + charts.url + "/token\""}}};
  });
  const WebServer front([&](const Incoming&) {
    return http::Response{.status = 307, .headers = {{"Location", other.url + "/"}}};
  });
  project("repositories: {acme: {url: '" + replace_all(front.url, "http:", "oci:") +
          "', plainHttp: true, username: a, password: b}}");
  release("api", "chart: acme/api");
  output({"lock"}, 1);
  EXPECT_THAT(other.take_paths(), Not(IsEmpty()));
  EXPECT_THAT(charts.take_paths(), IsEmpty());
}

TEST_F(Oci, SignsInWithABearerToken) {
  const std::string grant = dump({{"token", signed_token()}});
  const WebServer issuer(behind_password("deploy", "s3cret",
                                         [&](const Incoming&) {
                                           return http::Response{.status = 200, .body = grant};
                                         }),
                         &tls);
  start("{token: {realm: '" + issuer.url +
        "/token', service: test, issuer: test, rootcertbundle: " + tls.ca + "}}");
  push({"1.0.0"});
  release("api", "chart: acme/api");
  EXPECT_THAT(output({"render"}), HasSubstr("1.0.0"));
  environment["SYNCER_SECRET_OCI"] = "wrong";
  EXPECT_THAT(output({"render"}, 1), HasSubstr("refused the login"));
}

TEST_F(Oci, ReadsEveryPageOfTagsAndFailsIfOneFails) {
  start_with_password();
  push({"1.0.0", "1.1.0"});
  // This registry never pages its tags, so a relay in front of it does.
  std::atomic<int> second_page = 200;
  const WebServer relay([&](const Incoming& request) -> http::Response {
    if (!request.path.ends_with("/tags/list")) {
      const auto reply =
          send({.url = request.path, .headers = {{"Accept", value_in(request.headers, "accept")}}});
      return {.status = reply.status, .body = reply.body};
    }
    if (request.query.empty()) {
      return {.status = 200,
              .headers = {{"Link", "<" + request.path + "?last=1.0.0>; rel=\"next\""}},
              .body = R"({"tags": ["1.0.0"]})"};
    }
    return {.status = second_page, .body = R"({"tags": ["1.1.0"]})"};
  });
  project("repositories: {acme: {url: '" + replace_all(relay.url, "http:", "oci:") +
          "/charts', plainHttp: true}}");
  release("api", "chart: acme/api\nversion: 1.x");
  output({"lock"});
  EXPECT_EQ(pin("api").version, "1.1.0");
  second_page = 500;
  EXPECT_THAT(output({"update"}, 1), HasSubstr("answered 500"));
  EXPECT_EQ(pin("api").version, "1.1.0");
}

// Replies that the specifications allow, and that Debian's registry never gives.
class OciDialects : public OfflineTest {
 protected:
  // These registries hold no chart, so the error tells how far `lock` came.
  [[nodiscard]] std::string lock_error(const WebServer& registry) const {
    project("repositories: {acme: {url: '" + replace_all(registry.url, "http:", "oci:") +
            "', plainHttp: true}}");
    release("api", "chart: acme/api\nversion: 1.x");
    return output({"lock"}, 1);
  }

  static http::Response one_tag(const Incoming& request) {
    return {.status = request.path.ends_with("/tags/list") ? 200 : 404,
            .body = R"({"tags": ["1.0.0"]})"};
  }
};

TEST_F(OciDialects, FindsTheBearerChallengeAmongOthersAndAsksForItsScope) {
  WebServer issuer([](const Incoming&) {
    return http::Response{.status = 200, .body = R"({"token": "", "access_token": "granted"})"};
  });
  const std::string basic = R"(Basic realm="a, Bearer realm=b")";
  const std::string bearer = "bearer REALM = " + quote(issuer.url) +
                             R"(, service="a\"b",scope="repository:real:pull,push")";
  for (const Strings& challenges : {Strings{basic, bearer}, Strings{basic + ", " + bearer},
                                    Strings{bearer + ", Negotiate, " + basic}}) {
    const WebServer registry([&](const Incoming& request) {
      http::Response refusal{.status = 401};
      for (const auto& challenge : challenges) {
        refusal.headers.emplace("WWW-Authenticate", challenge);
      }
      return value_in(request.headers, "authorization") == "Bearer granted" ? one_tag(request)
                                                                            : refusal;
    });
    EXPECT_THAT(lock_error(registry), HasSubstr("/api:1.0.0")) << challenges.front();
    EXPECT_EQ(issuer.take_requests().at(0).query,
              "service=a%22b&scope=repository%3Aapi%3Apull&scope=repository%3Areal%3Apull%2Cpush");
  }
}

TEST_F(OciDialects, RenewsATokenThatHasExpiredAndNamesAGrantWithoutOne) {
  std::atomic<int> issued = 0;
  std::atomic<bool> grants = true;
  const WebServer issuer([&](const Incoming&) {
    return http::Response{.status = 200,
                          .body = grants ? dump({{"token", std::to_string(++issued)}}) : "{}"};
  });
  const WebServer registry([&](const Incoming& request) {
    const std::string valid = request.path.ends_with("/tags/list") ? "Bearer 1" : "Bearer 2";
    return value_in(request.headers, "authorization") == valid
               ? one_tag(request)
               : http::Response{
                     .status = 401,
                     .headers = {{"WWW-Authenticate", "Bearer realm=" + quote(issuer.url)}}};
  });
  EXPECT_THAT(lock_error(registry), HasSubstr("the registry has no"));
  grants = false;
  EXPECT_THAT(lock_error(registry), HasSubstr("answered without a token"));
}

TEST_F(OciDialects, FollowsTheNextLinkFromWhereThePageCame) {
  const WebServer registry([](const Incoming& request) -> http::Response {
    if (request.path.ends_with("/tags/list")) {
      return {.status = 307, .headers = {{"Location", "/pages/1"}}};
    }
    if (request.path == "/pages/1") {
      return {
          .status = 200,
          .headers = {{"Link", R"(<0>; rel="prev"; title="not next")"}, {"Link", "<2>; REL=Next"}},
          .body = R"({"tags": null})"};
    }
    return {.status = request.path == "/pages/2" ? 200 : 404, .body = R"({"tags": ["1.2.0"]})"};
  });
  EXPECT_THAT(lock_error(registry), HasSubstr("/api:1.2.0"));
}

TEST_F(OciDialects, ShowsTheRegistrysReasonAndRefusesAnOversizedDocument) {
  for (const int status : {403, 429}) {
    const WebServer registry([&](const Incoming&) {
      return http::Response{.status = status,
                            .body = R"({"errors": [{"code": "DENIED", "message": "over quota"}]})"};
    });
    EXPECT_THAT(lock_error(registry), HasSubstr(": DENIED: over quota"));
  }
  const WebServer large([](const Incoming&) {
    return http::Response{.status = 200, .body = std::string(5 << 20, ' ')};
  });
  EXPECT_THAT(lock_error(large), HasSubstr("more than 4 MiB"));
}

}  // namespace
}  // namespace syncer::test
