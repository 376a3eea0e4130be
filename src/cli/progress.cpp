#include "progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "syncer/report/plan.hpp"
#include "syncer/report/progress.hpp"

namespace syncer::cli {
namespace {

using report::Colour;

constexpr std::size_t kMostLiveLines = 12;

}  // namespace

ProgressDisplay::ProgressDisplay(const CommonArguments& arguments)
    : is_live_(is_terminal(STDERR_FILENO) && arguments.log_format == "text" &&
               arguments.log_level == "info") {}

void ProgressDisplay::on(const rollout::SyncStarted& event) {
  if (is_live_) {
    progress_ = event.progress;
  }
}

void ProgressDisplay::on(const rollout::StepMoved& event) {
  // By id, since a job can report its place in the next plan before that is announced.
  const auto row = is_live_ && event.index
                       ? std::ranges::find(progress_.steps, event.step->id, &plan::Step::id)
                       : progress_.steps.end();
  if (row == progress_.steps.end()) {
    report::StepLog().on(event);
    return;
  }
  const rollout::Outcome& outcome =
      progress_.outcomes[static_cast<std::size_t>(row - progress_.steps.begin())] = event.outcome;
  const report::Style style = style_for(STDERR_FILENO);
  std::string text = drawn_ == 0 ? "" : "\r\x1b[" + std::to_string(drawn_) + "A\x1b[J";
  if (outcome.is_finished()) {
    text += style.paint(outcome.error ? Colour::red : Colour::green, outcome.error ? "✗ " : "✓ ") +
            printable(event.step->id.text()) + ": " + report::describe_end(*event.step, outcome) +
            "\n";
  }
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  // A line that wraps, or more lines than fit, could not be erased again.
  const std::size_t width = window.ws_col > 10 ? window.ws_col : 80;
  const std::size_t height = window.ws_row > 3 ? window.ws_row : 24;
  const Strings lines = report::progress_lines(progress_, std::min(kMostLiveLines, height - 1));
  for (const auto& line : lines) {
    text +=
        style.paint(line.starts_with("▸") ? Colour::cyan : Colour::dim, shorten(line, width - 2)) +
        "\n";
  }
  drawn_ = lines.size();
  print_aside(text);
}

int print_result(const Invocation& call, const apply::WritePath::Conclusion& conclusion) {
  const auto& [progress, summary, health] = conclusion;
  if (call.wants_json()) {
    Json document = report::result_json(progress, health, summary.project_errors);
    document["commit"] = or_null(summary.commit.id);
    print_json(document);
  } else {
    print(report::result_text(progress, health, summary.project_errors, style_for(STDOUT_FILENO)));
  }
  for (std::size_t i = 0; i < progress.steps.size(); ++i) {
    const plan::Step& step = *progress.steps[i];
    if (const auto error = progress.outcomes[i].full_error()) {
      annotate("error", explain(*error, step.id.text(),
                                step.release == nullptr ? Location{} : step.release->where));
    }
  }
  return summary.result == rollout::SyncResult::synced ? 0 : kFailed;
}

}  // namespace syncer::cli
