#include "kit/cluster_test.hpp"

#include <random>

#include "syncer/helm/records.hpp"
#include "syncer/util/write_fence.hpp"

namespace syncer::test {

std::string kubeconfig_of(const std::string& name) {
  std::string path = build_path("lab/" + name + "/kubeconfig");
  if (!path_exists(path)) {
    throw std::runtime_error("there is no control plane; run the tests through scripts/test");
  }
  return path;
}

kube::Writer client_of(const std::string& name) {
  const std::string path = kubeconfig_of(name);
  return {kube::Client(
              must(kube::from_kubeconfigs({{.text = must(read_file(path)), .path = path}}, "lab"))),
          WriteFence::without_lease()};
}

std::string helm_program(int major_version) {
  return env(major_version == 3 ? "SYNCER_DEV_HELM3" : "SYNCER_DEV_TOOLS") + "/bin/helm";
}

std::string deployment_template(const std::string& ready) {
  return R"(apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  annotations: {lab/ready: {{ .Values.ready | default ")" +
         ready + R"(" }} }
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: {matchLabels: {app: {{ .Release.Name }} }}
  template:
    metadata: {labels: {app: {{ .Release.Name }} }}
    spec:
      containers: [{name: main, image: "example.com/app:{{ .Values.tag | default 1 }}"}]
)";
}

std::string crd_text(const std::string& group, const std::string& field) {
  return R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.)" +
         group + R"(}
spec:
  group: )" +
         group + R"(
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {)" +
         field + ": {type: string}}}}\n";
}

ClusterTest::ClusterTest(int helm_major)
    : space("t" + std::to_string(std::random_device()())),
      cluster(client_of("first")),
      helm_(helm_program(helm_major)) {
  write_program("../helm", R"(log=")" + path("../helm.log") + R"("
echo "start $*" >>"$log"
")" + helm_ + R"(" "$@"
code=$?
echo "end $*" >>"$log"
exit $code)");
  write("../helm.log", "");
  environment["KUBECONFIG"] = kubeconfig_of("first");
  environment["SYNCER_HELM"] = path("../helm");
  write_chart("charts/app", echo_chart("app", "1.0.0"));
  project("");
}

void ClusterTest::project(const std::string& more) const {
  write("syncer.yaml",
        "version: 1\nname: " + space + "\n" +
            (more.contains("defaults:") ? ""
                                        : "defaults: {namespace: " + space + ", timeout: 60s}\n") +
            more + "\n");
}

void ClusterTest::release(const std::string& name, const std::string& more) const {
  write("releases/" + name + ".yaml",
        "name: " + name + "\n" +
            (("\n" + more).contains("\nchart:") ? "" : "chart: ../charts/app\n") + more + "\n");
}

Json ClusterTest::apply(int code, Strings more) const {
  more.insert(more.begin(), {"apply", "--yes"});
  return json(more, code);
}

std::string ClusterTest::helm(Strings arguments) const {
  arguments.insert(arguments.begin(),
                   {helm_, "--namespace=" + space, "--kubeconfig=" + kubeconfig_of("first")});
  return shell(arguments);
}

std::string ClusterTest::kubectl(Strings arguments) const {
  arguments.insert(arguments.begin(),
                   {"kubectl", "--namespace=" + space, "--kubeconfig=" + kubeconfig_of("first")});
  return shell(arguments);
}

Json ClusterTest::object(const std::string& resource, const std::string& name) const {
  const std::string api = resource.contains('/') ? "/apis/" + parent_path(resource) : "/api/v1";
  return must(cluster.find(api + "/namespaces/" + space + "/" + base_name(resource) + "/" + name));
}

Json ClusterTest::values_of(const std::string& name) const {
  return parse_json(text_at(object("configmaps", name), "data.values")).value_or(Json());
}

Strings ClusterTest::history_of(const std::string& name) const {
  Strings lines;
  for (const auto& revision :
       must(helm::history(cluster, {.namespace_name = space, .name = name}))) {
    lines.push_back(std::to_string(revision.number) + " " + revision.status);
  }
  return lines;
}

http::Response ClusterTest::relay(const Incoming& request) const {
  // This relay cannot stream. syncer then lists now and again.
  if (request.query.contains("watch=true")) {
    return {.status = 403};
  }
  // Byte for byte, since helm speaks protobuf.
  const kube::Connection& to = cluster.connection();
  const auto reply = must(
      http::send({.method = request.method,
                  .url = to.server() + request.path + "?" + request.query,
                  .headers = {{"Accept", value_in(request.headers, "accept")},
                              {"Content-Type", value_in(request.headers, "content-type")}},
                  .body = request.body,
                  .authorization = "Bearer " + text_at(to.user, "token"),
                  .tls = {.ca = must(read_file(text_at(to.cluster, "certificate-authority")))}}));
  return {.status = reply.status,
          .headers = {{"Content-Type", reply.header("content-type")}},
          .body = reply.body};
}

Strings ClusterTest::helm_events() const {
  Strings events;
  for (const auto& line : split_lines(read("../helm.log"))) {
    if (const Strings parts = split(line, " -- ");
        parts.size() > 1 && !line.contains("--dry-run")) {
      const Strings words = split(line, " ");
      events.push_back(words[0] + " " + words[1] + " " + split(parts.back(), " ").front());
    }
  }
  write("../helm.log", "");
  return events;
}

}  // namespace syncer::test
