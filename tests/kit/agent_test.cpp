#include "kit/agent_test.hpp"

namespace syncer::test {
namespace {

Strings command_with(const Strings& more) {
  Strings words = {build_path("syncer"), "run", "--repo=.", "--listen=127.0.0.1:0"};
  if (!join(more, " ").contains("--interval")) {
    words.emplace_back("--interval=200ms");
  }
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

}  // namespace

Check decided(const std::string& line) {
  return [line](const Json& status) { return contains(decisions(status), line); };
}

RunningAgent::RunningAgent(const Sandbox& sandbox, const Strings& more)
    : Background(sandbox, command_with(more)) {
  if (!eventually([&] { return log().contains('\n'); }) || !log().contains("listening on ")) {
    throw std::runtime_error("the agent did not start: " + log());
  }
  const std::string rest = split(log(), "listening on ").at(1);
  url = rest.substr(0, rest.find_first_of("\"\n"));
}

http::Response RunningAgent::get(const std::string& route, const http::Headers& headers) const {
  return must(http::send({.url = url + route,
                          .headers = headers,
                          .authorization = token.empty() ? "" : "Bearer " + token,
                          .attempts = 1}));
}

http::Response RunningAgent::post(const std::string& route, const http::Headers& headers,
                                  const std::string& body) const {
  return must(http::send({.method = "POST",
                          .url = url + route,
                          .headers = headers,
                          .body = body,
                          .authorization = token.empty() ? "" : "Bearer " + token,
                          .attempts = 1}));
}

Json RunningAgent::json(const std::string& route) const {
  return must(parse_json(get(route).body));
}

Json RunningAgent::await(const std::string& state, const std::string& commit,
                         const Check& also) const {
  Json status;
  EXPECT_TRUE(eventually([&] {
    status = json("/api/v1/status");
    return text_at(status, "state") == state && text_at(status, "commit") == commit &&
           (!also || also(status));
  })) << "not "
      << state << ": " << dump(status) << log();
  return status;
}

void AgentTest::expect_valid(const std::string& schema, const std::string& route) const {
  write("../reply.json", agent->get(route).body);
  shell({"check-jsonschema", "--schemafile", source_path("schemas/" + schema), "../reply.json"});
}

}  // namespace syncer::test
