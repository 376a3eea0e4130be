#include "commands.hpp"
#include "syncer/import/draft.hpp"
#include "syncer/import/starter.hpp"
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

}  // namespace

Result<std::string> project_name(const Arguments& arguments) {
  std::string name = importing::as_dns_label(
      arguments.name.empty() ? base_name(real_path(arguments.directory)) : arguments.name);
  if (!arguments.name.empty() && name != arguments.name) {
    return fail(quote(arguments.name) + " is not a valid project name", "try --name " + name);
  }
  return name;
}

ExitCode init_command(Invocation& call) {
  const std::string name = TRY(project_name(call.arguments));
  StringMap files = {
      {manifest::kProjectFile,
       importing::schema_line(manifest::kProjectFile) + replace_all(kProject, "NAME", name)},
      {"releases/hello.yaml", importing::schema_line("releases/hello.yaml") + kRelease},
      {"charts/hello/Chart.yaml", "apiVersion: v2\nname: hello\nversion: 0.1.0\n"},
      {"charts/hello/values.yaml", "greeting: Hello\n"},
      {"charts/hello/templates/configmap.yaml", kTemplate}};
  files.merge(importing::schema_files());
  TRY(importing::write_new_files(call.arguments.directory, files));
  if (call.wants_json()) {
    print_json({{"version", 1}, {"files", keys_of(files)}});
  } else {
    print("Wrote the project " + quote(name) + ":\n" + indent(join(keys_of(files), "\n"), "  ") +
          "Next: `syncer lock`, `syncer plan`, `syncer apply`.\n");
  }
  return 0;
}

}  // namespace syncer::cli
