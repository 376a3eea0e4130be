#include "syncer/util/json.hpp"

#include "syncer/util/limits.hpp"

namespace syncer {

namespace {

// Parsing is bounded by nothing, and copying or printing a deep value would overflow the stack.
// The parser's own callback could count too, but it takes quadratic time on long lists.
Result<> check_shape(std::string_view text) {
  std::size_t depth = 0;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string || c == '"') {
      at += c == '\\' ? 1 : 0;
      in_string = in_string != (c == '"');
    } else if (c == ']' || c == '}') {
      depth -= depth > 0 ? 1 : 0;
    } else if (c == '[' || c == '{' || c == ',' || c == ':') {
      // A record wraps the deepest values in a few levels of its own.
      if ((c == '[' || c == '{') && ++depth > 2 * limits::kDeepestNesting) {
        return limits::too_deep(2 * limits::kDeepestNesting);
      }
      if (++values > limits::kMostValues) {
        return fail_as(
            Cause::too_large,
            "it holds more than " + std::to_string(limits::kMostValues) + " keys and values");
      }
    }
  }
  return {};
}

}  // namespace

Result<Json> parse_json(std::string_view text) {
  TRY(check_shape(text));
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (value.is_discarded()) {
    return fail("not valid JSON");
  }
  return value;
}

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string dump_pretty(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

const Json& member(const Json& map, const std::string& key) {
  static const Json missing;
  const auto found = map.find(key);
  return found == map.end() ? missing : *found;
}

const Json& at(const Json& document, std::string_view path) {
  const Json* here = &document;
  while (!path.empty()) {
    const auto dot = path.find('.');
    here = &member(*here, std::string(path.substr(0, dot)));
    path = dot == std::string_view::npos ? "" : path.substr(dot + 1);
  }
  return *here;
}

std::string text_at(const Json& document, std::string_view path) {
  const Json& value = at(document, path);
  return value.is_string() ? value.get<std::string>() : "";
}

std::int64_t number_at(const Json& document, std::string_view path) {
  const Json& value = at(document, path);
  const bool fits = value.is_number() && std::abs(value.get<double>()) < 9e18;
  return fits ? value.get<std::int64_t>() : 0;
}

bool flag_at(const Json& document, std::string_view path) {
  const Json& value = at(document, path);
  return value.is_boolean() && value.get<bool>();
}

const Json::array_t& list_at(const Json& document, std::string_view path) {
  static const Json::array_t empty;
  const Json& value = at(document, path);
  return value.is_array() ? value.get_ref<const Json::array_t&>() : empty;
}

const Json::object_t& map_at(const Json& document, std::string_view path) {
  static const Json::object_t empty;
  const Json& value = at(document, path);
  return value.is_object() ? value.get_ref<const Json::object_t&>() : empty;
}

Strings strings_at(const Json& document, std::string_view path) {
  Strings strings;
  for (const auto& item : list_at(document, path)) {
    strings.push_back(text_at(item));
  }
  return strings;
}

StringMap string_map_at(const Json& document, std::string_view path) {
  StringMap map;
  for (const auto& [key, value] : map_at(document, path)) {
    map[key] = text_at(value);
  }
  return map;
}

Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json errors_json(const Errors& errors) {
  Json list = Json::array();
  for (const auto& error : errors) {
    list.push_back(error_json(error));
  }
  return list;
}

Json error_json(const Error& error) {
  Json json = {{"message", error.message}};
  if (!error.hint.empty()) {
    json["hint"] = error.hint;
  }
  if (!error.where.file.empty()) {
    json["file"] = error.where.file;
  }
  if (error.where.line > 0) {
    json["line"] = error.where.line;
    json["column"] = error.where.column;
  }
  return json;
}

}  // namespace syncer
