#include "kit/chance.hpp"
#include "kit/cluster_test.hpp"
#include "syncer/util/encoding.hpp"
#include "syncer/yaml/write.hpp"

namespace syncer::test {
namespace {

WITH_BOTH_HELMS(Properties);

TEST_P(Properties, WhatTheWriterWritesHelmReadsBackTheSame) {
  write("charts/app/templates/echo.yaml", "values: {{ toJson .Values | b64enc }}\n");
  Chance chance(GetParam());
  Json values;
  for (int i = 0; i < 1500; ++i) {
    values["v" + std::to_string(i)] = chance.value();
  }
  for (const auto& text : {yaml::write(values), yaml::write_flow(values) + "\n"}) {
    write("written.yaml", text);
    const Json rendered = from_yaml(helm({"template", "charts/app", "--values=written.yaml"}));
    const Json read = must(parse_json(from_base64(text_at(rendered, "values")).value()));
    for (const auto& [key, value] : map_at(values)) {
      ASSERT_EQ(member(read, key), value) << yaml::write(value);
    }
  }
}

std::string any_manifest(Chance& chance, const Strings& earlier) {
  Json manifest = {
      {"values", {{"inline", {{"a", chance.value()}}}}},
      {"set", {{chance.pick({"n", "list[1].x", "a\\.b"}), chance.below(2) * 1'000'000}}}};
  if (chance.below(3) == 0) {
    manifest["setSensitive"] = {
        {"password", {{"env", "SYNCER_SECRET_" + chance.pick({"A", "B"})}}}};
  }
  if (!earlier.empty() && chance.below(2) == 0) {
    manifest["dependsOn"] = chance.pick(earlier);
  }
  // Helm 4 sends U+0085 unescaped, and the API server reads it as a line break: that is real drift.
  return replace_all(yaml::write(manifest), "\\x85", "") +
         chance.pick({"", "", "keepHistory: true", "atomic: true", "crds: update",
                      "reuseValues: true", "force: true", "recreatePods: true", "test: true",
                      "maxHistory: 1", "namespaceLabels: {team: a}"});
}

TEST_P(Properties, APlanAfterAnApplyIsEmpty) {
  environment.insert({{"SYNCER_SECRET_A", "first"}, {"SYNCER_SECRET_B", "second"}});
  Chance chance(GetParam());
  int changes = 0;
  for (int round = 0; round < 5; ++round) {
    Strings present;
    for (const std::string name : {"a", "b", "c", "d"}) {
      if (const auto fate = name == "a" ? 9 : chance.below(6); fate == 0) {
        remove("releases/" + name + ".yaml");
      } else if (fate == 1) {
        release(name, "state: absent");
      } else {
        release(name, any_manifest(chance, present));
        present.push_back(name);
      }
    }
    SCOPED_TRACE(shell({"sh", "-c", "tail -n 99 releases/*"}));
    const Json summary = at(apply(), "summary");
    changes += static_cast<int>(number_at(summary, "upgrade") + number_at(summary, "uninstall"));
    output({"plan", "--detailed-exitcode", "--drift"});
  }
  EXPECT_GT(changes, 4);
}

}  // namespace
}  // namespace syncer::test
