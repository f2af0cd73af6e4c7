#pragma once

#include <string>
#include <vector>

namespace edgepipe {

struct Complaint {
  std::string file;  ///< Empty if it names none.
  int line = 0;
  std::string message;

  /// What goes wrong in a template is the fault of the line that uses it.
  std::string used_in = {};
  int used_at = 0;
};

/// What NVRTC has said.
struct CompilerLog {
  /// Reads lines such as "name(12): warning #177-D: message" and "ptxas error   : message".
  explicit CompilerLog(const std::string& text);

  std::vector<Complaint> errors;
  std::vector<Complaint> warnings;
};

}  // namespace edgepipe
