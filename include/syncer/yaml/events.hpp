#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include "syncer/util/error.hpp"

namespace syncer::yaml {

/// One step of a parse. Its views last until the next event.
struct Event {
  enum class Type : std::uint8_t { scalar, alias, list_start, map_start, end };

  Type type = Type::end;
  std::string_view text;
  std::string_view anchor;
  std::string_view tag;
  bool plain = false;
  int line = 0;
  int column = 0;
};

using EventHandler = std::function<Result<>(const Event&)>;

[[nodiscard]] Result<> read_events(std::string_view text, const std::string& name,
                                   const EventHandler& handle);

/// Holds no more of the source in memory than its longest scalar.
[[nodiscard]] Result<> read_events(std::streambuf& source, const std::string& name,
                                   const EventHandler& handle);

}  // namespace syncer::yaml
