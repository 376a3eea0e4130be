#include "kit/chance.hpp"
#include "kit/cluster_test.hpp"
#include "kit/offline_test.hpp"

// Random inputs go through syncer and through helm's own flags, and must come out the same.
namespace syncer::test {
namespace {

// Prints every value with its Go type, and as a template would print it.
constexpr const char* kTypedEcho = R"({{- define "typed" -}}
{{- if kindIs "map" . -}}
{ {{- range $key, $value := . }}{{ printf "%+q" $key }}={{ include "typed" $value }};{{ end -}} }
{{- else if kindIs "slice" . -}}
[ {{- range . }}{{ include "typed" . }};{{ end -}} ]
{{- else -}}
{{ printf "%T:%+q" . (printf "%v" .) }}
{{- end -}}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata: {name: echo}
data: {typed: {{ include "typed" .Values.AsMap | toJson }} }
)";

class Differential : public OfflineTest, public testing::WithParamInterface<int>, Chance {
 protected:
  Differential() : Chance(GetParam()) { environment["SYNCER_HELM"] = helm_program(GetParam()); }

  std::string scalar() {
    static const Strings awkward = split(
        "on Off YES no y N oN tRUE true False ~ Null NULL null nULL 0755 0o755 008 0x1F 0b11 -0b11 "
        "1e3 1_000 1.10 .5 -.5 5. "
        "1:30 2001-12-14 2001-12-14T21:59:43Z 1e999 1e-999 1000000 999999 9007199254740993 "
        "9223372036854775808 "
        "18446744073709551616 1e21 0 -0 -0.0 007 -007 +1 1.5 1_0.5 0x_f ._5 text a.b é 😀 a=b",
        " ");
    return pick(awkward);
  }

  std::string file_value(int depth) {
    static const Strings special = {"''",
                                    "'on'",
                                    "\"1.10\"",
                                    "!!int 7",
                                    "!!str 7",
                                    "!!float 1",
                                    "{}",
                                    "[]",
                                    "\"a\\nb\\t/\"",
                                    R"("\x7f\x85\u2028\u2029\ufffe\U0001F600")",
                                    "\"" + std::string(4070, 'x') + "\""};
    const auto kind = below(depth > 2 ? 2 : 5);
    if (kind == 2) {
      return "[" + file_value(depth + 1) + " , " + file_value(depth + 1) + " ]";
    }
    if (kind > 2) {
      return "{" + file_entry(depth + 1) + " , " + file_entry(depth + 1) + " }";
    }
    if (below(400) == 0) {
      return pick({".inf", ".nan", "{~: 1}", "{[a]: 1}"});
    }
    const std::string text = below(4) == 0 ? pick(special) : scalar();
    return text.contains(':') && depth > 0 && !text.starts_with('"') ? "'" + text + "'" : text;
  }

  std::string file_entry(int depth) {
    if (below(12) == 0) {
      return "<<: [{a: " + file_value(3) + " }, {a: 2, b: " + file_value(3) + " }]";
    }
    return pick({"a", "a", "b", "b", "list", "sub", "on", "n", "0x10", "1.50", "1e7", "'on'",
                 "'<<'", "a.b"}) +
           ": " + file_value(depth);
  }

  std::string values_file() {
    std::string text = pick({"", "", "", "\xEF\xBB\xBF"});
    for (auto count = below(5); count > 0; --count) {
      // A subchart's values must be a map, and Helm 3 reads one document alone.
      text += below(8) == 0 && GetParam() == 4 && text.size() > 3 ? "---\n" : "";
      const std::string entry = file_entry(0);
      text += (entry.starts_with("sub:") ? "sub: {" + file_entry(1) + " }" : entry) + "\n";
    }
    return text;
  }

  // Writes the manifest, and returns the same inputs as helm's flags.
  Strings random_values() {
    Strings flags;
    Strings files;
    for (auto count = below(4); count > 0; --count) {
      const std::string file = "v" + std::to_string(count) + ".yaml";
      write(file, values_file());
      files.push_back("../" + file);
      flags.push_back("--values=" + file);
    }
    std::string manifest = "chart: ../chart\nvalues: [" + join(files, ", ") + "]\n";
    for (const auto& [key, flag] :
         StringMap{{"set", "--set="}, {"setString", "--set-string="}, {"setFile", "--set-file="}}) {
      manifest += key + ":\n";
      std::set<std::string> used;
      for (auto count = below(key == "set" ? 4 : 2); count > 0; --count) {
        const std::string path = pick({"a", "b", "c", "d.e", "d.e.f", "a.b", "sub.a", R"(a\.b)",
                                       R"(k\=\,\[)", "list[0]", "m[2]", "m[0].a", "g[1][1]"});
        const std::string value = key == "setFile" ? "text.txt" : scalar();
        if (used.insert(path).second) {
          manifest += "  '" + path + "': " + (key == "setFile" ? "../" : "") + value + "\n";
          flags.push_back(flag + path + "=" + value);
        }
      }
    }
    release("app", manifest);
    return flags;
  }

