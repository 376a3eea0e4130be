#include "syncer/yaml/scalar.hpp"

#include <charconv>
#include <cmath>
#include <limits>

namespace syncer::yaml {
namespace {

const std::map<std::string, Json, std::less<>>& keywords() {
  static const auto table = [] {
    std::map<std::string, Json, std::less<>> words;
    const auto add = [&](std::string_view spellings, const Json& value) {
      for (const auto& spelling : split(spellings, " ")) {
        words[spelling] = value;
      }
    };
    add("y Y yes Yes YES true True TRUE on On ON", true);
    add("n N no No NO false False FALSE off Off OFF", false);
    add(" ~ null Null NULL", nullptr);
    add(".nan .NaN .NAN", std::numeric_limits<double>::quiet_NaN());
    add(".inf .Inf .INF +.inf +.Inf +.INF", std::numeric_limits<double>::infinity());
    add("-.inf -.Inf -.INF", -std::numeric_limits<double>::infinity());
    return words;
  }();
  return table;
}

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) {
    text.remove_prefix(1);
  }
  return negative;
}

int take_base(std::string_view& digits) {
  static const std::map<std::string, int> prefixes = {{"0x", 16}, {"0o", 8}, {"0b", 2}};
  if (const int* base = find_in(prefixes, lower(digits.substr(0, 2)))) {
    digits.remove_prefix(2);
    return *base;
  }
  return digits.starts_with('0') ? 8 : 10;
}

std::optional<Json> as_integer(std::string_view text) {
  // Helm's parser also takes a sign between 0b and the digits.
  const bool sign_follows = text.starts_with("0b-") || text.starts_with("0b+");
  text.remove_prefix(sign_follows ? 2 : 0);
  const bool has_plus = text.starts_with('+');
  const bool negative = take_sign(text);
  const int base = sign_follows ? 2 : take_base(text);
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size, base);
  if (error != std::errc{} || end != text.end()) {
    return std::nullopt;
  }
  constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
  if (size <= kLargest + (negative ? 1 : 0)) {
    return Json(static_cast<std::int64_t>(negative ? 0 - size : size));
  }
  return negative || has_plus ? std::nullopt : std::optional(Json(size));
}

std::optional<Json> as_float(std::string_view text) {
  const bool negative = take_sign(text);
  if (!consists_of(text, "0123456789.eE+-") || text.starts_with('-')) {
    return std::nullopt;
  }
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  // Go rounds what is too small to zero, and refuses what is too large.
  const bool underflow = error == std::errc::result_out_of_range && text.contains('-');
  if ((error != std::errc{} && !underflow) || end != text.end()) {
    return std::nullopt;
  }
  return Json(negative ? -number : number);
}

bool underscores_separate_digits(std::string_view text) {
  for (auto at = text.find('_'); at != std::string_view::npos; at = text.find('_', at + 1)) {
    if (!kDigits.contains(text[at - 1]) || !consists_of(text.substr(at + 1, 1), kDigits)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Json type_plain_scalar(std::string_view text) {
  if (const auto keyword = keywords().find(text); keyword != keywords().end()) {
    return keyword->second;
  }
  if (std::string_view("0123456789+-.").contains(text.front()) &&
      (text.front() != '.' || underscores_separate_digits(text))) {
    const std::string bare = replace_all(text, "_", "");
    if (auto number = as_integer(bare).or_else([&] { return as_float(bare); })) {
      return std::move(*number);
    }
  }
  return std::string(text);
}

}  // namespace syncer::yaml
