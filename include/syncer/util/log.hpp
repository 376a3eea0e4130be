#pragma once

#include <map>
#include <string>

/// Logs go to standard error, as plain lines or as JSON.
namespace syncer::log {

using Fields = std::map<std::string, std::string>;

struct Settings {
  std::string level = "info";  ///< debug, info, warn or error.
  bool json = false;
  bool timestamps = false;  ///< For text; JSON always has them.
};

void configure(const Settings& settings);

void debug(const std::string& message, const Fields& fields = {});
void info(const std::string& message, const Fields& fields = {});
void warn(const std::string& message, const Fields& fields = {});
void error(const std::string& message, const Fields& fields = {});

}  // namespace syncer::log
