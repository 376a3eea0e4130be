#include "syncer/values/path.hpp"

namespace syncer::values {
namespace {

constexpr std::int64_t kLargestIndex = 65536;
constexpr int kDeepestPath = 30;
// Each index may pad a list, and nests the value one level deeper.
constexpr std::size_t kMostSteps = 64;

std::string take_key(std::string_view& text) {
  std::string key;
  while (!text.empty() && text.front() != '.' && text.front() != '[') {
    if (text.front() == '\\' && text.size() > 1) {
      text.remove_prefix(1);
    }
    key += text.front();
    text.remove_prefix(1);
  }
  return key;
}

}  // namespace

Result<Path> parse_path(std::string_view text) {
  const auto invalid = [whole = text](const std::string& cause) {
    return fail("invalid path " + quote(shorten(whole, 200)) + ": " + cause,
                R"(write it like a.b[0].c, with \. for a dot inside a key)");
  };
  Path path;
  for (int depth = 0; depth <= kDeepestPath; ++depth) {
    std::string key = take_key(text);
    if (key.empty()) {
      return invalid("a key is empty");
    }
    path.emplace_back(std::move(key));
    while (text.starts_with('[')) {
      const auto close = text.find(']');
      const auto index = parse_integer(text.substr(1, close - 1)).value_or(-1);
      if (close == std::string_view::npos || index < 0 || index > kLargestIndex) {
        return invalid("an index must be a number from 0 to 65536");
      }
      if (path.size() >= kMostSteps) {
        return invalid("it has more than 64 keys and indexes");
      }
      path.emplace_back(static_cast<std::size_t>(index));
      text.remove_prefix(close + 1);
    }
    if (text.empty()) {
      return path;
    }
    if (!text.starts_with('.')) {
      return invalid("a dot must follow the index");
    }
    text.remove_prefix(1);
  }
  return invalid("it is more than 30 levels deep");
}

std::string to_string(const Path& path) {
  std::string text;
  for (const auto& step : path) {
    if (const auto* index = std::get_if<std::size_t>(&step)) {
      text += "[" + std::to_string(*index) + "]";
      continue;
    }
    text += &step == path.data() ? "" : ".";
    for (const char c : std::get<std::string>(step)) {
      text += std::string_view("\\.,=[").contains(c) ? "\\" : "";
      text += c;
    }
  }
  return text;
}

Result<> assign(Json& root, const Path& path, Json value) {
  Json* here = &root;
  bool is_new = false;
  bool in_list = false;
  Path walked;
  for (const auto& step : path) {
    const auto* key = std::get_if<std::string>(&step);
    if (key != nullptr ? !here->is_object() : !here->is_array()) {
      // helm replaces any list item with a map, but only a null item with a list.
      const bool replaceable = in_list && (key != nullptr || here->is_null());
      if (!is_new && !replaceable) {
        return fail("cannot set " + quote(to_string(path)) + ": " + quote(to_string(walked)) +
                        " is not a " + (key != nullptr ? "map" : "list"),
                    "an earlier value gave it another type; set the whole of it instead");
      }
      *here = key != nullptr ? Json::object() : Json::array();
    }
    in_list = key == nullptr;
    is_new = key != nullptr && !here->contains(*key);
    here = key != nullptr ? &(*here)[*key] : &(*here)[std::get<std::size_t>(step)];
    walked.push_back(step);
  }
  *here = std::move(value);
  return {};
}

const Json* lookup(const Json& root, const Path& path) {
  const Json* here = &root;
  for (const auto& step : path) {
    if (const auto* key = std::get_if<std::string>(&step)) {
      if (!here->contains(*key)) {
        return nullptr;
      }
      here = &member(*here, *key);
    } else if (const auto index = std::get<std::size_t>(step); index < list_at(*here).size()) {
      here = &list_at(*here)[index];
    } else {
      return nullptr;
    }
  }
  return here;
}

Json type_like_set(const std::string& text) {
  const std::string word = lower(text);
  if (word == "true" || word == "false") {
    return word == "true";
  }
  if (word == "null") {
    return nullptr;
  }
  if (const auto number = parse_integer(text); number && (text == "0" || text.front() != '0')) {
    return *number;
  }
  return text;
}

}  // namespace syncer::values
