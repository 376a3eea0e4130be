#include "commands.hpp"
#include "syncer/util/files.hpp"

namespace syncer::cli {
namespace {

constexpr const char* kProject = R"(version: 1
# Marks the releases that this project owns. Choose it before the first apply.
name: "NAME"

# repositories:
#   acme: {url: https://charts.example.com}

# Without `clusters`, there is one named "default": the current context of your kubeconfig.
# clusters:
#   staging: {context: staging}
#   prod: {context: prod, after: [staging]}
)";

constexpr const char* kRelease = R"(name: hello
namespace: hello
# From a repository, this would be `chart: acme/hello` with `version: ^1.0.0`.
chart: ../charts/hello
values:
  greeting: Hello from syncer
)";

constexpr const char* kTemplate = R"(apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ .Values.greeting | quote }}
)";

std::string as_dns_label(const std::string& text) {
  std::string label = lower(text).substr(0, 63);
  for (char& c : label) {
    c = (c >= 'a' && c <= 'z') || kDigits.contains(c) ? c : '-';
  }
  label.erase(0, label.find_first_not_of('-'));
  return label.empty() ? "project" : std::string(trim_end(label, "-"));
}

}  // namespace

ExitCode init_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  const std::string name = as_dns_label(
      arguments.name.empty() ? base_name(real_path(arguments.directory)) : arguments.name);
  if (!arguments.name.empty() && name != arguments.name) {
    return fail(quote(arguments.name) + " is not a valid project name", "try --name " + name);
  }
  const StringMap files = {
      {manifest::kProjectFile, replace_all(kProject, "NAME", name)},
      {"releases/hello.yaml", kRelease},
      {"charts/hello/Chart.yaml", "apiVersion: v2\nname: hello\nversion: 0.1.0\n"},
      {"charts/hello/values.yaml", "greeting: Hello\n"},
      {"charts/hello/templates/configmap.yaml", kTemplate}};
  for (const auto& [file, content] : files) {
    if (const auto path = join_path(arguments.directory, file); path_exists(path)) {
      return fail(path + " already exists, so nothing was written",
                  "choose an empty directory with -C");
    }
  }
  for (const auto& [file, content] : files) {
    TRY(write_file(join_path(arguments.directory, file), content, Durability::synced));
  }
  if (call.wants_json()) {
    print_json({{"version", 1}, {"files", keys_of(files)}});
  } else {
    print("Wrote the project " + quote(name) + ":\n" + indent(join(keys_of(files), "\n"), "  ") +
          "Next: `syncer lock`, `syncer plan`, `syncer apply`.\n");
  }
  return 0;
}

}  // namespace syncer::cli
