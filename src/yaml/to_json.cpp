#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <ranges>

#include "syncer/util/encoding.hpp"
#include "syncer/yaml/node.hpp"
#include "syncer/yaml/scalar.hpp"

namespace syncer::yaml {
namespace {

constexpr std::string_view kCoreTags = "tag:yaml.org,2002:";

std::string core_tag(const Node& node) {
  return node.tag.starts_with(kCoreTags) ? node.tag.substr(kCoreTags.size()) : "";
}

// Helm's parser gives these a type of their own, which it takes neither as a key nor as a !!float.
bool is_beyond_int64(const Json& value) {
  return value.is_number_unsigned() &&
         value.get<std::uint64_t>() > std::uint64_t{std::numeric_limits<std::int64_t>::max()};
}

// Go's JSON puts one U+FFFD for each stray byte, where ours puts one for a broken sequence.
std::string with_stray_bytes_replaced(std::string_view bytes) {
  constexpr std::size_t kLongestCharacter = 4;
  std::string text;
  while (!bytes.empty()) {
    std::size_t size = 1;
    while (size <= kLongestCharacter && !is_utf8(bytes.substr(0, size))) {
      ++size;
    }
    const bool is_stray = size > kLongestCharacter;
    text += is_stray ? std::string_view("\uFFFD") : bytes.substr(0, size);
    bytes.remove_prefix(is_stray ? 1 : size);
  }
  return text;
}

Result<Json> binary_scalar(const Node& node) {
  const auto bytes = from_base64(node.text);
  // Go skips only line breaks, and takes padding only at the end.
  if (!bytes || trim_end(node.text, "=\r\n").find_first_of("= \t") != std::string_view::npos) {
    return fail_at(node.where(), "the !!binary value is not base64",
                   "remove the tag, or any spaces in the value");
  }
  return Json(with_stray_bytes_replaced(*bytes));
}

Result<Json> tagged_scalar(const Node& node) {
  const std::string tag = core_tag(node);
  if (tag == "binary") {
    return binary_scalar(node);
  }
  if (tag != "int" && tag != "float" && tag != "bool" && tag != "null") {
    return Json(node.text);
  }
  Json value = type_plain_scalar(node.text);
  if (tag == "float" && value.is_number() && !is_beyond_int64(value)) {
    return Json(value.get<double>());
  }
  if ((tag == "int" && value.is_number_integer()) || (tag == "bool" && value.is_boolean()) ||
      (tag == "null" && value.is_null())) {
    return value;
  }
  return fail_at(node.where(), "the value does not fit its tag !!" + tag, "remove the tag");
}

Result<Json> scalar_value(const Node& node) {
  if (!node.tag.empty()) {
    return tagged_scalar(node);
  }
  return node.plain ? type_plain_scalar(node.text) : Json(node.text);
}

// Go's shortest %g of a 32-bit float.
std::string float_key(double number) {
  const auto narrow = static_cast<float>(number);
  if (std::isnan(narrow)) {
    return ".nan";
  }
  if (std::isinf(narrow)) {
    return narrow < 0 ? "-.inf" : ".inf";
  }
  if (std::abs(narrow) < 1e6F) {
    return fmt::format("{}", narrow);
  }
  std::array<char, 32> text{};
  const auto written =
      std::to_chars(text.data(), text.data() + text.size(), narrow, std::chars_format::scientific);
  return {text.data(), written.ptr};
}

// Helm never converts a value that a later key overrides, so infinity or a null key may hide there.
// A list or a map as a key, and a value that does not fit its tag, fail earlier, while it parses.
Result<> check_overridden(const Node& node) {
  if (node.is_scalar()) {
    TRY(scalar_value(node));
  }
  for (const auto& item : node.items) {
    TRY(check_overridden(item));
  }
  for (const auto& entry : node.entries) {
    if (!entry.key.is_scalar()) {
      TRY(key_text(entry.key));
    }
    TRY(check_overridden(entry.key));
    TRY(check_overridden(entry.value));
  }
  return {};
}

}  // namespace

bool Node::is_null() const {
  return is_scalar() && (tag.empty() ? plain : core_tag(*this) == "null") && text.size() <= 4 &&
         type_plain_scalar(text).is_null();
}

Result<std::string> key_text(const Node& key) {
  const Json value = key.is_scalar() ? TRY(scalar_value(key)) : Json();
  if (value.is_null()) {
    return fail_at(key.where(), "a key cannot be null, a list or a map",
                   "quote the key; a value that starts with {{ needs quotes too");
  }
  if (is_beyond_int64(value)) {
    return fail_at(key.where(), "the number is too large for a key", "quote the key");
  }
  if (value.is_string()) {
    return text_at(value);
  }
  return value.is_number_float() ? float_key(value.get<double>()) : dump(value);
}

Result<Json> to_json(const Node& node) {
  if (node.is_list()) {
    Json list = Json::array();
    for (const auto& item : node.items) {
      list.push_back(TRY(to_json(item)));
    }
    return list;
  }
  if (node.is_map()) {
    Json map = Json::object();
    for (const auto& entry : node.entries | std::views::reverse) {
      const std::string key = TRY(key_text(entry.key));
      if (map.contains(key)) {
        TRY(check_overridden(entry.value));
      } else {
        map[key] = TRY(to_json(entry.value));
      }
    }
    return map;
  }
  Json value = TRY(scalar_value(node));
  if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    return fail_at(node.where(), "Helm accepts neither infinity nor NaN",
                   "quote the value to make it a string");
  }
  return value;
}

}  // namespace syncer::yaml
