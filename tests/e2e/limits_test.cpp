#include <filesystem>

#include "kit/offline_test.hpp"
#include "syncer/util/encoding.hpp"

// Input past each limit of docs/limits.md, and disks that fail.
namespace syncer::test {
namespace {

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) {
    all += text;
  }
  return all;
}

class Limits : public OfflineTest {
 protected:
  // What syncer says as it refuses, with 1 GiB of memory. A sanitizer needs more to start at all.
  [[nodiscard]] std::string refusal(const std::string& command = "validate") const {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    const std::string cap;
#else
    const std::string cap = "ulimit -d 1048576; ";
#endif
    const Exit exit = attempt({"sh", "-c", cap + "exec \"$0\" " + command, build_path("syncer")});
    EXPECT_EQ(exit.code, 1) << shorten(exit.err, 2000);
    EXPECT_THAT(exit.err, HasSubstr("hint: "));
    return shorten(exit.out + exit.err, 50'000);
  }

  void values(const std::string& text) const {
    write("values.yaml", text);
    release("app", "chart: acme/app\nvalues: ../values.yaml");
  }

  void sparse_file(const std::string& file, std::uintmax_t mib) const {
    write(file, "");
    std::filesystem::resize_file(path(file), mib << 20U);
  }

  // Runs a script with mounts of its own. "$0" is syncer.
  [[nodiscard]] Exit with_mounts(const std::string& script) const {
    return attempt(
        {"unshare", "--map-root-user", "--mount", "sh", "-ec", script, build_path("syncer")});
  }
};

#define REQUIRE_MOUNTS()                                                     \
  if (with_mounts("true").code != 0) {                                       \
    ASSERT_EQ(env("CI"), "") << "unshare is refused, and CI may not skip";   \
    GTEST_SKIP() << "needs a mount namespace, which this user may not make"; \
  }

TEST_F(Limits, AFileInACheckoutOrACommit) {
  values("");
  sparse_file("values.yaml", 4096);
  EXPECT_THAT(refusal(), HasSubstr("values.yaml is larger than 64 MiB"));
  sparse_file("values.yaml", 65);
  commit();
  EXPECT_THAT(refusal("sync --repo=."), HasSubstr("values.yaml is larger than 64 MiB"));
}

TEST_F(Limits, NestingAndTheNumberOfValues) {
  values("a: " + repeated("[", 100'000));
  EXPECT_THAT(refusal(), HasSubstr("values.yaml:1:203: error: nested more than 200 levels deep"));
  values("a: " + repeated("[", 199) + repeated("]", 199));
  output({"validate"});
  values("a: [" + repeated("1,", 10'000'000) + "]");
  EXPECT_THAT(refusal(), HasSubstr("more than 2000000 keys and values"));
  values("a: &" + repeated("a", 40'000) + " 1\nb: *" + repeated("b", 40'000));
  EXPECT_THAT(refusal(), HasSubstr("unknown anchor"));
  write_chart(
      "app",
      echo_chart("app", "1.0.0",
                 {{"templates/deep.yaml", "a: " + repeated("[", 210) + repeated("]", 210)}}));
  release("app", "chart: ../app");
  EXPECT_THAT(refusal("render"), HasSubstr("nested more than 200"));
  EXPECT_THAT(error_of(parse_json(repeated("[", 100'000))), HasSubstr("nested more than 400"));
  EXPECT_THAT(error_of(parse_json("[" + repeated("0,", 2'000'000) + "0]")),
              HasSubstr("more than 2000000"));
  EXPECT_EQ(error_of(parse_json(dump(Json::array({"\\", repeated("\"[", 1000)})))), "");
}

TEST_F(Limits, WhatAliasesAnchorsVariablesAndIndexesExpandTo) {
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    laughs += replace_all(replace_all("aN: &aN [*aM, *aM]\n", "N", std::to_string(i)), "M",
                          std::to_string(i - 1));
  }
  values(laughs);
  EXPECT_THAT(refusal(), HasSubstr("more than 2000000 keys and values"));
  const std::string mebibyte(std::size_t{1} << 20U, 'x');
  std::string anchors = "a: ";
  for (int i = 0; i < 190; ++i) {
    anchors += "&a" + std::to_string(i) + " [";
  }
  values(anchors + mebibyte + repeated("]", 190));
  EXPECT_THAT(refusal(), HasSubstr("expands to more than 64 MiB"));

  project("vars: {big: " + mebibyte + "}");
  release("app", "chart: acme/app\ndescription: a" + repeated("${{ vars.big }}", 5000));
  EXPECT_THAT(refusal(), HasSubstr("app.yaml:3:14: error: it expands to more than 64 MiB"));

  std::string sets = "chart: acme/app\nset:\n";
  for (int i = 0; i < 5000; ++i) {
    sets += "  a" + std::to_string(i) + "[65536]: 1\n";
  }
  release("app", sets);
  EXPECT_THAT(refusal(), HasSubstr("lists of more than 2000000 items"));
  release("app", "chart: acme/app\nset:\n  ? a" + repeated("[65536]", 5000) + "\n  : 1");
  EXPECT_THAT(refusal(), HasSubstr("more than 64 keys and indexes"));
}

TEST_F(Limits, TheNumberOfReleasesAndOfErrors) {
  std::string clusters = "clusters:\n";
  std::string releases;
  for (int i = 0; i < 1000; ++i) {
    clusters += i < 100 ? "  c" + std::to_string(i) + ":\n" : "";
    releases += "---\nname: r" + std::to_string(i) + "\nchart: acme/app\n";
  }
  write("releases/all.yaml", replace_all(releases, "chart:", "chrt:"));
  EXPECT_THAT(refusal(), HasSubstr("stopped after 100 errors"));
  project(clusters);
  write("releases/all.yaml", releases);
  EXPECT_THAT(refusal(), HasSubstr("more than 25000 releases"));
}

TEST_F(Limits, AChartsSizeAndFileCount) {
  release("app", "chart: ../app.tgz");
  sparse_file("app/zeros", 200);
  shell({"tar", "--use-compress-program=gzip -1", "-cf", "app.tgz", "app"});
  EXPECT_THAT(refusal(), HasSubstr("it unpacks to more than 128 MiB"));
  sparse_file("app/zeros", 8192);
  shell({"tar", "--sparse", "-czf", "app.tgz", "app"});
  EXPECT_THAT(refusal(), HasSubstr("the chart holds more than 128 MiB"));

  chart::Files many;
  for (int i = 0; i <= 20'000; ++i) {
    many[std::to_string(i)] = "";
  }
  write("app.tgz", must(chart::pack(many, "app")));
  EXPECT_THAT(refusal(), HasSubstr("the chart has more than 20000 files"));

  // Each subchart is within the limit by itself.
  sparse_file("app/zeros", 50);
  shell({"tar", "--sparse", "-czf", "sub.tgz", "app"});
  chart::Files subcharts;
  for (int i = 0; i < 100; ++i) {
    subcharts["charts/" + std::to_string(i) + ".tgz"] = read("sub.tgz");
  }
  write("app.tgz", must(chart::pack(echo_chart("app", "1.0.0", subcharts), "app")));
  EXPECT_THAT(refusal("render"), HasSubstr("the chart holds more than 128 MiB"));
}

TEST_F(Limits, NoArchiveOrSymlinkReachesOutside) {
  release("app", "chart: ../app.tgz");
  for (const std::string name :
       {"../../escaped", "templates/../../escaped", "/escaped", "..\\escaped"}) {
    write("app.tgz", must(chart::pack(echo_chart("app", "1.0.0", {{name, "x"}}), "app")));
    EXPECT_THAT(refusal(), HasSubstr("lies outside the chart")) << name;
  }

  write("../secret", "hunter2");
  write_chart(
      "app", echo_chart("app", "1.0.0",
                        {{"values.yaml", ""},
                         {"templates/leak.yaml", "kind: Pod\nspec: '{{ .Files.Get \"link\" }}'"}}));
  shell({"ln", "-s", path("../secret"), "app/link"});
  shell({"tar", "-czf", "app.tgz", "app"});
  EXPECT_THAT(output({"render"}), AllOf(HasSubstr("kind: Pod"), Not(HasSubstr("hunter2"))));
  release("app", "chart: ../app");
  EXPECT_THAT(refusal(), HasSubstr("\"app/link\" leads outside the repository"));
}

TEST_F(Limits, SymlinksThatMultiplyPaths) {
  for (int level = 0; level < 16; ++level) {
    const std::string here = "maze/" + std::to_string(level);
    write(here + "/empty", "");
    for (const std::string name : {"/a", "/b"}) {
      std::filesystem::create_directory_symlink("../" + std::to_string(level + 1),
                                                path(here + name));
    }
  }
  write("maze/16/empty", "");
  release("app", "chart: ../maze/0");
  EXPECT_THAT(refusal(), HasSubstr("more than 20000 files"));
  project("include: ['maze/0/**/*.yaml']");
  EXPECT_THAT(refusal(), HasSubstr("more than 5000 symlinked folders"));
}

TEST_F(Limits, AnIndex) {
  const StringMap cases = {
      {"entries: " + repeated("[", 100'000), "nested more than 200 levels deep"},
      {"{\"entries\": " + repeated("[", 100'000), "nested more than 200 levels deep"},
      {"entries:\n  app: [" + repeated("{},", 1'000'000) + "]", "versions take more than 64 MiB"},
      {"{\"entries\": \"" + std::string(std::size_t{65} << 20U, 'x'),
       "has a value of more than 64 MiB"}};
  for (const auto& [index, message] : cases) {
    const WebServer server(
        [&](const Incoming&) { return http::Response{.status = 200, .body = index}; });
    release("app", "chart: app\nrepository: " + server.url);
    EXPECT_THAT(refusal("lock"), HasSubstr(message));
  }
}

TEST_F(Limits, AReplyAndAProgramsOutput) {
  const WebServer server([](const Incoming&) {
    return http::Response{.status = 200, .body = std::string(std::size_t{65} << 20U, 'x')};
  });
  release("app", "chart: " + server.url + "/app.tgz");
  EXPECT_THAT(refusal("lock"), HasSubstr("larger than 64 MiB"));
  EXPECT_THAT(error_of(run({.arguments = {"yes"}})), HasSubstr("yes printed more than 64 MiB"));
}

TEST_F(Limits, AProgramThatHangsWithItsOutputClosedIsTimedOut) {
  EXPECT_EQ(error_of(run(
                {.arguments = {"sh", "-c", "exec >&- 2>&-; sleep 600"}, .timeout = Duration(300)})),
            "error: sh did not finish within 300ms");
}

TEST_F(Limits, AFullDiskOrAReadOnlyCacheLeavesTheLockfileWhole) {
  REQUIRE_MOUNTS();
  charts.publish("app", {"1.0.0"});
  release("app", "chart: acme/app");
  output({"lock"});
  const std::string before = read("syncer.lock");
  charts.publish("app", {"1.1.0"});
  must(make_directories(path("../small")));
  const std::string mount = "mount -t tmpfs -o size=64k small ../small; ";
  const std::string fill = "cat /dev/zero >../small/filler 2>/dev/null || true; ";
  const auto expect_refusal = [&](const std::string& script, const std::string& cause) {
    const Exit exit = with_mounts(script + " || echo exit $?; cat syncer.lock; ls -A | grep tmp");
    EXPECT_EQ(exit.out, "exit 1\n" + before) << script;
    EXPECT_THAT(exit.err, AllOf(HasSubstr(cause), HasSubstr("hint: "))) << script;
  };
  expect_refusal(mount + "cp -r . ../small; cd ../small; " + fill + "$0 update",
                 "syncer.lock: No space left on device");
  expect_refusal(mount + fill + "$0 update --cache-dir=../small", "No space left on device");
  expect_refusal(mount + "mount -o remount,ro ../small; $0 update --cache-dir=../small",
                 "Read-only file system");
  expect_refusal("cache=../home/.cache; mount --bind -o ro $cache $cache; $0 update",
                 "Read-only file system");
}

TEST_F(Limits, ALockfileFromANewerSyncerIsRefusedAndKept) {
  write("syncer.lock", "version: 2\nreleases: []\n");
  EXPECT_THAT(refusal("lock"),
              testing::ContainsRegex("has version 2, and syncer [0-9.]+ reads version 1"));
  EXPECT_EQ(read("syncer.lock"), "version: 2\nreleases: []\n");
}

}  // namespace
}  // namespace syncer::test
