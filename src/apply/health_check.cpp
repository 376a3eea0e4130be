#include "health_check.hpp"

#include "syncer/kube/conditions.hpp"
#include "syncer/kube/discovery.hpp"
#include "syncer/util/http.hpp"
#include "syncer/util/url.hpp"

namespace syncer::apply {
namespace {

using manifest::HealthCheck;

Result<> check_pods(const kube::Client& client, const std::string& namespace_name,
                    const std::string& selector) {
  const kube::Reply reply = TRY(
      client.list({.path = kube::core_path(namespace_name, "pods"), .label_selector = selector}));
  if (!reply.ok()) {
    return reply.refusal();
  }
  bool any = false;
  for (const auto& pod : list_at(reply.body)) {
    if (!text_at(pod, "metadata.deletionTimestamp").empty()) {
      continue;
    }
    if (kube::condition_status(pod, "Ready") != "True" &&
        text_at(pod, "status.phase") != "Succeeded") {
      return fail("a pod that matches " + quote(selector) + " is not ready");
    }
    any = true;
  }
  return any ? Result<>() : fail("no pod matches " + quote(selector));
}

// `resources` is refreshed while the kind is unknown, since a controller may be about to add it.
Result<> check_object(const kube::Client& client, const std::string& namespace_name,
                      const HealthCheck::Object& wanted, kube::Resources& resources) {
  if (kube::find_resource(resources, wanted.api_version, wanted.kind) == nullptr) {
    resources = TRY(kube::discover(client));
  }
  const kube::Resource* resource = kube::find_resource(resources, wanted.api_version, wanted.kind);
  if (resource == nullptr) {
    return fail("the cluster serves no kind " + quote(wanted.kind));
  }
  const std::string title = wanted.kind + " " + wanted.name;
  const Json object = TRY(client.find(resource->path(
      wanted.namespace_name.empty() ? namespace_name : wanted.namespace_name, wanted.name)));
  if (object.is_null()) {
    return fail(title + " does not exist");
  }
  if (!wanted.condition.empty() &&
      lower(kube::condition_status(object, wanted.condition)) != lower(wanted.status)) {
    return fail(title + " does not have " + wanted.condition + "=" + wanted.status);
  }
  return {};
}

Result<> check_url(const HealthCheck::Http& wanted) {
  const http::Response reply = TRY(http::send({.url = wanted.url,
                                               .patience = std::chrono::seconds(5),
                                               .attempts = 1,
                                               .follow_redirects = wanted.status / 100 != 3}));
  if (reply.status != wanted.status) {
    return fail(display_url(wanted.url) + " answers " + std::to_string(reply.status) + ", not " +
                std::to_string(wanted.status));
  }
  return {};
}

}  // namespace

Result<> poll(Duration timeout, const Cancellation& cancellation,
              const std::function<Result<>()>& check) {
  const auto deadline = Clock::now() + timeout;
  for (Duration pause(100);; pause = std::min(pause * 2, Duration(2000))) {
    const Result<> result = check();
    if (result) {
      return {};
    }
    if (Clock::now() >= deadline) {
      return fail(result.error().message + " after " + format_duration(timeout),
                  "look at the workload, or raise the timeout");
    }
    if (!cancellation.sleep(
            std::min(pause, std::chrono::ceil<Duration>(deadline - Clock::now())))) {
      const std::string cause = cancellation.why_cancelled();
      return fail(result.error().message + ", and " +
                  (cause.empty() ? "syncer was asked to stop" : cause));
    }
  }
}

Result<> await_health(const kube::Client& client, const manifest::Release& release,
                      const Cancellation& cancellation) {
  const HealthCheck& check = release.options.health_check;
  kube::Resources resources;
  const auto all_pass = [&]() -> Result<> {
    for (const auto& selector : check.pods) {
      TRY(check_pods(client, release.id.namespace_name, selector));
    }
    for (const auto& object : check.objects) {
      TRY(check_object(client, release.id.namespace_name, object, resources));
    }
    for (const auto& url : check.http) {
      TRY(check_url(url));
    }
    return {};
  };
  return explain(poll(check.timeout == Duration::zero() ? release.options.timeout : check.timeout,
                      cancellation, all_pass),
                 "the health check failed");
}

}  // namespace syncer::apply
