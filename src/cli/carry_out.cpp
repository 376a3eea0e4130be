#include "carry_out.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "syncer/report/plan.hpp"
#include "syncer/report/progress.hpp"
#include "syncer/util/shutdown.hpp"

namespace syncer::cli {
namespace {

using report::Colour;

constexpr std::size_t kMostLiveLines = 12;

// Finished releases scroll up, and the lines below them are redrawn in place.
class LiveProgress {
 public:
  explicit LiveProgress(const plan::Plan& plan) : plan_(plan) {}

  void operator()(const apply::Outcomes& outcomes, std::size_t index) {
    const plan::Step& step = plan_.steps[index];
    const apply::Outcome& outcome = outcomes[index];
    if (!step.has_work()) {
      return;
    }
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

}  // namespace

int carry_out(const Invocation& call, plan::Planned& planned, const std::string& commit) {
  stop_gracefully_on_signals();
  const plan::Plan& plan = planned.plan;
  const bool live = is_terminal(STDERR_FILENO) && call.arguments.log_format == "text" &&
                    call.arguments.log_level == "info";
  const auto outcomes = apply::execute(
      planned, live ? apply::Listener(LiveProgress(plan))
                    : report::log_progress(
                          plan, commit.empty() ? log::Fields{} : log::Fields{{"commit", commit}}));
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
