#include "syncer/yaml/values_file.hpp"

#include <algorithm>
#include <ranges>

namespace syncer::yaml {
namespace {

constexpr std::string_view kSeparator = "---";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

std::string with_final_newline(std::string text) {
  std::string newline = "\n";
  if (is_utf16(text)) {
    newline.insert(text.front() == '\xFF' ? 1 : 0, 1, '\0');
  }
  return text.ends_with(newline) ? std::move(text) : std::move(text) + newline;
}

bool is_blank_or_comment(std::string_view text) {
  return trim(text).empty() || trim(text).starts_with('#');
}

// The text as Helm 4's parser gets it, with every line still in its place.
Result<std::string> as_helm4_cuts(std::string_view text, const std::string& file) {
  std::string result;
  Location where{.file = file, .line = 0, .column = 1};
  bool starts_part = true;
  bool has_content = false;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    ++where.line;
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    const bool is_separator = line.starts_with(kSeparator);
    if (is_separator && !is_blank_or_comment(line.substr(kSeparator.size()))) {
      return fail_at(where, "Helm 4 allows only a comment after ---, though Helm 3 reads on",
                     "move the rest to the next line, or quote a key that starts with ---");
    }
    if (starts_part && line.starts_with(kByteOrderMark)) {
      line.remove_prefix(kByteOrderMark.size());
    }
    if (!has_content && line.starts_with('%')) {
      return fail_at(where, "Helm 4 allows no directive, though Helm 3 does",
                     "remove the line, or quote a key that starts with %");
    }
    has_content = has_content || !is_blank_or_comment(line);
    // A separator with nothing to end reaches the parser as it is.
    starts_part = is_separator && !starts_part;
    result += starts_part ? kSeparator : line;
    result += '\n';
  }
  return result;
}

Errors differences_from_helm3(const std::vector<Node>& documents, std::string_view text,
                              const std::string& file) {
  for (const auto& document : documents | std::views::drop(1)) {
    if (!document.is_null()) {
      return {{.message = "syncer merges all documents, as Helm 4 does; Helm 3 reads the first",
               .where = document.where(),
               .hint = "make them one document"}};
    }
  }
  const bool may_differ =
      text.contains("\r\r") ||
      (!text.ends_with('\n') && text.find_first_of("|>") != std::string_view::npos);
  if (documents.empty() || !may_differ ||
      load(text, file).value_or(Json()) == to_json(documents.front()).value_or(Json())) {
    return {};
  }
  const auto before = text.substr(0, text.find("\r\r"));
  return {{.message = "syncer ends this line with one newline, as Helm 4 does; Helm 3 does not",
           .where = {.file = file,
                     .line = static_cast<int>(std::ranges::count(before, '\n')) + 1,
                     .column = 1},
           .hint = "end the line with one newline, and write |- for a text that has none"}};
}

}  // namespace

Result<std::vector<Node>> parse_manifest(std::string text, const std::string& file) {
  return parse(with_final_newline(std::move(text)), file);
}

Result<ValuesFile> parse_values_file(std::string_view text, const std::string& file) {
  if (is_utf16(text)) {
    return ValuesFile{
        .documents = TRY(parse(with_final_newline(std::string(text)), file, Anchors::per_document)),
        .warnings = {
            {.message = "syncer reads this UTF-16 file as Helm 3 does; Helm 4 may refuse it",
             .where = {.file = file, .line = 1, .column = 1},
             .hint = "save it as UTF-8"}}};
  }
  const std::string cut = TRY(as_helm4_cuts(text, file));
  auto documents = TRY(parse(cut, file, Anchors::per_document));
  Errors warnings = differences_from_helm3(documents, text, file);
  return ValuesFile{.documents = std::move(documents), .warnings = std::move(warnings)};
}

}  // namespace syncer::yaml
