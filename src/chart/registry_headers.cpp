#include "registry_headers.hpp"

namespace syncer::chart {
namespace {

// Splits at the commas that are not quoted, and takes the quotes off.
Strings list_items(std::string_view header) {
  Strings items(1);
  bool in_quotes = false;
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (in_quotes && header[i] == '\\' && i + 1 < header.size()) {
      items.back() += header[++i];
    } else if (header[i] == '"') {
      in_quotes = !in_quotes;
    } else if (header[i] == ',' && !in_quotes) {
      items.emplace_back();
    } else {
      items.back() += header[i];
    }
  }
  return items;
}

}  // namespace

std::string header_list(const http::Response& reply, const std::string& name) {
  Strings values;
  for (const auto& [key, value] : reply.headers) {
    if (key == name) {
      values.push_back(value);
    }
  }
  return join(values, ", ");
}

// In `Basic realm="a", Bearer realm="b", service=c`, commas part both challenges and parameters.
// A challenge starts with a word that no "=" follows.
std::optional<StringMap> bearer_challenge(std::string_view header) {
  std::optional<StringMap> parameters;
  for (const std::string& item : list_items(header)) {
    const auto equals = item.find('=');
    std::string name = lower(trim(item.substr(0, equals)));
    const auto space = name.find_first_of(" \t");
    if (space != std::string::npos || (equals == std::string::npos && !name.empty())) {
      if (parameters) {
        break;
      }
      if (name.substr(0, space) == "bearer") {
        parameters.emplace();
      }
      name.erase(0, space);
    }
    if (parameters && equals != std::string::npos) {
      parameters->emplace(trim(name), trim(item.substr(equals + 1)));
    }
  }
  return parameters;
}

std::string next_link(const std::string& header) {
  for (const auto& link : split(header.substr(std::min(header.find('<'), header.size())), "<")) {
    const auto end = link.find('>');
    if (end == std::string::npos) {
      continue;
    }
    for (const auto& parameter : split(lower(link.substr(end)), ";")) {
      const Strings sides = split(replace_all(trim_end(parameter, ", "), "\"", ""), "=");
      if (trim(sides.front()) == "rel" && contains(split(sides.back(), " "), "next")) {
        return link.substr(0, end);
      }
    }
  }
  return "";
}

}  // namespace syncer::chart
