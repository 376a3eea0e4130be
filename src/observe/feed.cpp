#include "feed.hpp"

#include "syncer/kube/watch.hpp"

namespace syncer::observe {
namespace {

using std::chrono::seconds;

constexpr seconds kShortestRound(1);
constexpr int kMostBackoffs = 4;
// For a kind that may be listed and not watched, and for one that is forbidden or not served.
constexpr seconds kPollEvery(5);
constexpr seconds kAskAgainAfter(30);
// What was seen stands for this long, so that a restart of the API server changes no state.
constexpr seconds kOutageBorne(10);
constexpr int kDefinitionsPerPage = 10;

kube::Listing listing_of(kube::Resource resource, const std::string& namespace_name) {
  resource.namespaced = resource.namespaced && !namespace_name.empty();
  const bool is_definition = resource.kind == "CustomResourceDefinition";
  return {.path = resource.path(namespace_name, ""),
          .field_selector =
              resource.api_version == "v1" && resource.kind == "Event" ? "type=Warning" : "",
          .unwanted_key = is_definition ? "openAPIV3Schema" : "fieldsV1",
          .page_size = is_definition ? kDefinitionsPerPage : 0};
}

}  // namespace

Feed::Feed(health::Kind kind, std::string namespace_name, Source source)
    : kind_(std::move(kind)),
      namespace_name_(std::move(namespace_name)),
      source_(std::move(source)),
      thread_([this](const std::stop_token& stop) { follow(stop); }) {}

std::shared_ptr<const health::Shelf> Feed::shelf(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  last_asked_ = Clock::now();
  if (!listed_.wait(lock, stop, [&] { return shelf_.has_value(); })) {
    return std::make_shared<health::Shelf>(Error{.message = "stopped"});
  }
  if (!snapshot_) {
    snapshot_ = std::make_shared<health::Shelf>(*shelf_);
  }
  return snapshot_;
}

Clock::time_point Feed::last_asked() const {
  const std::scoped_lock lock(mutex_);
  return last_asked_;
}

void Feed::follow(const std::stop_token& stop) {
  if (source_.changes != nullptr) {
    while (pause_for(list_and_watch(stop), stop)) {
    }
  } else if (const auto listed = list(source_.client()); !listed) {
    replace({.error = listed.error()});
  }
}

Duration Feed::back_off() {
  return kShortestRound * (1 << std::min(failures_++, kMostBackoffs));
}

Duration Feed::list_and_watch(const std::stop_token& stop) {
  const Result<std::optional<std::string>> listed = list(source_.client().until(stop));
  if (!listed) {
    const bool is_refused = listed.error().cause == Cause::refused;
    if (is_refused || !last_contact_ || Clock::now() - *last_contact_ > kOutageBorne) {
      replace({.error = listed.error()});
    }
    return is_refused ? kAskAgainAfter : back_off();
  }
  last_contact_ = Clock::now();
  if (!*listed) {
    return kAskAgainAfter;
  }
  return watch_from(**listed, stop).cause == Cause::refused ? kPollEvery : back_off();
}

Error Feed::watch_from(std::string version, const std::stop_token& stop) {
  for (;;) {
    const auto began = Clock::now();
    const auto next =
        kube::watch(source_.client().until(stop), listing_, version,
                    [this](const Json& object, bool is_gone) { take_change(object, is_gone); });
    last_contact_ = Clock::now();
    const bool has_lasted = *last_contact_ - began >= kShortestRound;
    failures_ = has_lasted ? 0 : failures_;
    if (!next) {
      return next.error();
    }
    version = *next;
    pause_for(has_lasted ? Duration::zero() : Duration(kShortestRound), stop);
  }
}

Result<std::optional<std::string>> Feed::list(const kube::Client& client) {
  health::Shelf shelf;
  std::optional<std::string> version;
  if (const auto resource = TRY(source_.resource(client))) {
    kube::Listing listing = listing_ = listing_of(*resource, namespace_name_);
    listing.reduce = [&](const Json& object) {
      if (auto digest = health::digest_of(kind_, object)) {
        shelf.objects[health::Shelf::key_of(kind_, object)] =
            std::make_shared<health::Digest>(std::move(*digest));
      }
      return Json();
    };
    const kube::Reply reply = TRY(client.list(listing));
    if (!reply.ok()) {
      return reply.refusal();
    }
    version = reply.resource_version;
  }
  replace(std::move(shelf));
  return version;
}

void Feed::take_change(const Json& object, bool is_gone) {
  auto digest = is_gone ? std::nullopt : health::digest_of(kind_, object);
  const auto key = health::Shelf::key_of(kind_, object);
  const std::scoped_lock lock(mutex_);
  const auto known = value_in(shelf_->objects, key);
  // A pod that is adopted or let go has another key than before.
  const bool has_moved =
      !known && kind_.kind == "Pod" &&
      std::erase_if(shelf_->objects, [uid = text_at(object, "metadata.uid")](const auto& entry) {
        return entry.second->uid == uid;
      }) > 0;
  if (!has_moved && (digest ? known && *known == *digest : !known)) {
    return;
  }
  if (digest) {
    shelf_->objects[key] = std::make_shared<health::Digest>(std::move(*digest));
  } else {
    shelf_->objects.erase(key);
  }
  snapshot_.reset();
  source_.changes->raise();
}

void Feed::replace(health::Shelf shelf) {
  const std::scoped_lock lock(mutex_);
  shelf_ = std::move(shelf);
  snapshot_.reset();
  listed_.notify_all();
  if (source_.changes != nullptr) {
    source_.changes->raise();
  }
}

}  // namespace syncer::observe
