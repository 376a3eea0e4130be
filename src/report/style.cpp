#include "syncer/report/style.hpp"

#include <algorithm>
#include <array>

namespace syncer::report {
namespace {

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(
      text, [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }));
}

}  // namespace

std::string Style::paint(Colour colour, std::string_view text) const {
  constexpr std::array kCodes = {"0", "1", "2", "31", "32", "33", "36"};
  if (!coloured || colour == Colour::none || text.empty()) {
    return printable(text);
  }
  return std::string("\x1b[") + kCodes.at(static_cast<std::size_t>(colour)) + "m" +
         printable(text) + "\x1b[0m";
}

std::string table(const std::vector<Strings>& rows, const Style& style) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], width_of(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += replace_all(row[i], "\n", " ") + std::string(widths[i] - width_of(row[i]) + 2, ' ');
    }
    text +=
        style.paint(&row == rows.data() ? Colour::bold : Colour::none, trim_end(line, " ")) + "\n";
  }
  return text;
}

std::string without_workflow_commands(const std::string& text) {
  Strings lines = split(replace_all(text, "##[", "##\u200b["), "\n");
  for (auto& line : lines) {
    if (trim(line).starts_with("::")) {
      line.insert(line.find("::") + 1, "\u200b");
    }
  }
  return join(lines, "\n");
}

std::string arrow(const std::string& from, const std::string& to) {
  if (from.empty() || to.empty() || from == to) {
    return from.empty() ? to : from;
  }
  return from + " → " + to;
}

}  // namespace syncer::report
