#pragma once

#include <ostream>
#include <set>
#include <string>
#include <string_view>

namespace syncer::chart {

/// Copies an index line by line, without the versions of other charts and the fields that syncer
/// does not use. In the layout that helm writes, indentation alone tells where those end, which is
/// many times faster than parsing them. Any other layout passes through.
class IndexFilter {
 public:
  IndexFilter(const std::set<std::string>& wanted, std::ostream& out)
      : wanted_(wanted), out_(out) {}

  void take(std::string_view line);

 private:
  enum class Skipping : char { nothing, chart, field };

  [[nodiscard]] bool continues_what_is_skipped(std::string_view line) const;

  const std::set<std::string>& wanted_;
  std::ostream& out_;
  bool in_entries_ = false;
  /// Within a version that has one field to a line.
  bool in_version_ = false;
  Skipping skipping_ = Skipping::nothing;
};

}  // namespace syncer::chart
