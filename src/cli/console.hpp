#pragma once

#include "syncer/report/style.hpp"
#include "syncer/util/json.hpp"

/// Results go to standard output; everything else goes to standard error.
namespace syncer::cli {

[[nodiscard]] bool is_terminal(int descriptor);
[[nodiscard]] report::Style style_for(int descriptor);

void print(const std::string& text);
void print_json(const Json& document);
/// Unlike a log line, it may hold colour, and ends as it is given.
void print_aside(const std::string& text);

/// Logs it, and under GitHub Actions also annotates its line.
void report_error(const Error& error);
void report_warning(const Error& warning);
/// The annotation alone, for what the result already says.
void annotate(const std::string& level, const Error& problem);

}  // namespace syncer::cli
