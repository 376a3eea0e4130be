#include <algorithm>
#include <numeric>

#include "markup.hpp"
#include "syncer/report/plan.hpp"
#include "wording.hpp"

namespace syncer::report {
namespace {

// Room for the lines that say what was dropped.
constexpr std::size_t kReserve = 1500;
constexpr std::size_t kLongestMessage = 600;
constexpr std::size_t kLongestLine = 400;
constexpr std::size_t kFewestDiffLines = 6;
constexpr std::size_t kMostNamesDropped = 8;

// The steps that make the same change to one release on different clusters.
struct Group {
  const plan::Step* step = nullptr;
  Strings clusters;
  /// How many lines each diff may have; with 0, only the objects' names are left.
  std::size_t most_lines = 0;
  bool shortened = false;
  bool dropped = false;
  std::string folded;
};

// Long lines are cut, so a pair that differs only far to the right loses its common start.
Strings focus_long_lines(Strings lines) {
  constexpr std::size_t kContext = 60;
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    if (!lines[i].starts_with('-') || !lines[i + 1].starts_with('+')) {
      continue;
    }
    const std::string_view old_line = std::string_view(lines[i]).substr(1);
    const auto common = static_cast<std::size_t>(
        std::ranges::mismatch(old_line, std::string_view(lines[i + 1]).substr(1)).in1 -
        old_line.begin());
    if (common > kLongestLine - kContext) {
      const auto cut = shorten(old_line, common - kContext).size() - std::string_view("…").size();
      lines[i].replace(1, cut, " …");
      lines[i + 1].replace(1, cut, " …");
    }
  }
  return lines;
}

// The title already names a new object, so its metadata is the first thing to go.
Strings without_heading(const Strings& lines) {
  Strings kept;
  bool in_heading = false;
  for (const auto& line : lines) {
    if (!line.starts_with("+  ")) {
      in_heading =
          line.starts_with("+ apiVersion:") || line.starts_with("+ kind:") || line == "+ metadata:";
    }
    if (!in_heading) {
      kept.push_back(line);
    }
  }
  return kept;
}

std::string diff_block(const plan::Review& review, std::size_t most_lines) {
  static const StringMap verbs = {{"+", "add "}, {"-", "remove "}, {"~", "change "}};
  std::string block;
  for (const auto& [sign, title, diff] : sections(review)) {
    block += (block.empty() || most_lines == 0 ? "@@ " : "\n@@ ") + value_in(verbs, sign) + title +
             " @@\n";
    Strings lines =
        focus_long_lines(sign == "+" && diff.size() > most_lines ? without_heading(diff) : diff);
    lines.resize(std::min(lines.size(), most_lines));
    for (const auto& line : lines) {
      block += shorten(trim_end(line, " "), kLongestLine) + "\n";
    }
    if (most_lines > 0 && lines.size() < diff.size()) {
      block += "  … " + count_of(diff.size() - lines.size(), "line") + " left out\n";
    }
  }
  return block.empty() ? "" : markup::fence(block, "diff") + "\n";
}

std::string body_of(const plan::Step& step, std::size_t most_lines) {
  std::string facts;
  for (const auto& image : step.review.images) {
    facts += "- image " + markup::code(image_move(image)) + "\n";
  }
  for (const auto& remark : remarks(step)) {
    facts += "- " + markup::text(shorten(remark, kLongestMessage)) + "\n";
  }
  return facts + (facts.empty() ? "" : "\n") + diff_block(step.review, most_lines);
}

std::string action_cell(const plan::Step& step) {
  const bool obvious =
      step.reason == plan::Reason::not_installed || step.reason == plan::Reason::inputs_changed;
  const std::string action = to_string(step.action());
  return (step.action() == plan::Action::uninstall || step.error ? "**" + action + "**" : action) +
         (obvious ? "" : " (" + to_string(step.reason) + ")");
}

std::string objects_cell(const plan::Step& step) {
  if (step.review.error) {
    return "**does not render**";
  }
  Strings parts;
  for (const auto& [change, words] :
       {std::pair("add", " added"), {"modify", " changed"}, {"remove", " removed"}}) {
    if (const auto count =
            std::ranges::count_if(step.review.objects, [&](const plan::ObjectChange& object) {
              return object.change == change && !object.diff.empty();
            })) {
      parts.push_back(std::to_string(count) + words);
    }
  }
  if (const auto count =
          std::ranges::count(step.review.objects, Strings{}, &plan::ObjectChange::diff)) {
    parts.push_back(std::to_string(count) + " in labels only");
  }
  if (!step.review.unstable.empty() && step.action() == plan::Action::upgrade) {
    parts.push_back(std::to_string(step.review.unstable.size()) + " rewritten each time");
  }
  if (!step.review.crds.empty()) {
    parts.push_back(std::to_string(step.review.crds.size()) + " in crds/");
  }
  if (parts.empty() && step.review.compared) {
    return "none";
  }
  return join(parts, ", ") + (restarted_workloads(step.review).empty() ? "" : "; pods restart");
}

std::string cells_of(const plan::Step& step) {
  return action_cell(step) + " | " + markup::text(chart_move(step.review)) + " | " +
         markup::text(app_move(step.review)) + " | " + objects_cell(step);
}

void fold(Group& group) {
  const plan::Step& step = *group.step;
  const std::string body = group.dropped ? "" : body_of(step, group.most_lines);
  // Only validated names go into HTML; those of releases that git no longer declares are labels.
  group.folded = body.empty()
                     ? ""
                     : "<details><summary><b>" + step.id.in_cluster() + "</b>" +
                           (group.clusters.empty() ? "" : " on ") + join(group.clusters, ", ") +
                           "</summary>\n\n" + body + "</details>\n\n";
}

// A project that declares no clusters has only "default", which is not worth a column.
bool names_clusters(const plan::Plan& plan) {
  return !plan.steps.empty() &&
         (plan.steps.front().id.cluster != "default" || plan.steps.back().id.cluster != "default");
}

std::string title_of(const plan::Plan& plan, const plan::Step& step) {
  return names_clusters(plan) ? step.id.text() : step.id.in_cluster();
}

std::vector<Group> group_steps(const plan::Plan& plan) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> positions;
  for (const auto& step : plan.steps) {
    if (!is_noteworthy(step)) {
      continue;
    }
    // Whole lines, since two long ones may differ only where the display cuts them.
    std::string key = step.id.in_cluster() + cells_of(step) + body_of(step, 0);
    std::size_t longest = 1;
    for (const auto& section : sections(step.review)) {
      longest = std::max(longest, section.diff.size());
      key += join(section.diff, "\n");
    }
    const auto [position, is_new] = positions.emplace(key, groups.size());
    if (is_new) {
      groups.push_back({.step = &step, .most_lines = longest});
    }
    if (names_clusters(plan)) {
      groups[position->second].clusters.push_back(step.id.cluster);
    }
  }
  std::ranges::for_each(groups, fold);
  return groups;
}

