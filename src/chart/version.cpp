#include "syncer/chart/version.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

namespace syncer::chart {
namespace {

constexpr std::string_view kIdentifier =
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-";

std::optional<std::uint64_t> as_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

// Removes the separator and what follows it, and returns the dot-separated parts of that.
Strings take_suffix(std::string_view& text, char separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) {
    return {};
  }
  Strings parts = split(text.substr(at + 1), ".");
  text = text.substr(0, at);
  return parts;
}

bool is_identifier(const std::string& part) {
  return consists_of(part, kIdentifier);
}

bool has_leading_zero(const std::string& part) {
  return part.size() > 1 && part.starts_with('0') && consists_of(part, kDigits);
}

std::strong_ordering compare_identifiers(const std::string& a, const std::string& b) {
  const auto first = as_number(a);
  const auto second = as_number(b);
  if (first && second) {
    return *first <=> *second;
  }
  return first || second ? second.has_value() <=> first.has_value() : a <=> b;
}

}  // namespace

std::strong_ordering Version::operator<=>(const Version& other) const {
  const auto order = std::tuple(major, minor, patch, prerelease.empty()) <=>
                     std::tuple(other.major, other.minor, other.patch, other.prerelease.empty());
  if (order != 0) {
    return order;
  }
  return std::lexicographical_compare_three_way(prerelease.begin(), prerelease.end(),
                                                other.prerelease.begin(), other.prerelease.end(),
                                                compare_identifiers);
}

std::optional<Version> parse_version(std::string_view text) {
  text.remove_prefix(text.starts_with('v') ? 1 : 0);
  const Strings build = take_suffix(text, '+');
  Strings prerelease = take_suffix(text, '-');
  const Strings parts = split(text, ".");
  if (parts.size() > 3 || !std::ranges::all_of(build, is_identifier) ||
      !std::ranges::all_of(prerelease, is_identifier) ||
      std::ranges::any_of(prerelease, has_leading_zero)) {
    return std::nullopt;
  }
  std::array<std::uint64_t, 3> numbers{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto number = as_number(parts[i]);
    if (!number) {
      return std::nullopt;
    }
    numbers[i] = *number;
  }
  return Version{.major = numbers[0],
                 .minor = numbers[1],
                 .patch = numbers[2],
                 .prerelease = std::move(prerelease)};
}

bool is_exact_version(std::string_view text) {
  text = trim(text);
  text = trim(text.substr(text.starts_with('=') ? 1 : 0));
  return parse_version(text) &&
         std::ranges::count(text.substr(0, text.find_first_of("-+")), '.') == 2;
}

}  // namespace syncer::chart
