#include "syncer/agent/notifier.hpp"

#include "syncer/util/http.hpp"
#include "syncer/util/log.hpp"

namespace syncer::agent {
namespace {

constexpr std::size_t kMostLines = 10;
constexpr std::size_t kMostWaiting = 20;
constexpr std::chrono::seconds kRetryAfter(30);

// Slack reads these as links and mentions.
std::string escaped(const std::string& text) {
  return replace_all(replace_all(replace_all(printable(text), "&", "&amp;"), "<", "&lt;"), ">",
                     "&gt;");
}

std::string text_of(const Summary& summary) {
  Strings lines;
  for (const auto& error : summary.errors) {
    lines.push_back((error.where.file.empty() ? "" : to_string(error.where) + ": ") +
                    error.message);
  }
  for (const auto& change : summary.changes) {
    if (text_at(change, "result") == "ok") {
      lines.push_back(text_at(change, "id") + ": " + text_at(change, "action") + " (" +
                      text_at(change, "reason") + ") " + text_at(change, "chartVersion"));
    }
  }
  for (const auto& id : summary.drifted) {
    lines.push_back(id + " has drifted");
  }
  std::string text = "syncer" + (summary.project.empty() ? "" : " " + summary.project) + ": " +
                     (summary.state == "superseded" ? "syncing" : summary.state);
  if (!summary.commit.id.empty()) {
    text += " at " + summary.commit.id.substr(0, 12) + " (" + shorten(summary.commit.subject, 100) +
            ")";
  }
  for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) {
    text += "\n• " + shorten(trim(lines[i]), 300);
  }
  return escaped(text + (lines.size() > kMostLines
                             ? "\n… and " + std::to_string(lines.size() - kMostLines) + " more"
                             : ""));
}

// False if it is worth another try.
bool post(const std::string& url, const std::string& body) {
  const auto reply = http::send({.method = "POST",
                                 .url = url,
                                 .headers = {{"Content-Type", "application/json"}},
                                 .body = body,
                                 .patience = std::chrono::seconds(5),
                                 .attempts = 3,
                                 .shown_as = "the --notify-url"});
  if (!reply || !reply->ok()) {
    log::warn("warning: a notification was not delivered: " +
              (reply ? "the --notify-url answered " + std::to_string(reply->status)
                     : reply.error().message));
  }
  return reply && reply->status < 429;
}

// Its `text` is what Slack's incoming webhooks show.
Json notification_json(const Summary& summary) {
  Json errors = Json::array();
  for (std::size_t i = 0; i < std::min(summary.errors.size(), kMostLines); ++i) {
    errors.push_back(error_json(summary.errors[i]));
  }
  return {{"version", 1},
          {"text", text_of(summary)},
          {"mrkdwn", false},
          {"project", or_null(summary.project)},
          {"state", summary.state},
          {"commit", or_null(summary.commit.id)},
          {"subject", or_null(summary.commit.subject)},
          {"errors", errors},
          {"changes", summary.changes},
          {"troubled", summary.troubled},
          {"drifted", summary.drifted}};
}

}  // namespace

void Notifier::tell(const Summary& summary) {
  if (url_.empty()) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (bodies_.size() >= kMostWaiting) {
    bodies_.pop_front();
  }
  bodies_.push_back(dump(notification_json(summary)));
  if (!thread_.joinable()) {
    thread_ = std::jthread([this](const std::stop_token& stop) { deliver(stop); });
  }
  changed_.notify_all();
}

void Notifier::deliver(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !bodies_.empty(); })) {
    std::string body = std::move(bodies_.front());
    bodies_.pop_front();
    lock.unlock();
    const bool done = post(url_, body);
    lock.lock();
    if (!done && stop.stop_requested()) {
      return;
    }
    if (!done) {
      bodies_.push_front(std::move(body));
      changed_.wait_for(lock, stop, kRetryAfter, [] { return false; });
    }
  }
}

}  // namespace syncer::agent
