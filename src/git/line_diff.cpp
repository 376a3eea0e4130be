#include "syncer/git/line_diff.hpp"

#include "libgit2.hpp"

namespace syncer::git {
namespace {

int on_hunk(const git_diff_delta* /*file*/, const git_diff_hunk* /*hunk*/, void* output) noexcept {
  if (auto& lines = *static_cast<Strings*>(output); !lines.empty()) {
    lines.emplace_back("  …");
  }
  return 0;
}

int on_line(const git_diff_delta* /*file*/, const git_diff_hunk* /*hunk*/,
            const git_diff_line* line, void* output) noexcept {
  auto& lines = *static_cast<Strings*>(output);
  if (std::string_view("+- ").contains(line->origin)) {
    lines.push_back(std::string{line->origin, ' '} +
                    std::string(trim_end({line->content, line->content_len}, "\n")));
  } else if (line->origin != GIT_DIFF_LINE_CONTEXT_EOFNL) {
    lines.emplace_back("  (no final newline)");
  }
  return 0;
}

}  // namespace

Strings diff_lines(std::string_view before, std::string_view after) {
  start_library();
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  options.context_lines = 2;
  std::string old_text(before);
  std::string new_text(after);
  if (!before.ends_with('\n') && !after.ends_with('\n')) {
    old_text += before.empty() ? "" : "\n";
    new_text += after.empty() ? "" : "\n";
  }
  Strings lines;
  git_diff_buffers(old_text.data(), old_text.size(), nullptr, new_text.data(), new_text.size(),
                   nullptr, &options, nullptr, nullptr, on_hunk, on_line, &lines);
  return lines;
}

}  // namespace syncer::git
