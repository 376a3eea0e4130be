#include "syncer/util/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "syncer/util/json.hpp"
#include "syncer/util/time.hpp"

namespace syncer::log {
namespace {

struct Output {
  Output() { logger.set_pattern("%v"); }

  spdlog::logger logger{"syncer", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  Settings settings;
};

Output& output() {
  static Output instance;
  return instance;
}

void write(spdlog::level::level_enum level, const std::string& level_name,
           const std::string& message, const Fields& fields) {
  auto& [logger, settings] = output();
  if (!logger.should_log(level)) {
    return;
  }
  if (settings.json) {
    Json entry(fields);
    entry.update({{"time", timestamp_now()}, {"level", level_name}, {"message", message}});
    logger.log(level, dump(entry));
  } else {
    const std::string prefix = settings.timestamps ? timestamp_now() + " " : "";
    logger.log(level, prefix + printable(message));
  }
}

}  // namespace

void configure(const Settings& settings) {
  output().settings = settings;
  output().logger.set_level(spdlog::level::from_str(settings.level));
}

void debug(const std::string& message, const Fields& fields) {
  write(spdlog::level::debug, "debug", message, fields);
}

void info(const std::string& message, const Fields& fields) {
  write(spdlog::level::info, "info", message, fields);
}

void warn(const std::string& message, const Fields& fields) {
  write(spdlog::level::warn, "warn", message, fields);
}

void error(const std::string& message, const Fields& fields) {
  write(spdlog::level::err, "error", message, fields);
}

}  // namespace syncer::log