// Lines that say the same of several releases are written once.
class Listing {
 public:
  void add(const std::string& line, const std::string& subject) {
    const auto [position, is_new] = subjects_.try_emplace(line);
    if (is_new) {
      order_.push_back(line);
    }
    position->second.push_back(subject);
  }

  template <typename Format>
  [[nodiscard]] Strings lines(const Format& format) const {
    Strings all;
    for (const auto& line : order_) {
      all.push_back(format(line, subjects_.at(line)));
    }
    return all;
  }

 private:
  Strings order_;
  std::map<std::string, Strings> subjects_;
};

std::string name_some(const Strings& names, std::size_t most) {
  Strings shown;
  for (std::size_t i = 0; i < std::min(most, names.size()); ++i) {
    shown.push_back(markup::code(names[i]));
  }
  return join(shown, ", ") +
         (names.size() > most ? " and " + std::to_string(names.size() - most) + " more" : "");
}

Strings alerts_of(const plan::Plan& plan, std::size_t most_names, std::size_t longest) {
  Listing listing;
  for (const auto& error : plan.errors) {
    listing.add("**error**: " + markup::text(shorten(error.message, longest)), "cluster");
  }
  for (const auto& step : plan.steps) {
    if (const Error* error = error_of(step)) {
      const std::string place =
          error->where.file.empty() ? "" : " at " + markup::code(to_string(error->where));
      listing.add(
          "**error**" + place + ": " + markup::text(shorten(error->message, longest)) +
              (error->hint.empty() ? "" : " (" + markup::text(shorten(error->hint, longest)) + ")"),
          title_of(plan, step));
    }
  }
  for (const auto& step : plan.steps) {
    for (const auto& [code, message] : step.review.warnings) {
      listing.add("**" + code + "**: " + markup::text(shorten(message, longest)),
                  title_of(plan, step));
    }
  }
  Strings lines = listing.lines([&](const std::string& line, const Strings& ids) {
    return "> - " + name_some(ids, most_names) + " " + line + "\n";
  });
  for (const auto& note : plan.notes) {
    lines.push_back("> - " + markup::text(shorten(note, longest)) + "\n");
  }
  return lines;
}

