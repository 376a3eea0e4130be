#pragma once

#include <cstdint>
#include <vector>

#include "syncer/util/strings.hpp"

namespace syncer::report {

enum class Colour : std::uint8_t { none, bold, dim, red, green, yellow, cyan };

/// Makes text safe to print, and colours it if a terminal is reading.
struct Style {
  bool coloured = false;

  [[nodiscard]] std::string paint(Colour colour, std::string_view text) const;
};

/// Aligned columns. The first row is the heading.
[[nodiscard]] std::string table(const std::vector<Strings>& rows, const Style& style);

/// GitHub's runner obeys any line that starts with "::" or holds "##[", and a chart can write such
/// lines. This breaks them with a zero-width space.
[[nodiscard]] std::string without_workflow_commands(const std::string& text);

/// "from → to"; one of them alone if they are the same or the other is empty.
[[nodiscard]] std::string arrow(const std::string& from, const std::string& to);

}  // namespace syncer::report
