#pragma once

#include "syncer/util/http.hpp"
#include "syncer/util/json.hpp"

namespace syncer::chart {

/// Every header of this name, as the one list that they stand for.
[[nodiscard]] std::string header_list(const http::Response& reply, const std::string& name);
/// The parameters of the Bearer challenge in WWW-Authenticate, if it has one.
[[nodiscard]] std::optional<StringMap> bearer_challenge(std::string_view header);
/// The "b" of `<a>; rel="prev", <b>; rel="next"`; empty on the last page.
[[nodiscard]] std::string next_link(const std::string& header);

}  // namespace syncer::chart
