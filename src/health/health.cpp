#include "syncer/health/health.hpp"

#include "syncer/util/enum_names.hpp"

namespace syncer::health {
namespace {

constexpr EnumNames<State, 4> kStates{{"unknown", "healthy", "progressing", "unhealthy"}};

}  // namespace

std::string to_string(State state) {
  return kStates.name_of(state);
}

std::optional<State> parse_state(const std::string& name) {
  return kStates.parse(name);
}

std::string Problem::text() const {
  if (name.empty()) {
    return message.text();
  }
  return to_string(kube::ObjectKey{kind, namespace_name, name}) + ": " + message.text() +
         (count > 1 ? " (" + std::to_string(count) + " pods)" : "");
}

std::string Health::summary() const {
  if (problems.empty()) {
    return "";
  }
  return problems.front().text() +
         (problems.size() > 1 ? ", and " + count_of(problems.size() - 1, "other problem") : "");
}

Json to_json(const Health& health) {
  Json problems = Json::array();
  for (const auto& problem : health.problems) {
    problems.push_back({{"kind", problem.kind},
                        {"namespace", problem.namespace_name},
                        {"name", problem.name},
                        {"reason", problem.reason},
                        {"message", problem.message.text()},
                        {"count", problem.count}});
  }
  return {{"state", to_string(health.state)},
          {"since", health.since == 0 ? Json() : Json(timestamp(health.since))},
          {"problems", std::move(problems)}};
}

}  // namespace syncer::health