  std::string constraint() {
    const auto version = [&] {
      std::string text = pick({"", "", "", "v"}) + pick({"0", "0", "1", "1", "2", "x", "*"});
      for (auto parts = below(3); parts > 0; --parts) {
        text += "." + pick({"0", "0", "1", "2", "3", "x", "X", "*"});
      }
      return text + pick({"", "", "", "", "-0", "-rc.1", "+b"});
    };
    const auto term = [&] {
      return pick({"", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^"}) +
             pick({"", "", " "}) + version();
    };
    std::string text = below(8) == 0 ? version() + " - " + version() : term();
    for (auto more = below(3); more > 0; --more) {
      text += pick({" ", ", ", ",", " || "}) + term();
    }
    return text;
  }

  // Compares the answers to each case. An empty answer is a refusal.
  void compare(int quick_count,
               const std::function<std::pair<std::string, std::string>(std::string&)>& answers) {
    const auto cases = parse_integer(env("SYNCER_DIFFERENTIAL_CASES")).value_or(quick_count);
    int differences = 0;
    int refusals = 0;
    for (int i = 0; i < cases; ++i) {
      std::string input;
      const auto [ours, helms] = answers(input);
      EXPECT_EQ(ours, helms) << "case " << i << ": " << input;
      differences += ours == helms ? 0 : 1;
      refusals += helms.empty() ? 1 : 0;
    }
    std::cout << cases << " cases, " << refusals << " refused by helm, " << differences
              << " differences\n";
    EXPECT_LT(refusals, cases * 2 / 3) << "too few cases compare anything";
  }
};

INSTANTIATE_TEST_SUITE_P(Helm, Differential, testing::Values(3, 4),
                         testing::PrintToStringParamName());

TEST_P(Differential, Values) {
  write_chart("chart", echo_chart("app", "1.0.0",
                                  {{"templates/echo.yaml", kTypedEcho},
                                   {"values.yaml", "a: {a: 1, b: 2}\nb: text\nsub: {b: parent}"},
                                   {"charts/sub/Chart.yaml", "name: sub\nversion: 1.0.0"},
                                   {"charts/sub/values.yaml", "a: 1\nb: 2"}}));
  write("text.txt", "on\n1, 2\n");
  compare(40, [&](std::string& input) {
    Strings arguments = random_values();
    input = shorten(shell({"sh", "-c", "tail -n 99 releases/app.yaml v?.yaml; true"}), 3000);
    arguments.insert(arguments.begin(), {helm_program(GetParam()), "template", "app", "chart"});
    const auto typed = [](const Exit& exit) {
      return exit.code == 0 ? text_at(from_yaml(exit.out), "data.typed") : "";
    };
    return std::pair(typed(syncer({"render"})), typed(attempt(arguments)));
  });
}

TEST_P(Differential, Constraints) {
  charts.publish("api", split("0.0.0 0.0.1 0.0.3 0.1.0 0.1.2-rc.1 0.1.2 0.2.3 1.0.0-0 1.0.0-rc.1 "
                              "1.0.0 1.0.2+b 1.1 1.1.3 v1.2.0 "
                              "1.2.3-rc.2 1.3.1 2.0.0-rc.1 2.0.0 2.01.0 2.3.3 3.0.0-alpha",
                              " "));
  compare(60, [&](std::string& input) {
    input = constraint();
    release("api", "chart: acme/api\nversion: '" + input + "'");
    remove("syncer.lock");
    const Exit helms = attempt({helm_program(GetParam()), "show", "chart", "api",
                                "--repo=" + charts.url, "--version=" + input});
    return std::pair(syncer({"lock"}).code == 0 ? pin("api").version : "",
                     helms.code == 0 ? text_at(from_yaml(helms.out), "version") : "");
  });
}

}  // namespace
}  // namespace syncer::test
