#include "syncer/kube/watch.hpp"

#include "syncer/util/url.hpp"

namespace syncer::kube {
namespace {

// A connection that has died in silence is noticed only when the server fails to end it.
constexpr std::chrono::seconds kWatchLength(120);
constexpr std::chrono::seconds kWatchGrace(15);

}  // namespace

Result<std::string> watch(const Client& client, const Listing& listing,
                          std::string resource_version, const OnChange& on_change) {
  bool has_failed = false;
  const auto take_line = [&](std::string_view line) {
    const Json event = parse_json_without(line, listing.unwanted_key).value_or(Json());
    const std::string type = text_at(event, "type");
    has_failed = has_failed || !contains({"ADDED", "MODIFIED", "DELETED", "BOOKMARK"}, type);
    if (has_failed) {
      return;
    }
    resource_version = text_at(event, "object.metadata.resourceVersion");
    if (type != "BOOKMARK") {
      on_change(at(event, "object"), type == "DELETED");
    }
  };
  std::string unfinished;
  const auto take_piece = [&](std::string_view piece) {
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      take_line(std::exchange(unfinished, {}).append(piece.substr(0, end)));
      piece.remove_prefix(end + 1);
    }
    unfinished += piece;
  };
  TRY(client.demand({.path = listing.path + "?watch=true&allowWatchBookmarks=true&timeoutSeconds=" +
                             std::to_string(kWatchLength.count()) +
                             "&resourceVersion=" + url_encode(resource_version) +
                             "&labelSelector=" + url_encode(listing.label_selector) +
                             "&fieldSelector=" + url_encode(listing.field_selector),
                     .attempts = 1,
                     .patience = kWatchLength + kWatchGrace,
                     .on_data = take_piece}));
  if (has_failed || !unfinished.empty()) {
    return fail("the watch of " + listing.path + " cannot go on");
  }
  return resource_version;
}

}  // namespace syncer::kube
