#include "kit/cluster_test.hpp"
#include "kit/web_server.hpp"
#include "syncer/git/tree.hpp"

namespace syncer::test {
namespace {

using Cli = ClusterTest;

TEST_F(Cli, InitWritesAProjectThatPlansAndOverwritesNothing) {
  output({"init", "-C", "../New Project"});
  EXPECT_THAT(read("../New Project/syncer.yaml"), HasSubstr("name: \"new-project\""));
  EXPECT_THAT(output({"plan", "-C", "../New Project", "--detailed-exitcode"}, 2),
              HasSubstr("greeting: Hello from syncer"));
  EXPECT_THAT(output({"init"}, 1), HasSubstr("syncer.yaml already exists"));
}

TEST_F(Cli, MistakesExitWithOneAndAHint) {
  release("app");
  EXPECT_THAT(output({"pln"}, 1), HasSubstr("did you mean \"plan\"?"));
  EXPECT_THAT(output({"plan", "--clustr=x"}, 1), HasSubstr("did you mean \"--cluster\"?"));
  EXPECT_THAT(output({"plan", "apq"}, 1), HasSubstr("did you mean \"app\"?"));
  EXPECT_THAT(output({"plan", "--fail-on=uninstal"}, 1), HasSubstr("did you mean \"uninstall\"?"));
  EXPECT_THAT(output({"status", "-o", "markdown"}, 1), HasSubstr("choose one of text, json"));
  EXPECT_THAT(output({"plan", "--helm=/no/helm"}, 1), HasSubstr("name it with --helm"));
  EXPECT_THAT(output({"apply"}, 1), HasSubstr("pass --yes"));
  EXPECT_THAT(history_of("app"), IsEmpty());
}

TEST_F(Cli, ATerminalGetsColourAQuestionAndLiveProgressAndAPipeGetsPlainLines) {
  release("db");
  release("api", "dependsOn: db\nvalues: {text: \"\\e[2J\"}");
  Command on_terminal = command(
      {"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", build_path("syncer"), "apply"});
  on_terminal.input = "y\n";
  EXPECT_THAT(must(run(on_terminal)).out,
              AllOf(HasSubstr("\x1b[32m+ install"), HasSubstr("Apply this plan?"),
                    HasSubstr("/api: waiting on db"), HasSubstr("0 done, 1 running, 1 waiting"),
                    Not(HasSubstr("\x1b[2J"))));
  release("db", "set: {a: 1}");
  const Exit piped = syncer({"apply", "--yes"});
  EXPECT_THAT(piped.err, testing::StartsWith("default/" + space + "/db: upgrading\n"));
  EXPECT_THAT(piped.out + piped.err, Not(HasSubstr("\x1b")));
}

TEST_F(Cli, UnderGitHubActionsErrorsAreAnnotationsAndChartTextIsNoCommand) {
  environment["GITHUB_ACTIONS"] = "true";
  write("charts/app/templates/text.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: text}\ndata:\n  a: |\n    text\n    "
        "::stop-commands::x\n");
  release("app");
  EXPECT_THAT(output({"render"}),
              AllOf(HasSubstr("stop-commands"), Not(HasSubstr("::stop-commands"))));
  release("app", "timout: 1m");
  EXPECT_THAT(
      output({"validate"}, 1),
      HasSubstr("\n::error file=releases/app.yaml,line=3,col=1::unknown key \"timout\"%0Ahint:"));
}

TEST_F(Cli, ValuesExplainsWhereEachKeyComesFrom) {
  write("values/base.yaml", "image:\n  name: app\n  tag: old\n");
  release(
      "app",
      "values: [../values/base.yaml]\nset: {image.tag: new}\nsetSensitive: {password: hunter2}");
  EXPECT_EQ(output({"values", "app", "--explain"}),
            "KEY         VALUE        SET AT               BY\n"
            "image.name  app          values/base.yaml:2   values/base.yaml\n"
            "image.tag   new          releases/app.yaml:4  set\n"
            "password    (sensitive)  releases/app.yaml:5  setSensitive:password=literal\n");
}

TEST_F(Cli, GraphInEachFormat) {
  project("defaults: {namespace: shop}\nclusters: {prod: {after: [staging]}, staging: {}}");
  release("db");
  release("api", "dependsOn: [db, {external: vault/vault}]");
  for (const std::string format : {"text", "mermaid", "dot"}) {
    expect_golden("graph." + format, output({"graph", "-o", format}));
  }
}

TEST_F(Cli, StatusOfOneReleaseHasEveryField) {
  write_chart("charts/app",
              {{"Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\nappVersion: '4.2'"},
               {"templates/NOTES.txt", "Welcome"}});
  release("app", "set: {a: 1}");
  release("later");
  apply(0, {"app"});
  EXPECT_THAT(
      output({"status"}),
      testing::ContainsRegex("/app +1 +deployed +app +1.0.0 +4.2 .*\n.*/later +not-installed"));
  const Json app = release_in(json({"status", "app"}), "app");
  const Json expected = from_yaml(
      "{name: app, chart: app, version: 1.0.0, appVersion: '4.2', revision: 1, status: deployed, "
      "values: {a: 1}, notes: Welcome}");
  for (const auto& [key, value] : map_at(expected)) {
    EXPECT_EQ(member(app, key), value) << key;
  }
  EXPECT_THAT(keys_of(map_at(app, "resources")), ElementsAre("ConfigMap/" + space + "/app"));
  EXPECT_THAT(text_at(app, "manifest"), HasSubstr("kind: ConfigMap"));
  EXPECT_THAT(text_at(app, "updated"), testing::StartsWith("20"));
  EXPECT_EQ(list_at(app, "history").size(), 1U);
}

TEST_F(Cli, RealOutputFitsTheSchemas) {
  const ChartServer charts(*this);
  charts.publish("web", {"1.0.0"}, {{"templates/deployment.yaml", deployment_template()}});
  release("web", "chart: web\nrepository: " + charts.url);
  release("old", "reuseValues: true");
  std::map<std::string, Strings> files;
  const auto keep = [&](const std::string& schema, const Json& document) {
    write(
        files[schema].emplace_back("../" + schema + std::to_string(files[schema].size()) + ".json"),
        dump(document));
  };
  keep("errors", json({"validate"}));
  keep("errors", json({"plan", "unknown"}, 1));
  keep("moves", json({"lock"}));
  keep("outdated", json({"outdated"}));
  keep("plan", apply());
  remove("releases/old.yaml");
  release("broken", "set: {broken: true}");
  keep("plan", json({"plan", "--out=../saved.json"}, 1));
  keep("plan", apply(1));
  keep("status", json({"status"}));
  keep("status", json({"status", "web"}));
  keep("values", json({"values", "broken", "--explain"}));
  keep("render", json({"render"}, 1));
  keep("graph", json({"graph"}));
  keep("init", json({"init", "-C", "../new"}));
  const auto example = [&](const std::string& pattern) {
    Strings found = must(git::directory_tree(source_path("examples/repo"))->glob("", pattern));
    for (auto& file : found) {
      file = source_path("examples/repo/" + file);
    }
    return found;
  };
  write("../lock.yaml", read("syncer.lock"));
  files.insert({{"saved-plan", {"../saved.json"}},
                {"lock", {"../lock.yaml"}},
                {"project", example("syncer.yaml")},
                {"release", example("releases/**")}});
  for (auto [schema, arguments] : files) {
    arguments.insert(arguments.begin(), {"check-jsonschema", "--schemafile",
                                         source_path("schemas/" + schema + ".json")});
    const Exit checked = attempt(arguments);
    EXPECT_EQ(checked.code, 0) << schema << checked.out << checked.err;
  }
  write("../wrong.yaml", "name: app\ntimout: 1m");
  EXPECT_EQ(attempt({"check-jsonschema", "--schemafile", source_path("schemas/release.json"),
                     "../wrong.yaml"})
                .code,
            1);
}

TEST_F(Cli, TheExamplesLockfileIsCurrent) {
  const ChartServer charts(*this);
  for (const auto& name : must(git::directory_tree(source_path("examples/charts"))->list(""))) {
    shell(
        {build_path("syncer-lab"), "publish", source_path("examples/charts/" + name), "../charts"});
  }
  shell({"cp", "-r", source_path("examples/repo"), "../example"});
  edit("../example/syncer.yaml", "http://127.0.0.1:8879", charts.url);
  edit("../example/syncer.lock", "http://127.0.0.1:8879", charts.url);
  EXPECT_EQ(output({"update", "-C", "../example"}), "syncer.lock is up to date.\n");
}

}  // namespace
}  // namespace syncer::test
