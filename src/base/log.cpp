#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include "base/text.hpp"

namespace edgepipe::log {
namespace {

spdlog::logger make_logger() {
  spdlog::logger logger("edgepipe", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  // On a terminal a message takes the place of the progress bar.
  const std::string erase_line = isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "";
  logger.set_pattern(erase_line + "%n: %^%l:%$ %v");
  return logger;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger = make_logger();
  logger.log(level, spdlog::string_view_t(printable(message)));
}

}  // namespace

void note(std::string_view message) { write(spdlog::level::info, message); }
void warning(std::string_view message) { write(spdlog::level::warn, message); }
void error(std::string_view message) { write(spdlog::level::err, message); }

}  // namespace edgepipe::log
