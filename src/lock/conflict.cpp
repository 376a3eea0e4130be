#include <algorithm>

#include "syncer/chart/version.hpp"
#include "syncer/lock/lockfile.hpp"

namespace syncer::lock {
namespace {

std::pair<std::string, std::string> both_sides(const std::string& text) {
  std::string ours;
  std::string theirs;
  char section = '>';  // The marker that was seen last.
  for (const auto& line : split_lines(text)) {
    if (contains({"<<<<<<<", "|||||||", "=======", ">>>>>>>"}, line.substr(0, 7))) {
      section = line.front();
      continue;
    }
    ours += section == '>' || section == '<' ? line + "\n" : "";
    theirs += section == '>' || section == '=' ? line + "\n" : "";
  }
  return {ours, theirs};
}

bool fits(const chart::Pin& pin, const chart::Source& source) {
  if (source.kind == chart::Source::Kind::repository) {
    return chart::pin_fits(pin, source);
  }
  return (pin.git.empty() ? pin.url : pin.git) == source.url && pin.ref == source.ref;
}

}  // namespace

std::string our_side(const std::string& text) {
  return both_sides(text).first;
}

bool has_conflict_markers(const std::string& text) {
  return text.starts_with("<<<<<<<") || text.contains("\n<<<<<<<");
}

Result<Lock> parse_conflicted(const std::string& text, const std::string& file,
                              const manifest::Project& project) {
  const auto [our_text, their_text] = both_sides(text);
  Lock lock = TRY(parse(our_text, file));
  const Lock theirs = TRY(parse(their_text, file));
  for (const auto& [id, release] : project.releases) {
    const Entry* other = find_in(theirs, id.text());
    if (other == nullptr) {
      continue;
    }
    const auto merit = [&](const Entry& entry) {
      return std::pair(fits(entry.chart, release.chart), chart::parse_version(entry.chart.version));
    };
    Entry& kept = lock.emplace(id.text(), *other).first->second;
    const Entry loser = merit(*other) > merit(kept) ? std::exchange(kept, *other) : *other;
    kept.values_urls.insert(loser.values_urls.begin(), loser.values_urls.end());
    // Resolving picks among these, and drops the rest.
    if (kept.chart.git.empty() && kept.chart.dependencies != loser.chart.dependencies) {
      auto& pins = kept.chart.dependencies;
      pins.insert(pins.end(), loser.chart.dependencies.begin(), loser.chart.dependencies.end());
      std::ranges::stable_sort(pins, std::greater{},
                               [](const auto& pin) { return chart::parse_version(pin.version); });
    }
  }
  return lock;
}

}  // namespace syncer::lock
