#include "cli/standard_output.hpp"

#include <cerrno>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe::cli {

std::FILE* take_standard_output() {
  std::FILE* own = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
  if (own == nullptr) return stdout;
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return own;
}

void print_whole(std::FILE* out, const std::string& text) {
  if (std::fputs(text.c_str(), out) >= 0 && std::fflush(out) == 0) return;
  throw Error("cannot write to standard output: " + system_message(errno));
}

}  // namespace edgepipe::cli
