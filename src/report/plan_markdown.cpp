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
constexpr std::size_t kShortDiffLines = 12;
constexpr std::size_t kMostNamesDropped = 8;

// From most to least.
enum class Detail : std::uint8_t { whole, short_diffs, names, none };

// The steps that make the same change to one release on different clusters.
struct Group {
  const plan::Step* step = nullptr;
  Strings clusters;
  Detail detail = Detail::whole;
  std::string folded;
};

std::string diff_block(const plan::Review& review, Detail detail) {
  std::string block;
  for (const auto& [sign, title, diff] : sections(review)) {
    static const StringMap verbs = {{"+", "add "}, {"-", "remove "}, {"~", "change "}};
    block += (block.empty() || detail == Detail::names ? "@@ " : "\n@@ ") + value_in(verbs, sign) +
             title + " @@\n";
    const std::size_t allowed = detail == Detail::whole ? diff.size() : kShortDiffLines;
    for (std::size_t i = 0; detail != Detail::names && i < diff.size(); ++i) {
      if (i == allowed) {
        block += "  … " + count_of(diff.size() - i, "more line") + "\n";
        break;
      }
      block += shorten(trim_end(diff[i], " "), kLongestLine) + "\n";
    }
  }
  return block.empty() ? "" : markup::fence(block, "diff") + "\n";
}

std::string body_of(const plan::Step& step, Detail detail) {
  std::string facts;
  for (const auto& image : step.review.images) {
    facts += "- image " + markup::code(image_move(image)) + "\n";
  }
  for (const auto& remark : remarks(step)) {
    facts += "- " + markup::text(shorten(remark, kLongestMessage)) + "\n";
  }
  return facts + (facts.empty() ? "" : "\n") + diff_block(step.review, detail);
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
  if (parts.empty() && step.review.compared) {
    return step.review.objects.empty() ? "none" : "version labels only";
  }
  return join(parts, ", ");
}

std::string cells_of(const plan::Step& step) {
  return action_cell(step) + " | " + markup::text(chart_move(step.review)) + " | " +
         markup::text(app_move(step.review)) + " | " + objects_cell(step);
}

void fold(Group& group) {
  const plan::Step& step = *group.step;
  const std::string body = group.detail == Detail::none ? "" : body_of(step, group.detail);
  // Only validated names go into HTML; those of releases that git no longer declares are labels.
  group.folded = body.empty()
                     ? ""
                     : "<details><summary><b>" + step.id.in_cluster() + "</b> on " +
                           join(group.clusters, ", ") + "</summary>\n\n" + body + "</details>\n\n";
}

std::vector<Group> group_steps(const plan::Plan& plan) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> positions;
  for (const auto& step : plan.steps) {
    if (!is_noteworthy(step)) {
      continue;
    }
    // Whole lines, since two long ones may differ only where the display cuts them.
    std::string key = step.id.in_cluster() + cells_of(step) + body_of(step, Detail::names);
    for (const auto& section : sections(step.review)) {
      key += join(section.diff, "\n");
    }
    const auto [position, is_new] = positions.emplace(key, groups.size());
    if (is_new) {
      groups.push_back({.step = &step});
    }
    groups[position->second].clusters.push_back(step.id.cluster);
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
          step.id.text());
    }
  }
  for (const auto& step : plan.steps) {
    for (const auto& [code, message] : step.review.warnings) {
      listing.add("**" + code + "**: " + markup::text(shorten(message, longest)), step.id.text());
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
    const std::string cells = join(group.clusters, ", ") + " | " + cells_of(*group.step);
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
    text += "| Release | Clusters | Action | Chart | App | Objects |\n|---|---|---|---|---|---|\n" +
            join(rows, "") + "\n";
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
    largest.detail = static_cast<Detail>(static_cast<int>(largest.detail) + 1);
    fold(largest);
    size += largest.folded.size();
    by_size.emplace(largest.folded.size(), &largest);
  }
  std::map<bool, Strings> dropped;
  for (const auto& group : groups) {
    if (group.detail != Detail::whole) {
      dropped[group.detail != Detail::short_diffs].push_back(
          shorten(group.step->id.in_cluster(), 60));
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
