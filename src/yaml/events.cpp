#include "syncer/yaml/events.hpp"

#include <yaml.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <streambuf>

#include "syncer/util/limits.hpp"

namespace syncer::yaml {
namespace {

std::string_view view(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::optional<Event> translate(const yaml_event_t& raw) {
  Event event{.line = static_cast<int>(raw.start_mark.line) + 1,
              .column = static_cast<int>(raw.start_mark.column) + 1};
  switch (raw.type) {
    case YAML_SCALAR_EVENT:
      event.type = Event::Type::scalar;
      event.text = {reinterpret_cast<const char*>(raw.data.scalar.value), raw.data.scalar.length};
      event.anchor = view(raw.data.scalar.anchor);
      event.tag = view(raw.data.scalar.tag);
      event.plain = raw.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
      return event;
    case YAML_ALIAS_EVENT:
      event.type = Event::Type::alias;
      event.text = view(raw.data.alias.anchor);
      return event;
    case YAML_SEQUENCE_START_EVENT:
      event.type = Event::Type::list_start;
      event.anchor = view(raw.data.sequence_start.anchor);
      return event;
    case YAML_MAPPING_START_EVENT:
      event.type = Event::Type::map_start;
      event.anchor = view(raw.data.mapping_start.anchor);
      return event;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
      return event;
    default:
      return std::nullopt;
  }
}

std::string hint_for(std::string_view problem) {
  if (problem.contains("cannot start any token") || problem.contains("tab character")) {
    return "indent with spaces, not tabs, and quote a value that starts with @, ` or %";
  }
  if (problem.contains("mapping values are not allowed")) {
    return "check the indentation, and quote a value that contains \": \"";
  }
  if (problem.contains("UTF") || problem.contains("control characters")) {
    return "save the file as UTF-8 text";
  }
  if (problem.contains("','")) {
    return "close the bracket; inside [ ] and { }, quote a value that holds brackets or ${{ }}";
  }
  return "check the indentation and the quotes at and above this line";
}

std::unexpected<Error> syntax_error(const yaml_parser_t& parser, const std::string& name,
                                    std::string_view text) {
  const std::string problem = parser.problem == nullptr ? "cannot be read" : parser.problem;
  Location where{.file = name,
                 .line = static_cast<int>(parser.problem_mark.line) + 1,
                 .column = static_cast<int>(parser.problem_mark.column) + 1};
  if (parser.error == YAML_MEMORY_ERROR) {
    throw std::bad_alloc();
  }
  if (parser.error == YAML_READER_ERROR) {
    const auto before = text.substr(0, parser.problem_offset);
    where.line = static_cast<int>(std::ranges::count(before, '\n')) + 1;
    where.column = static_cast<int>(before.size() - (before.rfind('\n') + 1)) + 1;
  }
  std::string message = "invalid YAML: " + problem;
  if (parser.context != nullptr && parser.context_mark.line != parser.problem_mark.line) {
    message += std::string(" ") + parser.context + " that starts on line " +
               std::to_string(parser.context_mark.line + 1);
  }
  return fail_at(where, message, hint_for(problem));
}

Result<> pump(const std::function<void(yaml_parser_t&)>& set_input, const std::string& name,
              std::string_view text, const EventHandler& handle) {
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser,
                                                                            yaml_parser_delete);
  set_input(parser);
  for (std::size_t depth = 0;;) {
    yaml_event_t raw;
    if (yaml_parser_parse(&parser, &raw) == 0) {
      return syntax_error(parser, name, text);
    }
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> held(&raw, yaml_event_delete);
    if (raw.type == YAML_STREAM_END_EVENT) {
      return {};
    }
    const auto event = translate(raw);
    if (!event) {
      continue;
    }
    depth +=
        event->type == Event::Type::list_start || event->type == Event::Type::map_start ? 1 : 0;
    depth -= event->type == Event::Type::end ? 1 : 0;
    if (auto handled = depth > limits::kDeepestNesting ? limits::too_deep() : handle(*event);
        !handled) {
      return explain(std::move(handled), "",
                     {.file = name, .line = event->line, .column = event->column});
    }
  }
}

}  // namespace

Result<> read_events(std::string_view text, const std::string& name, const EventHandler& handle) {
  if (text.empty()) {
    return {};
  }
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  return pump(
      [&](yaml_parser_t& parser) { yaml_parser_set_input_string(&parser, bytes, text.size()); },
      name, text, handle);
}

Result<> read_events(std::streambuf& source, const std::string& name, const EventHandler& handle) {
  const auto read = [](void* from, unsigned char* buffer, std::size_t room, std::size_t* size) {
    *size = static_cast<std::size_t>(static_cast<std::streambuf*>(from)->sgetn(
        reinterpret_cast<char*>(buffer), static_cast<std::streamsize>(room)));
    return 1;
  };
  return pump([&](yaml_parser_t& parser) { yaml_parser_set_input(&parser, read, &source); }, name,
              "", handle);
}

}  // namespace syncer::yaml