Strings rows_of(const std::vector<Group>& groups, bool merge_releases, std::size_t most_names) {
  Listing listing;
  for (const auto& group : groups) {
    const std::string cells =
        join(group.clusters, ", ") + (group.clusters.empty() ? "" : " | ") + cells_of(*group.step);
    listing.add((merge_releases ? "" : group.step->id.in_cluster()) + "\n" + cells,
                group.step->id.in_cluster());
  }
  return listing.lines([&](const std::string& line, const Strings& names) {
    return "| " + name_some(names, most_names) + " | " + line.substr(line.find('\n') + 1) + " |\n";
  });
}

std::size_t size_of(const Strings& lines) {
  return std::transform_reduce(lines.begin(), lines.end(), std::size_t{0}, std::plus{},
                               [](const auto& line) { return line.size(); });
}

std::size_t cut_to(Strings& lines, std::size_t room) {
  const std::size_t before = lines.size();
  for (std::size_t size = size_of(lines); size > room; lines.pop_back()) {
    size -= lines.back().size();
  }
  return before - lines.size();
}

// The warnings and the table. If they alone are too long, rows merge and then name fewer releases.
std::string summary_of(const plan::Plan& plan, const std::vector<Group>& groups, std::size_t room) {
  Strings alerts = alerts_of(plan, plan.steps.size() + 1, kLongestMessage);
  Strings rows = rows_of(groups, false, 1);
  for (std::size_t names = plan.steps.size(); names > 0 && size_of(alerts) + size_of(rows) > room;
       names /= 2) {
    alerts = alerts_of(plan, std::max<std::size_t>(names * 4, 1), kLongestMessage / 4);
    rows = rows_of(groups, true, names);
  }
  const std::size_t cut_alerts = cut_to(alerts, room);
  const std::size_t cut_rows = cut_to(rows, room - size_of(alerts));
  std::string text = alerts.empty() ? "" : "> [!WARNING]\n" + join(alerts, "") + "\n";
  if (!rows.empty()) {
    text += names_clusters(plan) ? "| Release | Clusters | Action | Chart | App | Objects |\n|---"
                                 : "| Release | Action | Chart | App | Objects |\n";
    text += "|---|---|---|---|---|\n" + join(rows, "") + "\n";
  }
  if (cut_alerts + cut_rows > 0) {
    text += "**Even without diffs this is too long: " + count_of(cut_alerts, "warning") + " and " +
            count_of(cut_rows, "table row") + " are missing.**\n\n";
  }
  return text;
}

std::string shrink_to(std::vector<Group>& groups, std::size_t room) {
  std::size_t size = 0;
  std::multimap<std::size_t, Group*> by_size;
  for (auto& group : groups) {
    size += group.folded.size();
    by_size.emplace(group.folded.size(), &group);
  }
  while (size > room) {
    Group& largest = *by_size.extract(std::prev(by_size.end())).mapped();
    size -= largest.folded.size();
    largest.shortened = true;
    largest.dropped = largest.most_lines == 0;
    largest.most_lines = largest.most_lines > kFewestDiffLines ? largest.most_lines * 2 / 3 : 0;
    fold(largest);
    size += largest.folded.size();
    by_size.emplace(largest.folded.size(), &largest);
  }
  std::map<bool, Strings> dropped;
  for (const auto& group : groups) {
    if (group.shortened) {
      dropped[group.most_lines == 0].push_back(shorten(group.step->id.in_cluster(), 60));
    }
  }
  Strings parts;
  for (const auto& [wholly, names] : dropped) {
    parts.push_back((wholly ? "dropped the diffs of " : "shortened the diffs of ") +
                    name_some(names, kMostNamesDropped));
  }
  return parts.empty() ? ""
                       : "To fit a comment, this report " + join(parts, ", and ") +
                             ". The text plan has them in full.\n";
}

}  // namespace

std::string failure_markdown(const Errors& errors) {
  std::string text;
  for (const auto& error : errors) {
    text += to_string(error) + "\n";
  }
  // A fence is never longer than what it holds, so both ends and the text fit.
  return "### syncer plan: failed\n\n" +
         markup::fence(shorten(text, (kGitHubCommentLimit - kReserve) / 3), "text");
}

std::string plan_markdown(const plan::Plan& plan, std::size_t limit) {
  std::vector<Group> groups = group_steps(plan);
  const std::size_t room = limit - std::min(limit, kReserve);
  const std::string summary = summary_of(plan, groups, room - std::min<std::size_t>(room, 300));
  const std::string dropped = shrink_to(groups, room - std::min(room, summary.size()));
  std::string text = "### syncer plan: " + plan_counts(plan) + "\n\n" + summary;
  for (const auto& group : groups) {
    text += group.folded;
  }
  return std::string(trim_end(text + dropped, "\n")) + "\n";
}

}  // namespace syncer::report
