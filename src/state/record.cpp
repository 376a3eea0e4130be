#include "syncer/state/record.hpp"

#include "syncer/util/encoding.hpp"
#include "syncer/util/version.hpp"

namespace syncer::state {
namespace {

// Compressed, so that 10,000 releases fit into one ConfigMap.
constexpr const char* kKey = "record.json.gz";

std::string name_of(const RecordPlace& place) {
  return "syncer." + place.owner.project + "." + place.owner.cluster;
}

std::string title_of(const RecordPlace& place) {
  return "the sync record (ConfigMap " + place.namespace_name + "/" + name_of(place) + ")";
}

Result<kube::Reply> create(const kube::Client& client, const RecordPlace& place,
                           const Json& object) {
  const kube::Call call{.method = "POST",
                        .path = kube::core_path(place.namespace_name, "configmaps"),
                        .body = object};
  kube::Reply reply = TRY(client.send(call));
  if (reply.status != 404) {
    return reply;
  }
  reply = TRY(client.send({.method = "POST",
                           .path = kube::core_path("", "namespaces"),
                           .body = {{"metadata", {{"name", place.namespace_name}}}}}));
  return reply.ok() || reply.status == 409 ? client.send(call) : reply;
}

}  // namespace

Tracked track(const manifest::Release& release) {
  Tracked tracked{.protect = release.options.protect,
                  .keep_history = release.options.keep_history,
                  .hooks = release.options.hooks,
                  .timeout = release.options.timeout};
  for (const auto& dependency : release.depends_on) {
    tracked.depends_on.push_back(dependency.id.in_cluster());
  }
  return tracked;
}

Json to_json(const Record& record) {
  Json releases = Json::object();
  for (const auto& [name, tracked] : record.releases) {
    releases[name] = {{"protect", tracked.protect},
                      {"dependsOn", tracked.depends_on},
                      {"keepHistory", tracked.keep_history},
                      {"hooks", tracked.hooks},
                      {"timeout", format_duration(tracked.timeout)}};
  }
  return {{"version", 1}, {"releases", releases}};
}

Result<Record> record_from_json(const Json& json) {
  if (const auto version = number_at(json, "version"); version > 1) {
    return fail("it has version " + std::to_string(version) + ", and syncer " + product_version() +
                    " reads version 1",
                "use a newer syncer");
  }
  if (!at(json, "releases").is_object()) {
    return fail("it is damaged", "delete it; the next sync writes it anew, and removes nothing");
  }
  Record record;
  for (const auto& [name, entry] : map_at(json, "releases")) {
    record.releases[name] = {.protect = flag_at(entry, "protect"),
                             .depends_on = strings_at(entry, "dependsOn"),
                             .keep_history = flag_at(entry, "keepHistory"),
                             .hooks = flag_at(entry, "hooks"),
                             .timeout = parse_duration(text_at(entry, "timeout"))
                                            .value_or(manifest::default_options().timeout)};
  }
  return record;
}

Result<Record> read_record(const kube::Client& client, const RecordPlace& place) {
  const std::string context = "cannot read " + title_of(place);
  const Json object = TRY(explain(
      client.find(kube::core_path(place.namespace_name, "configmaps", name_of(place))), context));
  if (object.is_null()) {
    return Record{};
  }
  const std::string packed =
      from_base64(text_at(member(at(object, "binaryData"), kKey))).value_or("");
  Record record =
      TRY(explain(record_from_json(gunzip(packed).and_then(parse_json).value_or(Json())), context));
  record.resource_version = text_at(object, "metadata.resourceVersion");
  return record;
}

Result<> write_record(const kube::Client& client, const RecordPlace& place, Record& record) {
  const std::string context = "cannot write " + title_of(place);
  const Json object = {{"metadata",
                        {{"name", name_of(place)},
                         {"resourceVersion", record.resource_version},
                         {"labels", {{"app.kubernetes.io/managed-by", "syncer"}}}}},
                       {"binaryData", {{kKey, to_base64(gzip(dump(to_json(record))))}}}};
  const kube::Reply reply =
      TRY(explain(record.resource_version.empty()
                      ? create(client, place, object)
                      : client.send({.method = "PUT",
                                     .path = kube::core_path(place.namespace_name, "configmaps",
                                                             name_of(place)),
                                     .body = object}),
                  context));
  if (reply.status == 409) {
    return fail(context + ": another syncer changed it during this run",
                "run one syncer at a time for a project and cluster");
  }
  if (!reply.ok()) {
    return explain(Result<>(reply.refusal()), context);
  }
  record.resource_version = text_at(reply.body, "metadata.resourceVersion");
  return {};
}

}  // namespace syncer::state
