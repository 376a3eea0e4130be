#include "carry_out.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "syncer/report/plan.hpp"
#include "syncer/report/progress.hpp"
#include "syncer/util/shutdown.hpp"
#include "syncer/util/url.hpp"

namespace syncer::cli {
namespace {

using report::Colour;

constexpr std::size_t kMostLiveLines = 12;

// Finished releases scroll up, and the lines below them are redrawn in place.
class LiveProgress {
 public:
  explicit LiveProgress(const plan::Plan& plan) : plan_(plan) {}

  void operator()(const apply::Outcomes& outcomes, std::size_t index) {
    if (!plan_.steps[index].has_work()) {
      return;
    }
    const plan::Step& step = plan_.steps[index];
    const apply::Outcome& outcome = outcomes[index];
    std::string text = drawn_ == 0 ? "" : "\r\x1b[" + std::to_string(drawn_) + "A\x1b[J";
    if (outcome.is_finished()) {
      text +=
          style_.paint(outcome.error ? Colour::red : Colour::green, outcome.error ? "✗ " : "✓ ") +
          printable(step.id.text()) + ": " + report::describe_end(step, outcome) + "\n";
    }
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    // A line that wraps, or more lines than fit, could not be erased again.
    const std::size_t width = window.ws_col > 10 ? window.ws_col : 80;
    const std::size_t height = window.ws_row > 3 ? window.ws_row : 24;
    const Strings lines =
        report::progress_lines(plan_, outcomes, std::min(kMostLiveLines, height - 1));
    for (const auto& line : lines) {
      text += style_.paint(line.starts_with("▸") ? Colour::cyan : Colour::dim,
                           shorten(line, width - 2)) +
              "\n";
    }
    drawn_ = lines.size();
    print_aside(text);
  }

 private:
  const plan::Plan& plan_;
  report::Style style_ = style_for(STDERR_FILENO);
  std::size_t drawn_ = 0;
};

Result<std::uint64_t> size_flag(const std::string& flag, const std::string& text) {
  const auto unit = std::min(text.find_first_not_of(kDigits), text.size());
  const auto number = parse_integer(text.substr(0, unit)).value_or(-1);
  const std::string suffix(trim_end(upper(text.substr(unit)), "B"));
  static const std::map<std::string, std::uint64_t> units = {
      {"", 1},           {"K", 1000},       {"M", 1'000'000}, {"G", 1'000'000'000},
      {"KI", 1U << 10U}, {"MI", 1U << 20U}, {"GI", 1U << 30U}};
  if (number < 0 || number > 10'000'000'000 || !units.contains(suffix)) {
    return fail(flag + " " + quote(text) + " is not a size", "write it like 500Mi or 2Gi");
  }
  return static_cast<std::uint64_t>(number) * units.at(suffix);
}

}  // namespace

Result<> prepare_to_write(const Invocation& call) {
  stop_gracefully_on_signals(TRY(duration_flag("--grace-period", call.arguments.grace_period)));
  return start_watchdog();
}

Result<agent::Setup> setup_from(const Arguments& arguments) {
  if (!arguments.notify_url.empty() &&
      (!is_http_url(arguments.notify_url) || !parse_url(arguments.notify_url))) {
    return fail("--notify-url is not an http or https URL",
                "write it like https://hooks.example.com/PATH");
  }
  return agent::Setup{.url = arguments.repo,
                      .ref = arguments.ref,
                      .path = arguments.path,
                      .notify_url = arguments.notify_url,
                      .cache_limit = TRY(size_flag("--cache-limit", arguments.cache_limit))};
}

apply::Listener progress_for(const Invocation& call, const plan::Plan& plan,
                             const std::string& commit) {
  const bool live = is_terminal(STDERR_FILENO) && call.arguments.log_format == "text" &&
                    call.arguments.log_level == "info";
  if (live) {
    return {.changed = LiveProgress(plan)};
  }
  return report::log_progress(plan,
                              commit.empty() ? log::Fields{} : log::Fields{{"commit", commit}});
}

int print_result(const Invocation& call, const plan::Plan& plan, const apply::Outcomes& outcomes,
                 const std::string& commit) {
  if (call.wants_json()) {
    Json document = report::result_json(plan, outcomes);
    document["commit"] = or_null(commit);
    print_json(document);
  } else {
    print(report::result_text(plan, outcomes, style_for(STDOUT_FILENO)));
  }
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (const auto error = outcomes[i].full_error()) {
      annotate("error", explain(*error, plan.steps[i].id.text()));
    }
  }
  return apply::succeeded(plan, outcomes) ? 0 : kFailed;
}

}  // namespace syncer::cli
